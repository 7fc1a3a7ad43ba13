//! The key `fast_math`.

use super::assert_fails;
use crate::device;
use warploom::{ErrorKind, Result, math, prelude::*};

#[kernel(block = 32, fast_math = true)]
fn approximate(values: &[f32], mut out: Output<[f32; 18]>) {
    if let Some(out) = out.get_mut() {
        let x = values[thread::global_index().x];
        let (y, (sin, cos)) = (x + 0.25, x.sin_cos());
        let roots = [x.sqrt(), y.sqrt().recip(), x / (x + 1.0).sqrt(), math::rsqrt(x), x / y, x / 3.0, x.hypot(y)];
        let powers = [x.exp(), x.exp2(), math::exp10(x), x.ln(), x.log2(), x.log10(), x.powf(y)];
        let rest = [sin, cos, (x / 4.0).tan(), x.tanh()];
        *out = std::array::from_fn(|k| {
            if k < 7 {
                roots[k]
            } else if k < 14 {
                powers[k - 7]
            } else {
                rest[k - 14]
            }
        });
    }
}

#[test]
fn every_approximation_is_close() -> Result<()> {
    let (gpu, values) = (device(), Vec::from_iter((1..=500).map(|i| i as f32 / 160.0)));
    let mut out = gpu.zeros(values.len())?;
    approximate::launch(&gpu, Grid::cover(values.len()), &gpu.upload(&values)?, &mut out)?;
    for (found, x) in out.to_vec()?.into_iter().zip(values) {
        let (x, y) = (f64::from(x), f64::from(x + 0.25));
        let roots = [x.sqrt(), y.powf(-0.5), x / (x + 1.0).sqrt(), x.powf(-0.5), x / y, x / 3.0, x.hypot(y)];
        let powers = [x.exp(), x.exp2(), 10f64.powf(x), x.ln(), x.log2(), x.log10(), x.powf(y)];
        let exact = [&roots[..], &powers, &[x.sin(), x.cos(), (x / 4.0).tan(), x.tanh()]].concat();
        for (k, (found, exact)) in found.into_iter().zip(exact).enumerate() {
            let bound = 2f64.powi(if k == 17 { -10 } else { -18 }) * exact.abs().max(1.0);
            assert!((f64::from(found) - exact).abs() <= bound, "function {k} of {x}: {found}, not {exact}");
        }
    }
    let ptx = approximate::ptx("sm_90").unwrap();
    for unit in ["sin", "cos", "ex2", "lg2", "rcp", "\tsqrt", "rsqrt"] {
        assert!(ptx.contains(&format!("{unit}.approx.ftz.f32")), "{unit}");
    }
    assert!(ptx.contains("tanh.approx.f32") && ["div.", "rcp.rn", "sqrt.rn"].iter().all(|it| !ptx.contains(it)));
    Ok(())
}

macro_rules! kernels {
    ($($name:ident($($key:tt)*) |$a:ident, $b:ident: $ty:ty| $value:expr;)*) => {$(
        #[kernel(block = 1, $($key)*)]
        fn $name($a: $ty, $b: $ty, out: &[Slot<$ty>]) {
            out[0].set($value);
        }
    )*};
}
const FAST: bool = true;
kernels! {
    root_recip(fast_math = true) |_a, b: f32| b.sqrt().recip();
    one_over_root(fast_math = FAST) |_a, b: f32| 1.0 / b.sqrt();
    over_root(fast_math = true) |a, b: f32| a / b.sqrt();
    exact_over_root(fast_math = false) |a, b: f32| a / b.sqrt();
    double_over_root(fast_math = true) |a, b: f64| a / b.sqrt();
    fused(fast_math = true) |a, b: f32| a / b + a;
    unfused(fast_math = true, fma = false) |a, b: f32| a / b + a;
    volta_tanh(fast_math = true, arch = ["sm_70", "sm_75"]) |a, _b: f32| a.tanh();
}

