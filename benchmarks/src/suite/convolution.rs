//! A 7×7 convolution with its weights in constant memory. A block loads a tile and its halo, repeating edge pixels.

use crate::harness::{Argument as Arg, Bench, Outcome, Random, Tolerance, Work};
use anyhow::Result;
use std::array::from_fn;
use warploom::prelude::*;

const RADIUS: usize = 3;
const TAPS: usize = 2 * RADIUS + 1;
const TILE: usize = 32;
const PADDED: usize = TILE + 2 * RADIUS;
/// The pixels of one thread. They lie above each other, so they share most of their reads.
const PIXELS: usize = 4;

#[constant]
static WEIGHTS: [[f32; TAPS]; TAPS] = [[0.0; TAPS]; TAPS];

/// Convolves an image of `height` rows of `width`.
#[kernel(block = [TILE, TILE / PIXELS])]
pub fn convolution(input: &[f32], output: &[Slot<f32>], width: usize, height: usize) {
    #[shared]
    let tile: [[f32; PADDED]; PADDED];

    let (left, top) = (block::index().x * TILE, block::index().y * TILE);
    let threads = block::size().count();
    #[unroll]
    for round in 0..(PADDED * PADDED).div_ceil(threads) {
        let i = round * threads + thread::linear_index();
        if i < PADDED * PADDED {
            let (row, column) = (i / PADDED, i % PADDED);
            let x = (left + column).saturating_sub(RADIUS).min(width - 1);
            let y = (top + row).saturating_sub(RADIUS).min(height - 1);
            tile[row][column].set(input[y * width + x]);
        }
    }
    block::sync();

    let (column, row) = (thread::index().x, thread::index().y * PIXELS);
    let mut sums = [0.0; PIXELS];
    #[unroll]
    for (pixel, sum) in sums.iter_mut().enumerate() {
        #[unroll]
        for dy in 0..TAPS {
            #[unroll]
            for dx in 0..TAPS {
                *sum += WEIGHTS[dy][dx] * tile[row + pixel + dy][column + dx].get();
            }
        }
    }
    #[unroll]
    for (pixel, sum) in sums.into_iter().enumerate() {
        let (x, y) = (left + column, top + row + pixel);
        if x < width && y < height {
            output[y * width + x].set(sum);
        }
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ((width, height), random) = (bench.size((45, 37), (16_384, 8192)), Random::new(1));
    let input = bench.floats(random, width * height)?;
    let weights: [[f32; TAPS]; TAPS] = from_fn(|dy| from_fn(|dx| Random::new(2).float(dy * TAPS + dx)));
    WEIGHTS.write(&bench.stream, &weights)?;
    let blocks = [width.div_ceil(TILE), height.div_ceil(TILE), 1];
    bench
        .race(format!("{height} × {width} f32, 7 × 7"), Work::Bytes(8 * input.len()), input.len())
        .ours(convolution::resources(&bench.arch), |out| {
            Ok(convolution::launch(&bench.stream, Grid::blocks(blocks), &input, out, width, height)?)
        })
        .twin("convolution", &[("weights", bytemuck::bytes_of(&weights))], |twin, out| {
            let arguments = [Arg::pointer(&input), Arg::pointer(out), Arg::int(width), Arg::int(height)];
            twin.launch(blocks, convolution::BLOCK, &arguments)
        })?
        .run(Tolerance::absolute(1e-5), |i| {
            let term = |(dy, dx): (usize, usize)| {
                let x = (i % width + dx).clamp(RADIUS, width - 1 + RADIUS) - RADIUS;
                let y = (i / width + dy).clamp(RADIUS, height - 1 + RADIUS) - RADIUS;
                f64::from(weights[dy][dx]) * random.double(y * width + x)
            };
            (0..TAPS * TAPS).map(|tap| term((tap / TAPS, tap % TAPS))).sum()
        })
}
