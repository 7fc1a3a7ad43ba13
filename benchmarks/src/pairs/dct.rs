//! JPEG's 8×8 discrete cosine transform, along rows and then columns, through shared memory.

use crate::harness::{Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::{array::from_fn, f64::consts::PI};
use warploom::prelude::*;

#[kernel(block = [32, 8])]
fn dct(image: View2d<u8>, basis: &[[f32; 8]], mut out: Output2d<f32>) {
    #[shared]
    let pixels: [[f32; 32]; 8];
    #[shared]
    let rows: [[f32; 32]; 8];

    let (x, y) = (thread::index().x, thread::index().y);
    pixels[y][x].set(image.get(out.index()).map_or(0.0, |&pixel| f32::from(pixel) - 128.0));
    block::sync();
    let line = &pixels[y][x / 8 * 8..][..8];
    rows[y][x].set(line.iter().zip(basis[x % 8]).map(|(pixel, cosine)| pixel.get() * cosine).sum());
    block::sync();
    if let Some(out) = out.get_mut() {
        *out = rows.iter().zip(basis[y]).map(|(row, cosine)| row[x].get() * cosine).sum();
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([width, height], pixel) = (bench.size([40usize, 16], [8192, 8192]), |i| Random::new(1).word(i) as u8);
    let cosine = |frequency: usize, at: usize| {
        let scale: f64 = if frequency == 0 { 0.125 } else { 0.25 };
        scale.sqrt() * (PI * (frequency * (2 * at + 1)) as f64 / 16.0).cos()
    };
    let basis: [[f32; 8]; 8] = from_fn(|frequency| from_fn(|at| cosine(frequency, at) as f32));
    let (n, blocks) = (width * height, [width.div_ceil(32), height / 8, 1]);
    let (image, basis) = (bench.input(n, pixel)?, bench.input(8, move |frequency| basis[frequency])?);
    bench
        .race(format!("{width} × {height} u8"), Work::Bytes(5 * n), n)
        .ours(dct::resources(&bench.arch), |out| {
            Ok(dct::launch(&bench.stream, Grid::blocks(blocks), image.rows(width)?, &basis, out.rows_mut(width)?)?)
        })
        .pair_twin("dct", blocks, dct::BLOCK, |out| arguments![&image, &basis, out, width, height])?
        // Coefficients reach several hundred.
        .run(Tolerance::absolute(5e-4), |i| {
            let (u, v) = (i % 8, i / width % 8);
            let level = |x: usize, y: usize| f64::from(pixel(i - v * width - u + y * width + x)) - 128.0;
            (0..64).map(|k| level(k % 8, k / 8) * cosine(u, k % 8) * cosine(v, k / 8)).sum()
        })
}
