//! A direct convolution layer with zero padding, whose channels and filter size are known only at run time.

use crate::harness::{Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[kernel(block = [32, 8])]
fn conv_layer(input: &[f32], filters: &[f32], out: &[Slot<f32>], channels: usize, side: usize, taps: usize) {
    let (x, y, filter) = (thread::global_index().x, thread::global_index().y, block::index().z);
    if x >= side || y >= side {
        return;
    }
    let inside = |at: usize| at.checked_sub(taps / 2).filter(|&at| at < side);
    let mut sum = 0.0;
    for channel in 0..channels {
        for dy in 0..taps {
            for dx in 0..taps {
                if let (Some(x), Some(y)) = (inside(x + dx), inside(y + dy)) {
                    let weight = filters[((filter * channels + channel) * taps + dy) * taps + dx];
                    sum += weight * input[(channel * side + y) * side + x];
                }
            }
        }
    }
    out[(filter * side + y) * side + x].set(sum.max(0.0));
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [count, channels, side, taps]: [usize; 4] = bench.size([2, 2, 11, 3], [16, 16, 1024, 3]);
    let ([pixels, weights], terms, n) = ([1, 2].map(Random::new), channels * taps * taps, count * side * side);
    let (input, filters) = (bench.floats(pixels, channels * side * side)?, bench.floats(weights, count * terms)?);
    let blocks = [side.div_ceil(32), side.div_ceil(8), count];
    bench
        .race(format!("{channels} × {side}² f32, {count} of {taps} × {taps}"), Work::Flops(2 * terms * n), n)
        .ours(conv_layer::resources(&bench.arch), |out| {
            Ok(conv_layer::launch(&bench.stream, Grid::blocks(blocks), &input, &filters, out, channels, side, taps)?)
        })
        .pair_twin("conv_layer", blocks, conv_layer::BLOCK, |out| {
            arguments![&input, &filters, out, channels, side, taps]
        })?
        .run(Tolerance::absolute(2e-7 * terms as f64), |i| {
            let term = |k: usize| {
                let [x, y] =
                    [i % side + k % taps, i / side % side + k / taps % taps].map(|at| at.wrapping_sub(taps / 2));
                let (channel, weight) = (k / (taps * taps), weights.double(i / (side * side) * terms + k));
                if x < side && y < side { weight * pixels.double((channel * side + y) * side + x) } else { 0.0 }
            };
            (0..terms).map(term).sum::<f64>().max(0.0)
        })
}
