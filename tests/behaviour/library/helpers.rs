//! Helpers that run both in a kernel and in a test on the host: slots and their fields, fast maths and generic floats.

use super::assert_fails;
use crate::device;
use warploom::{ErrorKind, Ordering, Result, bf16, cache, f16, float::Float, prelude::*};

#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C)]
struct Totals {
    wide: f64,
    low: i64,
    bins: [u32; 3],
    high: i32,
    sum: f32,
    ticks: [u32; 2],
    halves: [f16; 2],
}

/// Any order of the calls gives the same totals.
fn record(totals: &Slot<Totals>, i: u32) {
    totals.field(|all| &all.wide).atomic().fetch_sub(f64::from(i) / 4.0);
    totals.field(|all| &all.low).atomic().fetch_min(20 - i64::from(i));
    totals.field(|all| &all.high).atomic().fetch_max(i as i32 - 20);
    totals.field(|all| &all.bins[i as usize % 2]).atomic().fetch_add(i);
    totals.field(|all| &all.bins)[2].atomic().fetch_xor(i * i);
    fence(Ordering::Release);
    totals.field(|all| &all.sum).atomic().fetch_add(i as f32);
    totals.field(|all| &all.ticks[0]).atomic().fetch_inc(6);
    totals.field(|all| &all.ticks[1]).atomic().fetch_dec(6);
    totals.field(|all| &all.halves[0]).atomic().fetch_add(f16::ONE);
    totals.field(|all| &all.halves[1]).atomic().fetch_max(f16::from_f32(i as f32));
}

#[kernel(block = 32, max_local = 0)]
fn tally(totals: &[Slot<Totals>]) {
    record(&totals[1], thread::global_index().x as u32);
}

#[kernel(block = 1)]
fn tally_privately(calls: u32, mut totals: Output<Totals>) {
    let mut own = [Totals::zeroed(); 2];
    (0..calls).for_each(|i| record(&Slot::from_mut_slice(&mut own)[calls as usize / 64], i));
    totals.iter_mut().for_each(|(i, out)| *out = own[i]);
}

#[test]
fn fields_have_their_own_atomics_on_both_sides() -> Result<()> {
    let (gpu, mut here) = (device(), [Totals::zeroed(); 2]);
    let mut there = gpu.upload(&here)?;
    tally::launch(&gpu, Grid::blocks(2), &mut there)?;
    (0..64).for_each(|i| record(&Slot::from_mut_slice(&mut here)[1], i));
    let (squares, halves) = ((0..64).fold(0, |all, i| all ^ (i * i)), [64.0, 63.0].map(f16::from_f32));
    let expected =
        Totals { wide: -504.0, low: -43, bins: [992, 1024, squares], high: 43, sum: 2016.0, ticks: [1, 6], halves };
    assert_eq!(here, [Totals::zeroed(), expected]);
    assert_eq!(there.to_vec()?, here);

    there.fill(Totals::zeroed())?;
    tally_privately::launch(&gpu, Grid::blocks(1), 64, &mut there)?;
    assert_eq!(there.to_vec()?, here);
    Ok(())
}

#[kernel(block = 1)]
fn outside(pairs: &[Slot<[u32; 2]>]) {
    pairs[0].field(|_| &7).set(1);
}

#[test]
fn a_field_must_lie_in_its_slot() -> Result<()> {
    let gpu = device();
    outside::launch(&gpu, Grid::blocks(1), &mut gpu.zeros(1)?)?;
    assert_fails(gpu.sync(), ErrorKind::Panic, "must return a part of its argument");
    Ok(())
}

fn approximate(value: &Slot<f32>) -> [f32; 7] {
    let x = cache::load_streaming(value);
    cache::store_l2(value, 2.0 * x);
    [fast::sin(x), fast::tan(x), fast::exp(x), fast::ln(x), fast::rsqrt(x), fast::div(1.0, x), fast::tanh(value.get())]
}

#[kernel(block = 4)]
fn approximations(mut values: Output<f32>, mut results: Output<[f32; 7]>) {
    if let (Some(value), Some(out)) = (values.get_mut(), results.get_mut()) {
        *out = approximate(Slot::from_mut(value));
    }
}

#[test]
fn fast_maths_on_the_host_is_close_to_the_gpus() -> Result<()> {
    let (gpu, mut here) = (device(), [0.3, 1.0, 2.5, 1e-40]);
    let (mut values, mut results) = (gpu.upload(&here)?, gpu.zeros(4)?);
    approximations::launch(&gpu, Grid::blocks(1), &mut values, &mut results)?;
    let expected = here.each_mut().map(|value| approximate(Slot::from_mut(value)));
    for (got, wanted) in results.to_vec()?.concat().into_iter().zip(expected.concat()) {
        assert!(got == wanted || (got - wanted).abs() < 2e-3, "{got} for {wanted}");
    }
    assert_eq!(values.to_vec()?, here);
    Ok(())
}

fn norm<T: Float>(row: &[T]) -> [T; 4] {
    let length = row.iter().map(|&x| x * x).sum::<T>().sqrt();
    let highest = row.iter().fold(T::NEG_INFINITY, |highest, &x| highest.max(x.abs()));
    let one = (length.ln().exp() / length).powf(highest).round();
    let signed = row[0].powi(5).clamp(T::ZERO, length).rem_euclid(row[1]).copysign(row[1]);
    [length, highest.mul_add(T::from_f32(0.5), T::ONE).floor(), one, signed]
}

#[kernel(block = 1)]
fn norms<T: Float>(row: &[T], mut out: Output<[T; 4]>) {
    out.iter_mut().for_each(|(_, out)| *out = norm(row));
}

#[test]
fn one_kernel_serves_every_float() -> Result<()> {
    fn check<T: Float>(gpu: &Device) -> Result<()> {
        let (row, mut out) = ([2.0, -7.0, 26.0].map(T::from_f64), gpu.zeros(1)?);
        norms::launch(gpu, Grid::blocks(1), &gpu.upload(&row)?, &mut out)?;
        assert_eq!(out.to_vec()?[0].map(T::to_f64), [27.0, 14.0, 1.0, -6.0]);
        assert_eq!(norm(&row).map(T::to_f32), [27.0, 14.0, 1.0, -6.0]);
        Ok(())
    }
    [check::<f16>, check::<bf16>, check::<f32>, check::<f64>].iter().try_for_each(|check| check(&device()))
}
