//! Converts stereo audio from 44.1 to 48 kHz with a polyphase filter, by zipping a window of frames with its taps.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C, align(8))]
struct Frame {
    left: f32,
    right: f32,
}

/// `filters` has a column for each phase. The rate changes by their number over `down`.
#[kernel(block = 256)]
fn resample(input: &[Frame], filters: View2d<f32>, mut output: Output<f32, 2>, down: usize) {
    for (at, out) in output.chunks_mut() {
        let time = at / 2 * down;
        let (first, phase) = (time / filters.width(), time % filters.width());
        let taps = (0..filters.height()).map(|tap| filters[[phase, tap]]);
        let sums = input[first..]
            .iter()
            .zip(taps)
            .fold([0.0; 2], |[left, right], (frame, tap)| [left + tap * frame.left, right + tap * frame.right]);
        out.copy_from_slice(&sums);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([n, taps], up, down) = (bench.size([301usize, 7], [3 << 22, 32]), 160, 147);
    let (sound, weight, frames) = (Random::new(1), Random::new(2).between(-0.2, 0.2), n * down / up + 1);
    let input = bench.input(frames, move |i| Frame { left: sound.float(2 * i), right: sound.float(2 * i + 1) })?;
    let (filters, blocks) = (bench.floats(weight, up * taps)?, [n.div_ceil(256), 1, 1]);
    bench
        .race(format!("{} frames, {taps} taps", Count(n)), Work::Bytes(8 * (n + frames)), 2 * n)
        .ours(resample::resources(&bench.arch), |out| {
            Ok(resample::launch(&bench.stream, Grid::blocks(blocks), &input, filters.rows(up)?, out, down)?)
        })
        .pair_twin("resample", blocks, resample::BLOCK, |out| {
            arguments![&input, &filters, out, frames, n, taps, up, down]
        })?
        .run(Tolerance::absolute(3e-6), |i| {
            let (first, phase) = (i / 2 * down / up, i / 2 * down % up);
            (0..taps.min(frames - first))
                .map(|k| weight.double(k * up + phase) * sound.double(2 * (first + k) + i % 2))
                .sum()
        })
}
