//! Reductions, scans and votes over a block, and the barrier over a grid.

use super::{assert_fails, compose, composed, maps, scrambled};
use crate::device;
use warploom::{ErrorKind, Result, prelude::*};

/// The calls follow each other and repeat, so the simulator would see any race on their shared memory.
#[kernel(block = [X, Y], arch = "sm_75")]
fn in_order<const X: usize, const Y: usize>(maps: &[[u32; 2]], out: &[Slot<[[u32; 2]; 6]>]) {
    assert!(maps.len().is_multiple_of(X * Y));
    for i in block::stride(maps.len()) {
        let (map, start) = (maps[i], [3, 4]);
        let (all, again) = (block::reduce(map, compose), block::reduce(start, compose));
        let (inclusive, scan) = (block::inclusive_scan(map, compose), block::scan(map, start, compose));
        out[i].set([all, again, inclusive, scan.exclusive, scan.inclusive, scan.total]);
    }
}

fn check_order<const X: usize, const Y: usize>() -> Result<()> {
    let (gpu, maps) = (device(), maps(2 * X * Y));
    let mut out = gpu.zeros(maps.len())?;
    in_order::launch::<X, Y>(&gpu, Grid::blocks(1), &gpu.upload(&maps)?, &mut out)?;
    for (found, maps) in out.to_vec()?.chunks(X * Y).zip(maps.chunks(X * Y)) {
        let (all, again, mut before) = (composed(maps), composed(&vec![[3, 4]; X * Y]), [1, 0]);
        for (t, (found, &map)) in found.iter().zip(maps).enumerate() {
            let inclusive = compose(before, map);
            let [a, b, c] = [before, inclusive, all].map(|maps| compose([3, 4], maps));
            assert_eq!(*found, [all, again, inclusive, a, b, c], "thread {t} of {X}×{Y}");
            before = inclusive;
        }
    }
    Ok(())
}

#[test]
fn reductions_and_scans_keep_the_order_of_threads_in_a_block_of_any_size() -> Result<()> {
    check_order::<1, 1>()?;
    check_order::<19, 1>()?;
    check_order::<11, 3>()?;
    check_order::<256, 1>()?;
    check_order::<100, 3>()?;
    check_order::<32, 32>()
}

#[kernel(block = 200, max_shared = 32)]
fn numbers(values: &[i32], out: &[Slot<[i32; 7]>]) {
    let t = thread::index().x;
    let value = values[t];
    let (negatives, any, all) = (block::sync_count(value < 0), block::sync_any(t == 199), block::sync_all(t != 199));
    let before = block::exclusive_scan(value, i32::MIN, i32::max);
    out[t].set([
        block::sum(value),
        block::min(value),
        block::max(value),
        before,
        negatives as i32,
        any.into(),
        all.into(),
    ]);
}

#[test]
fn sums_extremes_and_votes_reach_every_thread() -> Result<()> {
    let gpu = device();
    let values: Vec<i32> = scrambled(200, 5).into_iter().map(u32::cast_signed).collect();
    let mut out = gpu.zeros(200)?;
    numbers::launch(&gpu, Grid::blocks(1), &gpu.upload(&values)?, &mut out)?;
    let fold = |end: usize, start, op: fn(i32, i32) -> i32| values[..end].iter().copied().fold(start, op);
    let [sum, min, max] =
        [fold(200, 0, i32::wrapping_add), fold(200, i32::MAX, i32::min), fold(200, i32::MIN, i32::max)];
    let negatives = values.iter().filter(|&&value| value < 0).count() as i32;
    let expected = (0..200).map(|t| [sum, min, max, fold(t, i32::MIN, i32::max), negatives, 1, 0]);
    assert_eq!(out.to_vec()?, expected.collect::<Vec<_>>());
    Ok(())
}

/// In each round, every thread reads what a thread of another block wrote in the last.
#[kernel(block = [8, 5])]
fn rounds(count: u32, values: &[Slot<u32>]) {
    let (i, n) = (thread::global_linear_index(), grid::threads().count());
    for _ in 0..count {
        let far = values[(i + 97) % n].get();
        grid::sync();
        values[i].update(|own| own * 3 + far);
        grid::sync();
    }
}

#[test]
fn a_grid_barrier_orders_all_blocks_round_after_round() -> Result<()> {
    let (gpu, n) = (device(), 40 * 12);
    let mut expected = scrambled(n, 6);
    let mut values = gpu.upload(&expected)?;
    rounds::launch(&gpu, Grid::blocks([3, 2, 2]), 3, &mut values)?;
    rounds::launch(&gpu, Grid::blocks(12), 2, &mut values)?;
    for _ in 0..5 {
        expected = (0..n).map(|i| expected[i].wrapping_mul(3).wrapping_add(expected[(i + 97) % n])).collect();
    }
    assert_eq!(values.to_vec()?, expected);
    Ok(())
}

#[test]
fn a_grid_that_cannot_be_resident_is_refused() -> Result<()> {
    let gpu = device();
    let most = rounds::resident_blocks(&gpu)?;
    let mut values = gpu.upload(&vec![1; 40 * (most + 1)])?;
    assert_fails(
        rounds::launch(&gpu, Grid::blocks(most + 1), 1, &mut values),
        ErrorKind::InvalidInput,
        &most.to_string(),
    );
    rounds::launch(&gpu, Grid::blocks(most), 1, &mut values)?;
    assert!(values[..40 * most].to_vec()?.iter().all(|&value| value == 4));
    Ok(())
}

#[test]
fn a_panic_releases_the_blocks_that_wait_for_it() -> Result<()> {
    let gpu = device();
    rounds::launch(&gpu, Grid::blocks(8), 3, &mut gpu.zeros(200)?)?;
    assert_fails(gpu.sync(), ErrorKind::Panic, "index out of bounds");
    Ok(())
}
