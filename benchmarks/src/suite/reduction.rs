//! The sum of many integers: a grid-stride loop, then shuffles. A second launch of one block adds the blocks' sums.

use crate::harness::{Argument as Arg, Bench, Count, Outcome, Random, Tolerance, Work, in_parallel};
use anyhow::Result;
use warploom::{UInt4, prelude::*};

const THREADS: usize = 256;

#[device]
fn warp_sum(mut value: u32) -> u32 {
    #[unroll]
    for mask in [16, 8, 4, 2, 1] {
        value += warp::shuffle_xor(value, mask);
    }
    value
}

/// Writes each block's share of the sum of `input`, whose length is a multiple of 4.
#[kernel(block = THREADS)]
pub fn reduction(input: &[u32], sums: &[Slot<u32>]) {
    #[shared]
    let of_warps: [u32; THREADS / 32];

    let (t, input) = (thread::index().x, cast_slice::<UInt4>(input));
    let mut sum = 0;
    for i in (thread::global_index().x..input.len()).step_by(grid::size().x * THREADS) {
        sum += input[i].iter().sum::<u32>();
    }
    sum = warp_sum(sum);
    if t % 32 == 0 {
        of_warps[t / 32].set(sum);
    }
    block::sync();
    if t == 0 {
        sums[block::index().x].set(of_warps.iter().map(Slot::get).sum());
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (n, random) = (bench.size(100_000, 1 << 28), Random::new(1));
    let (stream, input) = (&bench.stream, bench.words(random, n)?);
    let blocks = 4 * bench.one_wave(THREADS);
    let (mut our_sums, their_sums) = (stream.zeros::<u32>(blocks)?, stream.zeros::<u32>(blocks)?);
    let part = |part: usize| (part * n / 16..(part + 1) * n / 16).fold(0, |sum, i| random.word(i).wrapping_add(sum));
    let total = in_parallel(16, part).into_iter().fold(0, u32::wrapping_add);
    bench
        .race(format!("{} u32", Count(n)), Work::Bytes(4 * n), 1)
        .ours(reduction::resources(&bench.arch), |out| {
            reduction::launch(stream, Grid::blocks(blocks), &input, &mut our_sums)?;
            Ok(reduction::launch(stream, Grid::blocks(1), &our_sums, out)?)
        })
        .twin("reduction", &[], |twin, out| {
            let launch = |blocks, from: &Span<u32>, to: &Span<u32>| {
                let arguments = [Arg::pointer(from), Arg::pointer(to), Arg::int(from.len() / 4)];
                twin.launch([blocks, 1, 1], reduction::BLOCK, &arguments)
            };
            launch(blocks, &input, &their_sums)?;
            launch(1, &their_sums, out)
        })?
        .run(Tolerance::EXACT, |_| total.into())
}
