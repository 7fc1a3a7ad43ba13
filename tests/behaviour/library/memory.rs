//! Vectors, local arrays, shared memory that is sized at the launch, and the hints to the compiler.

use super::{assert_fails, scrambled};
use crate::device;
use warploom::{Double2, ErrorKind, Result, f16, prelude::*, try_cast_slice};

#[kernel]
fn by_fours(a: f32, x: &[f32], y: &[Slot<f32>]) {
    let (x, y) = (cast_slice::<Float4>(x), Slot::cast_slice::<Float4>(y));
    for i in grid::stride(x.len().min(y.len())) {
        y[i].update(|y| x[i] * a - y);
    }
}

#[test]
fn vectors_move_in_one_instruction() -> Result<()> {
    let gpu = device();
    let x = gpu.upload(&Vec::from_iter((0..1000).map(|i| i as f32)))?;
    let mut y = gpu.upload(&[1.0; 1000])?;
    by_fours::launch(&gpu, Grid::blocks(1), 2.0, &x, &mut y)?;
    assert!(y.to_vec()?.into_iter().eq((0..1000).map(|i| 2.0 * i as f32 - 1.0)));
    let ptx = by_fours::ptx("sm_90").unwrap();
    assert!(["ld.global.nc.v4", "ld.global.v4", "st.global.v4"].iter().all(|wide| ptx.contains(wide)), "{ptx}");

    by_fours::launch(&gpu, Grid::blocks(1), 2.0, &x[1..5], &mut y)?;
    assert_fails(gpu.sync(), ErrorKind::Panic, "not aligned");
    by_fours::launch(&gpu, Grid::blocks(1), 2.0, &x[..5], &mut y)?;
    assert_fails(gpu.sync(), ErrorKind::Panic, "whole number");
    Ok(())
}

#[test]
fn vectors_work_on_the_host() {
    assert_eq!([align_of::<Float2>(), align_of::<Double2>(), size_of::<Vector<f16, 8>>()], [8, 16, 16]);
    let mut vectors = [Float2::new([1.0, 2.0]); 2];
    vectors[1] += -Float2::splat(3.0) / 2.0;
    vectors[0][1] *= 4.0;
    let floats = cast_slice::<f32>(&vectors);
    assert_eq!(floats, [1.0, 8.0, -0.5, 0.5]);
    assert_eq!(try_cast_slice::<Float2>(&floats[1..3]), None);
}

#[kernel(block = 32)]
fn local_counts(values: &[[u32; 50]], mut out: Output<u8>) {
    for (i, out) in out.iter_mut() {
        *out = commonest(&values[i]);
    }
}

fn commonest(values: &[u32]) -> u8 {
    let mut counts = [0u8; 256];
    values.iter().for_each(|value| counts[(value >> 24) as usize] += 1);
    counts.into_iter().max().unwrap_or(0)
}

#[test]
fn an_array_that_is_indexed_at_run_time_lives_in_local_memory() -> Result<()> {
    let gpu = device();
    let values: Vec<[u32; 50]> = scrambled(50 * 40, 9).as_chunks().0.into();
    let mut out = gpu.zeros(40)?;
    local_counts::launch(&gpu, Grid::cover(40), &gpu.upload(&values)?, &mut out)?;
    assert_eq!(out.to_vec()?, Vec::from_iter(values.iter().map(|values| commonest(values))));
    assert!(local_counts::ptx("sm_90").unwrap().contains("st.local"));
    Ok(())
}

/// A helper's shared memory, beside the kernel's own.
#[device]
fn from_thread_zero(value: u8) -> u8 {
    #[shared]
    let cell: u8;

    if thread::index().x == 0 {
        cell.set(value);
    }
    block::sync();
    cell.get()
}

#[kernel(block = 64, carveout = 100, max_shared = 16 + 8 * 7500)]
fn reverse(values: &[Slot<u64>]) {
    #[shared(max = 7500)]
    let copy: [u64];

    block::stride(copy.len()).for_each(|i| copy[i].set(values[i].get()));
    let seven = from_thread_zero(7 + thread::index().x as u8);
    block::stride(copy.len()).for_each(|i| values[i].set(copy[copy.len() - 1 - i].get() + u64::from(seven)));
}

#[test]
fn a_shared_slice_is_as_long_as_the_launch_says() -> Result<()> {
    let gpu = device();
    // The longest is over the 48 KB that a kernel gets without asking.
    for length in [0, 3, 7500] {
        let mut values = gpu.upload(&Vec::from_iter(0..7500))?;
        reverse::launch(&gpu, Grid::blocks(1).with_shared(length as usize), &mut values)?;
        assert!(values.to_vec()?.into_iter().eq((7..length + 7).rev().chain(length..7500)));
    }
    let too_long = reverse::launch(&gpu, Grid::blocks(1).with_shared(7501), &mut gpu.zeros(7501)?);
    assert_fails(too_long, ErrorKind::InvalidInput, "at most 7500");
    Ok(())
}

#[kernel(block = 64, carveout = PERCENT, arch = "sm_90")]
fn carved<const PERCENT: usize>(out: &[Slot<u32>]) {
    #[shared]
    let tile: [u32; 4096];

    let t = thread::index().x;
    tile[t].set(t as u32);
    block::sync();
    out[t].set(tile[63 - t].get());
}

#[test]
fn a_small_carveout_leaves_room_for_fewer_blocks() -> Result<()> {
    let gpu = device();
    let mut out = gpu.zeros(64)?;
    carved::launch::<10>(&gpu, Grid::blocks(1), &mut out)?;
    assert!(out.to_vec()?.into_iter().eq((0..64).rev()));
    assert!(carved::resident_blocks::<10>(&gpu)? < carved::resident_blocks::<100>(&gpu)?);
    Ok(())
}

#[kernel(block = 1, arch = "sm_75")]
fn unrolled<const TIMES: usize>(values: &[f32], out: &[Slot<f32>]) {
    let mut x = 1.0;
    #[unroll(TIMES)]
    for value in values {
        x = fast::sqrt(x + value);
    }
    #[unroll]
    for _ in 0..700 {
        x = fast::recip(x);
    }
    out[0].set(x);
}

#[test]
fn loops_are_unrolled_as_often_as_asked() -> Result<()> {
    let [once, fourfold] = [unrolled::ptx::<1>("sm_75").unwrap(), unrolled::ptx::<4>("sm_75").unwrap()];
    assert_eq!((once.matches("sqrt.approx").count(), once.matches("rcp.approx").count()), (1, 700));
    // Four in the loop, and up to three for what is left over.
    assert!((4..=7).contains(&fourfold.matches("sqrt.approx").count()), "{fourfold}");
    let gpu = device();
    let mut out = gpu.zeros(1)?;
    unrolled::launch::<4>(&gpu, Grid::blocks(1), &gpu.upload(&[3.0, 7.0, 13.0, 21.0, 31.0, 58.0])?, &mut out)?;
    assert!((out.to_vec()?[0] - 8.0).abs() < 1e-2);
    Ok(())
}
