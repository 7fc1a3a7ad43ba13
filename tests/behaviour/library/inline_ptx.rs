//! `ptx!` with each kind of operand.

use crate::device;
use warploom::{Result, f16, prelude::*, ptx, target_sm};

#[kernel(block = 1)]
fn operands(a: u32, x: f64, half: f16, out: &[Slot<u64>]) {
    let (mut counter, cell) = (a, out[0].as_ptr());
    let (wide, small, single, doubled, negative): (u64, bool, f32, f16, i16);
    // SAFETY: it computes, and stores to a slot that only this thread uses.
    unsafe {
        ptx!("st.u64 [{}], {};", in(reg) cell, const u64::MAX - 1);
        ptx!("mul.wide.u32 {1}, {0}, {0};", in(reg) a, out(reg) wide, options(pure));
        ptx!(
            "{{ .reg .pred done;",
            "$again: add.s32 {n}, {n}, {step};",
            "setp.lt.u32 done, {n}, 100;",
            "@!done bra $again; }}",
            "setp.lt.u32 {small}, {n}, 98;",
            n = inout(reg) counter,
            step = const -7,
            small = out(reg) small,
            options(nomem),
        );
        ptx!("cvt.rz.f32.f64 {}, {}; add.f16 {}, {3}, {3};", out(reg) single, in(reg) x, out(reg) doubled, in(reg) half);
        ptx!("selp.s16 {}, -5, 5, {};", out(reg) negative, in(reg) a > 0, options(pure));
        ptx!("fence.sc.cta;");
    }
    let found = [wide, counter.into(), small.into(), single.to_bits().into(), doubled.to_f32() as u64, negative as u64];
    out[1..].iter().zip(found).for_each(|(out, value)| out.set(value));
}

#[test]
fn each_type_gets_its_register() -> Result<()> {
    let gpu = device();
    let mut out = gpu.zeros(7)?;
    operands::launch(&gpu, Grid::blocks(1), 70_004, 0.1, f16::from_f32(21.0), &mut out)?;
    let truncated = 0.1f32.next_down().to_bits().into();
    assert_eq!(out.to_vec()?, [u64::MAX - 1, 70_004 * 70_004, 95, 1, truncated, 42, -5i64 as u64]);
    Ok(())
}

fn max_or_nan(a: f32, b: f32) -> f32 {
    if target_sm() < Some(80) {
        return if a.is_nan() || b.is_nan() { f32::NAN } else { a.max(b) };
    }
    let max;
    // SAFETY: it only computes.
    unsafe { ptx!("max.NaN.f32 {}, {}, {};", out(reg) max, in(reg) a, in(reg) b, options(pure)) };
    max
}

#[kernel(block = 2, arch = ["sm_75", "sm_80"])]
fn newest_way(values: &[Slot<f32>]) {
    values[thread::index().x].update(|value| max_or_nan(value, 1.0));
}

#[test]
fn a_branch_on_the_architecture_hides_what_it_lacks() -> Result<()> {
    let gpu = device();
    let mut values = gpu.upload(&[0.5, f32::NAN])?;
    newest_way::launch(&gpu, Grid::blocks(1), &mut values)?;
    assert!(matches!(values.to_vec()?[..], [1.0, nan] if nan.is_nan()));
    assert!(newest_way::ptx("sm_80").unwrap().contains("max.NaN") && max_or_nan(0.5, 1.0) == 1.0);
    Ok(())
}
