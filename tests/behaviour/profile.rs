//! The simulator's profile against counts worked out on the CPU.
//!
//! Nsight Compute counted the same on an H200. The kernels also run on the chosen device, so that it can again; the
//! command is in `CONTRIBUTING.md`.

use crate::device;
use std::collections::HashSet;
use warploom::simulator::{Counts, Options};
use warploom::{Result, prelude::*};

/// Runs `work`, which checks its own result, on the chosen device and then on a simulator that profiles it.
fn profile(work: impl Fn(&Device) -> Result<()>) -> Result<Counts> {
    let mut options = Options::default();
    options.profile = true;
    let profiler = Device::simulator_with(options)?;
    work(&device())?;
    work(&profiler)?;
    Ok(profiler.take_profile().unwrap().total())
}

#[kernel(block = [32, 32])]
fn transpose(input: &[u32], output: &[Slot<u32>]) {
    #[shared]
    let tile: [[u32; 32]; 32];

    let (t, at, block) = (thread::index(), thread::global_index(), block::index());
    tile[t.y][t.x].set(input[at.y * 64 + at.x]);
    block::sync();
    output[(block.x * 32 + t.y) * 64 + block.y * 32 + t.x].set(tile[t.x][t.y].get());
}

#[test]
fn an_unpadded_transpose_has_bank_conflicts() -> Result<()> {
    let counts = profile(|gpu| {
        let (input, mut output) = (gpu.upload(&Vec::from_iter(0..4096))?, gpu.zeros(4096)?);
        transpose::launch(gpu, Grid::cover([64, 64]), &input, &mut output)?;
        assert!(output.to_vec()?.into_iter().eq((0..4096).map(|i| i % 64 * 64 + i / 64)));
        Ok(())
    })?;
    // Each of 128 warps reads a column, which lies in one bank.
    assert_eq!(measured(counts), [2 * 128, 2 * 128 * 4, 2 * 128, 31 * 128, 0], "{counts:?}");
    Ok(())
}

#[kernel(block = 128)]
fn gather(indices: &[u32], table: &[u64], output: &[Slot<u64>]) {
    let i = thread::global_index().x;
    output[i + 1].set(table[indices[i] as usize]);
}

#[test]
fn a_gather_moves_more_sectors_than_it_needs() -> Result<()> {
    let indices: Vec<u32> = (0..1024u32).map(|i| i * i / 7 % 1000).collect();
    let counts = profile(|gpu| {
        let (table, mut output) = (gpu.upload(&Vec::from_iter(0..1000))?, gpu.zeros(1025)?);
        gather::launch(gpu, Grid::cover(1024), &gpu.upload(&indices)?, &table, &mut output)?;
        assert!(output.to_vec()?[1..].iter().copied().eq(indices.iter().map(|&index| index.into())));
        Ok(())
    })?;
    // Each of 32 warps reads 4 sectors of indices, and writes 9 because its output is off by one.
    let table_sectors = distinct_in_each_warp(indices.iter().map(|index| index / 4).collect());
    assert_eq!(measured(counts), [3 * 32, 13 * 32 + table_sectors, 0, 0, 0], "{counts:?}");
    assert!(counts.sectors_moved > 2 * counts.sectors_needed);
    Ok(())
}

fn collatz_steps(mut n: u32) -> u32 {
    let mut steps = 0;
    while n != 1 {
        n = if n.is_multiple_of(2) { n / 2 } else { 3 * n + 1 };
        steps += 1;
    }
    steps
}

#[kernel(block = 128)]
fn collatz(output: &[Slot<u32>]) {
    let i = thread::global_index().x;
    output[i].set(collatz_steps(i as u32 + 2));
}

#[test]
fn loops_of_different_lengths_diverge() -> Result<()> {
    let counts = profile(|gpu| {
        let mut output = gpu.zeros(1024)?;
        collatz::launch(gpu, Grid::cover(1024), &mut output)?;
        assert!(output.to_vec()?.into_iter().eq((2..1026).map(collatz_steps)));
        Ok(())
    })?;
    // A warp splits whenever some lanes leave the loop, except when they are the last.
    let splits = distinct_in_each_warp((2..1026).map(collatz_steps).collect()) - 32;
    assert_eq!(measured(counts), [32, 128, 0, 0, splits], "{counts:?}");
    Ok(())
}

/// The counts that Nsight Compute also has.
fn measured(counts: Counts) -> [u64; 5] {
    [
        counts.global_requests,
        counts.sectors_moved,
        counts.shared_requests,
        counts.bank_conflicts,
        counts.divergent_branches,
    ]
}

fn distinct_in_each_warp(values: Vec<u32>) -> u64 {
    values.chunks(32).map(|warp| warp.iter().collect::<HashSet<_>>().len() as u64).sum()
}
