//! Running sums along each row of a matrix. A block walks one row in tiles, carrying the sum so far.

use crate::harness::{Argument as Arg, Bench, Outcome, Random, Tolerance, Work};
use anyhow::Result;
use warploom::{UInt4, prelude::*};

const THREADS: usize = 256;

/// Writes the inclusive scan of each row. A row is `width` vectors, a multiple of the block's size.
#[kernel(block = THREADS)]
pub fn scan(input: &[UInt4], output: &[Slot<UInt4>], width: usize) {
    #[shared]
    let of_warps: [u32; THREADS / 32];

    let (t, row) = (thread::index().x, block::index().x);
    let mut carry = 0;
    for tile in 0..width / THREADS {
        let i = row * width + tile * THREADS + t;
        let mut items = input[i];
        for k in 1..4 {
            items[k] += items[k - 1];
        }
        let mut through = items[3];
        #[unroll]
        for distance in [1, 2, 4, 8, 16] {
            let earlier = warp::shuffle_up(through, distance);
            if t % 32 >= distance {
                through += earlier;
            }
        }
        if t % 32 == 31 {
            of_warps[t / 32].set(through);
        }
        block::sync();
        let mut before = carry + through - items[3];
        #[unroll]
        for (warp, sum) in of_warps.iter().map(Slot::get).enumerate() {
            if warp < t / 32 {
                before += sum;
            }
            carry += sum;
        }
        output[i].set(items + before);
        block::sync();
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ((rows, columns), random) = (bench.size((2, 2048), (16_384, 8192)), Random::new(1));
    let (input, width) = (bench.word_vectors(random, rows * columns)?, columns / 4);
    bench
        .race(format!("{rows} × {columns} u32"), Work::Bytes(8 * rows * columns), input.len())
        .ours(scan::resources(&bench.arch), |out| {
            Ok(scan::launch(&bench.stream, Grid::blocks(rows), &input, out, width)?)
        })
        .twin("scan", &[], |twin, out| {
            twin.launch([rows, 1, 1], scan::BLOCK, &[Arg::pointer(&input), Arg::pointer(out), Arg::int(width)])
        })?
        .run(Tolerance::EXACT, |i| (i - i % columns..=i).map(|j| random.word(j)).fold(0, u32::wrapping_add).into())
}
