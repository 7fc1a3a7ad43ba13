//! The softmax of each row, of any length. A block reads its row three times, the last two from the cache.

use crate::harness::{Argument as Arg, Bench, Outcome, Random, Tolerance, Work};
use anyhow::Result;
use warploom::prelude::*;

const THREADS: usize = 256;

/// Combines one value from each thread of the block, and gives all of them the result.
#[device]
fn across_block(mut value: f32, of_warps: &[Slot<f32>], combine: impl Fn(f32, f32) -> f32) -> f32 {
    #[unroll]
    for mask in [16, 8, 4, 2, 1] {
        value = combine(value, warp::shuffle_xor(value, mask));
    }
    let t = thread::index().x;
    if t.is_multiple_of(32) {
        of_warps[t / 32].set(value);
    }
    block::sync();
    of_warps[1..].iter().map(Slot::get).fold(of_warps[0].get(), combine)
}

/// Writes the softmax of each row of `width`.
#[kernel(block = THREADS)]
pub fn softmax(input: &[f32], output: &[Slot<f32>], width: usize) {
    #[shared]
    let maxima: [f32; THREADS / 32];
    #[shared]
    let sums: [f32; THREADS / 32];

    let (t, start) = (thread::index().x, block::index().x * width);
    let mut max = f32::NEG_INFINITY;
    for column in (t..width).step_by(THREADS) {
        max = max.max(input[start + column]);
    }
    max = across_block(max, maxima, f32::max);
    let mut sum = 0.0;
    for column in (t..width).step_by(THREADS) {
        sum += (input[start + column] - max).exp();
    }
    let scale = 1.0 / across_block(sum, sums, |a, b| a + b);
    for column in (t..width).step_by(THREADS) {
        output[start + column].set((input[start + column] - max).exp() * scale);
    }
}

/// The `i`th number of the softmax of `random`'s rows.
pub(crate) fn reference(random: Random, width: usize, i: usize) -> f64 {
    let start = i - i % width;
    random.double(i).exp() / (start..start + width).map(|j| random.double(j).exp()).sum::<f64>()
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ((rows, width), random) = (bench.size((3, 300), (32_768, 4096)), Random::new(1).between(-8.0, 8.0));
    let input = bench.floats(random, rows * width)?;
    bench
        .race(format!("{rows} × {width} f32"), Work::Bytes(8 * input.len()), input.len())
        .ours(softmax::resources(&bench.arch), |out| {
            Ok(softmax::launch(&bench.stream, Grid::blocks(rows), &input, out, width)?)
        })
        .twin("softmax", &[], |twin, out| {
            twin.launch([rows, 1, 1], softmax::BLOCK, &[Arg::pointer(&input), Arg::pointer(out), Arg::int(width)])
        })?
        .run(Tolerance::relative(3e-6), |i| reference(random, width, i))
}
