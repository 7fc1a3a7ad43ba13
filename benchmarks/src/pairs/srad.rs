//! The diffusion coefficient of speckle-reducing anisotropic diffusion, from each pixel's four neighbours.

use crate::harness::{Argument, Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[kernel(block = [32, 8])]
fn srad(image: View2d<f32>, mut coefficients: Output2d<f32>, speckle: f32) {
    let [x, y] = coefficients.index();
    let Some(coefficient) = coefficients.get_mut() else { return };
    let centre = image[[x, y]];
    let (left, right) = (x.saturating_sub(1), (x + 1).min(image.width() - 1));
    let (up, down) = (y.saturating_sub(1), (y + 1).min(image.height() - 1));
    let slopes = [[x, up], [x, down], [left, y], [right, y]].map(|at| image[at] - centre);
    let gradient = slopes.iter().map(|slope| slope * slope).sum::<f32>() / (centre * centre);
    let laplacian = slopes.iter().sum::<f32>() / centre;
    let variation = (0.5 * gradient - laplacian.powi(2) / 16.0) / (1.0 + 0.25 * laplacian).powi(2);
    let excess = (variation - speckle) / (speckle * (1.0 + speckle));
    *coefficient = (1.0 + excess).recip().clamp(0.0, 1.0);
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([width, height], speckle) = (bench.size([37usize, 19], [8192, 8192]), 0.05);
    let (random, n) = (Random::new(1).between(1.0, 2.7), width * height);
    let (image, blocks) = (bench.floats(random, n)?, [width.div_ceil(32), height.div_ceil(8), 1]);
    bench
        .race(format!("{width} × {height} f32"), Work::Bytes(8 * n), n)
        .ours(srad::resources(&bench.arch), |out| {
            Ok(srad::launch(&bench.stream, Grid::blocks(blocks), image.rows(width)?, out.rows_mut(width)?, speckle)?)
        })
        .pair_twin("srad", blocks, srad::BLOCK, |out| arguments![&image, out, width, height, Argument::float(speckle)])?
        .run(Tolerance::absolute(1e-5), |i| {
            let (x, y, speckle) = (i % width, i / width, f64::from(speckle));
            let steps = [usize::from(x > 0), width * usize::from(y > 0)].map(|step| i - step);
            let around = [steps[0], steps[1], i + usize::from(x + 1 < width), i + width * usize::from(y + 1 < height)];
            let (centre, around) = (random.double(i), around.map(|at| random.double(at)));
            let mean = around.iter().sum::<f64>() / 4.0;
            let squares = around.iter().map(|value| (value - centre).powi(2)).sum::<f64>();
            let variation = (squares / 2.0 - (mean - centre).powi(2)) / mean.powi(2);
            (speckle * (1.0 + speckle) / (speckle * speckle + variation)).min(1.0)
        })
}