fn arithmetic(ptx: Option<&str>) -> Vec<&str> {
    let opcodes = ptx.unwrap().lines().filter_map(|line| line.split_whitespace().next());
    opcodes.filter(|opcode| opcode.ends_with(".f32") || opcode.ends_with(".f64")).collect()
}

#[test]
fn dividing_by_a_root_takes_its_reciprocal_in_one_instruction() {
    assert_eq!(arithmetic(root_recip::ptx("sm_90")), ["rsqrt.approx.ftz.f32"]);
    assert_eq!(arithmetic(one_over_root::ptx("sm_90")), ["rsqrt.approx.ftz.f32"]);
    assert_eq!(arithmetic(over_root::ptx("sm_90")), ["rsqrt.approx.ftz.f32", "mul.f32"]);
    assert_eq!(arithmetic(exact_over_root::ptx("sm_90")), ["sqrt.rn.f32", "div.rn.f32"]);
    assert_eq!(arithmetic(double_over_root::ptx("sm_90")), ["sqrt.rn.f64", "div.rn.f64"]);
}

#[test]
fn fusing_is_a_separate_choice() {
    assert_eq!(arithmetic(fused::ptx("sm_90")), ["rcp.approx.ftz.f32", "fma.rn.f32"]);
    assert_eq!(arithmetic(unfused::ptx("sm_90")), ["rcp.approx.ftz.f32", "mul.rn.f32", "add.rn.f32"]);
}

#[test]
fn an_architecture_without_the_instruction_keeps_the_accurate_tanh() {
    assert_eq!(arithmetic(volta_tanh::ptx("sm_75")), ["tanh.approx.f32"]);
    assert!(!volta_tanh::ptx("sm_70").unwrap().contains("tanh.approx"));
}

#[kernel(block = 1, fast_math = true)]
fn edges(x: f32, out: &[Slot<[f32; 6]>]) {
    out[0].set([x.sqrt(), 1.0 / x, x.ln(), x.abs(), x + x, f32::from(x.sqrt().is_nan())]);
}

#[test]
fn only_approximations_flush_subnormals_and_nans_stay_numbers() -> Result<()> {
    let (gpu, tiny, infinity) = (device(), f32::MIN_POSITIVE / 4.0, f32::INFINITY);
    for (x, expected) in [
        (tiny, [0.0, infinity, -infinity, tiny, 2.0 * tiny, 0.0]),
        (infinity, [infinity, 0.0, infinity, infinity, infinity, 0.0]),
        (-infinity, [f32::NAN, -0.0, f32::NAN, infinity, -infinity, 1.0]),
    ] {
        let mut out = gpu.zeros(1)?;
        edges::launch(&gpu, Grid::blocks(1), x, &mut out)?;
        assert_eq!(format!("{:?}", out.to_vec()?[0]), format!("{expected:?}"));
    }
    Ok(())
}

#[kernel(block = 1, fast_math = true)]
fn look_up(a: f32, b: f32, table: &[u32], out: &[Slot<u32>]) {
    out[0].set(table[(a / b.sqrt()) as usize]);
}

#[test]
fn an_index_from_an_approximation_is_checked() -> Result<()> {
    let gpu = device();
    let (table, mut out) = (gpu.upload(&[5, 6, 7])?, gpu.zeros(1)?);
    for (a, b, expected) in [(5.0, 4.0, 7), (1.0, -1.0, 5), (0.0, 0.0, 5)] {
        look_up::launch(&gpu, Grid::blocks(1), a, b, &table, &mut out)?;
        assert_eq!(out.to_vec()?, [expected]);
    }
    // The exact quotient is below 1, but the divisor is flushed.
    look_up::launch(&gpu, Grid::blocks(1), 1e-30, 1e-40, &table, &mut out)?;
    assert_fails(gpu.sync(), ErrorKind::Panic, &format!("the len is 3 but the index is {}", usize::MAX));
    Ok(())
}
