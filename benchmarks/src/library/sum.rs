//! The sum of any number of floats, at the speed of memory.
//!
//! All that matters is to keep enough bytes in flight, so each thread asks for several vectors before it adds any.
//! A second launch adds the blocks' sums, in a fixed order, so the result is the same on every run.

use super::cub;
use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, in_parallel};
use anyhow::{Result, ensure};
use warploom::prelude::*;

/// Writes each block's share of the sum of `input`. A thread loads `LOADS` vectors at a time.
#[kernel(block = THREADS, max_local = 0)]
pub fn block_sums<const THREADS: usize, const LOADS: usize>(input: &[f32], sums: &[Slot<f32>]) {
    let t = thread::index().x;
    let (head, vectors, tail) = bytemuck::pod_align_to::<f32, Float4>(input);
    let (tiles, rest) = vectors.as_chunks::<THREADS>();
    let (batches, tiles) = tiles.as_chunks::<LOADS>();

    let mut lanes = Float4::splat(0.0);
    let mut add = |vector: Float4| lanes += vector;
    #[unroll(1)]
    for batch in (block::index().x..batches.len()).step_by(grid::size().x) {
        batches[batch].each_ref().map(|tile| tile[t]).into_iter().for_each(&mut add);
    }
    let mut sum = 0.0;
    if block::index().x == 0 {
        tiles.iter().map(|tile| tile[t]).chain(rest.get(t).copied()).for_each(add);
        sum = head.get(t).unwrap_or(&0.0) + tail.get(t).unwrap_or(&0.0);
    }
    sum = block::sum(sum + lanes.iter().sum::<f32>());
    if t == 0 {
        sums[block::index().x].set(sum);
    }
}

/// Sums floats on one stream, with the memory between its two launches.
pub struct Sum<'a, const THREADS: usize = 256, const LOADS: usize = 4> {
    stream: &'a Stream,
    sums: Buffer<f32>,
}

impl<'a, const THREADS: usize, const LOADS: usize> Sum<'a, THREADS, LOADS> {
    /// Prepares for inputs of any length, with enough blocks to fill the device once.
    pub fn new(stream: &'a Stream) -> Result<Self> {
        let blocks = block_sums::resident_blocks::<THREADS, LOADS>(&stream.device())?;
        Ok(Self { stream, sums: stream.zeros(blocks)? })
    }

    /// Queues setting the one element of `total` to the sum of `input`.
    pub fn run(&mut self, input: &Span<f32>, total: &mut Span<f32>) -> Result<()> {
        ensure!(total.len() == 1, "`total` must have one element, and has {}", total.len());
        let blocks = (input.len() / (4 * THREADS * LOADS)).clamp(1, self.sums.len());
        block_sums::launch::<THREADS, LOADS>(self.stream, Grid::blocks(blocks), input, &mut self.sums)?;
        Ok(block_sums::launch::<THREADS, LOADS>(self.stream, Grid::blocks(1), &self.sums[..blocks], total)?)
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (n, random) = (bench.size(10_001, 1 << 28), Random::new(1).between(0.0, 1.0));
    let input = bench.floats(random, n)?;
    let parts = in_parallel(16, |part| (part * n / 16..(part + 1) * n / 16).map(|i| random.double(i)).sum::<f64>());
    let mut sum: Sum = Sum::new(&bench.stream)?;
    bench
        .race(format!("{} f32", Count(n)), Work::Bytes(4 * n), 1)
        .ours(block_sums::resources::<256, 4>(&bench.arch), |total| sum.run(&input, total))
        .library("CUB", cub::entrant(bench, "sum", &input))
        .run(Tolerance::relative(5e-7), |_| parts.iter().sum())
}
