//! Layer normalisation, one warp per row, with iterators.

use crate::harness::{Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[kernel(block = 256)]
fn layernorm(input: &[f32], gain: &[f32], bias: &[f32], out: &[Slot<f32>], width: usize) {
    let (row, lane) = (thread::global_index().x / 32, warp::lane());
    let Some(x) = input.chunks_exact(width).nth(row) else { return };
    let mine = || x.iter().skip(lane).step_by(32);
    let mean = warp::sum(mine().sum::<f32>()) / width as f32;
    let variance = warp::sum(mine().map(|v| (v - mean).powi(2)).sum::<f32>()) / width as f32;
    let scale = 1.0 / (variance + 1e-5).sqrt();
    let out = &out[row * width..][..width];
    for (((out, v), gain), bias) in out.iter().zip(x).zip(gain).zip(bias).skip(lane).step_by(32) {
        out.set((v - mean) * scale * gain + bias);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ((rows, width), random) = (bench.size((9usize, 70), (65_536, 768)), Random::new(1).between(-2.0, 3.0));
    let (random_gain, random_bias) = (Random::new(2).between(0.5, 1.5), Random::new(3));
    let (input, blocks) = (bench.floats(random, rows * width)?, [rows.div_ceil(8), 1, 1]);
    let (gain, bias) = (bench.floats(random_gain, width)?, bench.floats(random_bias, width)?);
    bench
        .race(format!("{rows} × {width} f32"), Work::Bytes(8 * input.len()), input.len())
        .ours(layernorm::resources(&bench.arch), |out| {
            Ok(layernorm::launch(&bench.stream, Grid::blocks(blocks), &input, &gain, &bias, out, width)?)
        })
        .pair_twin("layernorm", blocks, layernorm::BLOCK, |out| arguments![&input, &gain, &bias, out, rows, width])?
        .run(Tolerance::absolute(3e-6), |i| {
            let row = || (i - i % width..).take(width).map(|j| random.double(j));
            let mean = row().sum::<f64>() / width as f64;
            let variance = row().map(|v| (v - mean).powi(2)).sum::<f64>() / width as f64;
            let normalised = (random.double(i) - mean) / (variance + 1e-5).sqrt();
            normalised * random_gain.double(i % width) + random_bias.double(i % width)
        })
}
