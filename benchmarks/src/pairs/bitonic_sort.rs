//! Each block sorts a segment of keys in shared memory, with a bitonic network in `while` loops.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const SEGMENT: usize = 512;

#[kernel(block = SEGMENT / 2)]
fn bitonic_sort(keys: &[u32], sorted: &[Slot<u32>]) {
    #[shared]
    let tile: [u32; SEGMENT];

    let (t, first) = (thread::index().x, block::index().x * SEGMENT);
    for i in block::stride(SEGMENT) {
        tile[i].set(keys.get(first + i).copied().unwrap_or(u32::MAX));
    }
    let mut size = 2;
    while size <= SEGMENT {
        let mut stride = size / 2;
        while stride > 0 {
            block::sync();
            let low = 2 * t - (t & (stride - 1));
            let (a, b, ascending) = (tile[low].get(), tile[low + stride].get(), low & size == 0);
            if (a > b) == ascending {
                tile[low].set(b);
                tile[low + stride].set(a);
            }
            stride /= 2;
        }
        size *= 2;
    }
    block::sync();
    for i in block::stride(SEGMENT) {
        if let Some(place) = sorted.get(first + i) {
            place.set(tile[i].get());
        }
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (n, random) = (bench.size(601usize, 1 << 25), Random::new(1));
    let (keys, blocks) = (bench.words(random, n)?, [n.div_ceil(SEGMENT), 1, 1]);
    bench
        .race(format!("{} u32 in segments of {SEGMENT}", Count(n)), Work::Bytes(8 * n), n)
        .ours(bitonic_sort::resources(&bench.arch), |out| {
            Ok(bitonic_sort::launch(&bench.stream, Grid::blocks(blocks), &keys, out)?)
        })
        .pair_twin("bitonic_sort", blocks, bitonic_sort::BLOCK, |out| arguments![&keys, out, n])?
        .run(Tolerance::EXACT, |i| {
            let first = i - i % SEGMENT;
            let mut segment: Vec<u32> = (first..n.min(first + SEGMENT)).map(|k| random.word(k)).collect();
            (*segment.select_nth_unstable(i - first).1).into()
        })
}
