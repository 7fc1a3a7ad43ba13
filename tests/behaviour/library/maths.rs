//! The special-function units, fused `f64` arithmetic and the clock.

use crate::device;
use warploom::{Result, clock, prelude::*};

#[kernel]
fn approximate(values: &[f32], mut out: Output<[f32; 14]>) {
    use fast::*;
    for (i, out) in out.iter_mut() {
        let x = values[i];
        let units = [sin(x), cos(x), exp2(x), log2(x), recip(x), sqrt(x), rsqrt(x)];
        let built = [exp(x), ln(x), log10(x), powf(x, 1.5), div(3.0, x), tan(x / 4.0), tanh(x)];
        *out = std::array::from_fn(|k| if k < 7 { units[k] } else { built[k - 7] });
    }
}

#[test]
fn fast_maths_is_as_close_as_documented() -> Result<()> {
    let gpu = device();
    let values: Vec<f32> = (1..=500).map(|i| i as f32 / 160.0).collect();
    let mut out = gpu.zeros(values.len())?;
    approximate::launch(&gpu, Grid::cover(values.len()), &gpu.upload(&values)?, &mut out)?;
    for (found, x) in out.to_vec()?.into_iter().zip(values.into_iter().map(f64::from)) {
        let units = [x.sin(), x.cos(), x.exp2(), x.log2(), x.recip(), x.sqrt(), x.sqrt().recip()];
        let built = [x.exp(), x.ln(), x.log10(), x.powf(1.5), 3.0 / x, (x / 4.0).tan(), x.tanh()];
        for (k, (found, exact)) in found.into_iter().zip(units.into_iter().chain(built)).enumerate() {
            let bound = 2f64.powi(if k == 13 { -11 } else { -20 }) * exact.abs().max(1.0);
            assert!((f64::from(found) - exact).abs() <= bound, "function {k} of {x}: {found}, not {exact}");
        }
    }
    let ptx = approximate::ptx("sm_90").unwrap();
    for unit in ["sin", "cos", "ex2", "lg2", "rcp", "rsqrt", "tanh"] {
        assert!(ptx.contains(&format!("{unit}.approx")), "{unit}");
    }
    Ok(())
}

#[kernel(block = 1, fma = false)]
fn square_less(x: f64, y: f64, out: &[Slot<[f64; 2]>]) {
    out[0].set([x.mul_add(x, -y), x * x - y]);
}

#[test]
fn a_fused_f64_operation_rounds_once() -> Result<()> {
    let (gpu, x) = (device(), 1.0 + f64::EPSILON);
    let mut out = gpu.zeros(1)?;
    square_less::launch(&gpu, Grid::blocks(1), x, x * x, &mut out)?;
    assert_eq!(out.to_vec()?, [[f64::EPSILON * f64::EPSILON, 0.0]]);
    Ok(())
}

#[kernel(block = 1)]
fn wait(nanoseconds: u64, out: &[Slot<[u64; 2]>]) {
    let (cycles, start) = (clock::cycles(), clock::nanoseconds());
    while clock::nanoseconds() - start < nanoseconds {
        clock::sleep(500);
    }
    out[0].set([clock::cycles() - cycles, clock::nanoseconds() - start]);
}

#[test]
fn both_clocks_advance() -> Result<()> {
    let gpu = device();
    let mut out = gpu.zeros(1)?;
    wait::launch(&gpu, Grid::blocks(1), 20_000, &mut out)?;
    let [cycles, nanoseconds] = out.to_vec()?[0];
    assert!(cycles > 1000 && (20_000..1 << 40).contains(&nanoseconds), "{cycles} cycles in {nanoseconds} ns");
    Ok(())
}
