//! Non-local means over 3×3 patches, which are nested arrays compared with `flatten` and `zip`.

use crate::harness::{Argument, Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::array::from_fn;
use warploom::prelude::*;

struct Patch([[f32; 3]; 3]);

impl Patch {
    fn around(image: &View2d<f32>, x: usize, y: usize) -> Self {
        Self(from_fn(|row| from_fn(|column| image[[x + column - 1, y + row - 1]])))
    }

    fn distance(&self, other: &Self) -> f32 {
        self.0.iter().flatten().zip(other.0.iter().flatten()).map(|(a, b)| (a - b) * (a - b)).sum()
    }

    fn centre(&self) -> f32 {
        self.0[1][1]
    }
}

/// `image` has a border of `radius + 1` pixels.
#[kernel(block = [32, 8])]
fn nl_means(image: View2d<f32>, mut out: Output2d<f32>, radius: usize, sharpness: f32) {
    let [x, y] = out.index().map(|at| at + radius + 1);
    let Some(out) = out.get_mut() else { return };
    let mine = Patch::around(&image, x, y);
    let (mut sum, mut total) = (0.0, 0.0);
    for v in y - radius..=y + radius {
        for u in x - radius..=x + radius {
            let other = Patch::around(&image, u, v);
            let weight = (-sharpness * mine.distance(&other)).exp();
            sum += weight * other.centre();
            total += weight;
        }
    }
    *out = sum / total;
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([width, height, radius], sharpness) = (bench.size([35usize, 9, 2], [2048, 2048, 5]), 2.0);
    let (random, pitch, side) = (Random::new(1).between(0.0, 1.0), width + 2 * radius + 2, 2 * radius + 1);
    let image = bench.floats(random, pitch * (height + 2 * radius + 2))?;
    let (n, blocks) = (width * height, [width.div_ceil(32), height.div_ceil(8), 1]);
    bench
        .race(format!("{width} × {height}, {side} × {side} patches"), Work::Flops(32 * side * side * n), n)
        .ours(nl_means::resources(&bench.arch), |out| {
            let (image, out) = (image.rows(pitch)?, out.rows_mut(width)?);
            Ok(nl_means::launch(&bench.stream, Grid::blocks(blocks), image, out, radius, sharpness)?)
        })
        .pair_twin("nl_means", blocks, nl_means::BLOCK, |out| {
            arguments![&image, out, width, height, radius, Argument::float(sharpness)]
        })?
        .run(Tolerance::absolute(2e-5), |i| {
            let corner = |k: usize| (i / width + k / side) * pitch + i % width + k % side;
            let pixel = |patch: usize, k: usize| random.double(corner(patch) + k / 3 * pitch + k % 3);
            let mine: [f64; 9] = from_fn(|k| pixel(side * side / 2, k));
            let distance = |patch| (0..9).map(|k| (pixel(patch, k) - mine[k]).powi(2)).sum::<f64>();
            let weights: Vec<f64> = (0..side * side).map(|p| (-f64::from(sharpness) * distance(p)).exp()).collect();
            weights.iter().enumerate().map(|(p, weight)| weight * pixel(p, 4)).sum::<f64>()
                / weights.iter().sum::<f64>()
        })
}
