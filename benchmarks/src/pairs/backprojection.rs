//! Parallel-beam tomography: each pixel sums its interpolated shadow in every view. Sizes are `u32`.

use crate::harness::{Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::f32::consts::PI;
use warploom::prelude::*;

#[kernel(block = [16, 16])]
fn backprojection(sinogram: &[f32], directions: &[Float2], mut image: Output2d<f32>, views: u32, bins: u32) {
    let [column, row] = image.index();
    let (x, y) = (column as f32 - 0.5 * image.width() as f32, row as f32 - 0.5 * image.height() as f32);
    let Some(pixel) = image.get_mut() else { return };
    let mut sum = 0.0;
    for view in 0..views {
        let [cos, sin] = directions[view as usize].to_array();
        let shadow = x * cos + y * sin + 0.5 * bins as f32;
        if shadow >= 0.0 && shadow < (bins - 1) as f32 {
            let at = (view * bins + shadow as u32) as usize;
            let (left, right) = (sinogram[at], sinogram[at + 1]);
            sum += left + shadow.fract() * (right - left);
        }
    }
    *pixel = sum * PI / views as f32;
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    // The detector is wider than the image's diagonal, so rounding never decides whether a shadow falls on it.
    let ([n, views, bins], random) = (bench.size([21usize, 13, 33], [2048, 360, 2944]), Random::new(1));
    let angles = (0..views).map(|view| (PI * view as f32 / views as f32).sin_cos());
    let on_host: Vec<Float2> = angles.map(|(sin, cos)| Float2::new([cos, sin])).collect();
    let (sinogram, directions) = (bench.floats(random, views * bins)?, bench.gpu.upload(&on_host)?);
    let blocks = [n.div_ceil(16), n.div_ceil(16), 1];
    bench
        .race(format!("{n} × {n}, {views} views"), Work::Flops(9 * views * n * n), n * n)
        .ours(backprojection::resources(&bench.arch), |out| {
            let (grid, out) = (Grid::blocks(blocks), out.rows_mut(n)?);
            Ok(backprojection::launch(&bench.stream, grid, &sinogram, &directions, out, views as u32, bins as u32)?)
        })
        .pair_twin("backprojection", blocks, backprojection::BLOCK, |out| {
            arguments![&sinogram, &directions, out, n, n, views, bins]
        })?
        // A shadow's place is rounded to 1e-4 of a bin, and neighbouring bins are unrelated.
        .run(Tolerance::absolute(2e-4), |i| {
            let [x, y] = [i % n, i / n].map(|at| at as f64 - n as f64 / 2.0);
            let seen = |view: usize| {
                let shadow = x * f64::from(on_host[view][0]) + y * f64::from(on_host[view][1]) + bins as f64 / 2.0;
                let share = |bin: usize| (1.0 - (shadow - bin as f64).abs()) * random.double(view * bins + bin);
                share(shadow as usize) + share(shadow as usize + 1)
            };
            (0..views).map(seen).sum::<f64>() * std::f64::consts::PI / views as f64
        })
}
