//! The nearest centre of each point, with `chunks_exact` and `min_by`. Points are stored by feature.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[kernel(block = 256)]
fn kmeans(features: &[f32], centres: &[f32], mut labels: Output<u32>, dimensions: usize) {
    let (i, n) = (labels.index(), labels.len());
    let Some(label) = labels.get_mut() else { return };
    let distance =
        |centre: &[f32]| -> f32 { centre.iter().enumerate().map(|(d, c)| (features[d * n + i] - c).powi(2)).sum() };
    let nearest = centres.chunks_exact(dimensions).map(distance).enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
    *label = nearest.map_or(0, |(k, _)| k as u32);
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([n, clusters, dimensions], random) = (bench.size([300, 5, 7], [1 << 21, 32, 16]), [1, 2].map(Random::new));
    let [random_features, random_centres] = random.map(|random| random.between(0.0, 1.0));
    let features = bench.floats(random_features, n * dimensions)?;
    let (centres, blocks) = (bench.floats(random_centres, clusters * dimensions)?, [n.div_ceil(256), 1, 1]);
    bench
        .race(format!("{} × {dimensions}, {clusters} centres", Count(n)), Work::Flops(3 * clusters * features.len()), n)
        // Rounding decides between two centres that are almost equally near.
        .outliers(1e-4)
        .ours(kmeans::resources(&bench.arch), |out| {
            Ok(kmeans::launch(&bench.stream, Grid::blocks(blocks), &features, &centres, out, dimensions)?)
        })
        .pair_twin("kmeans", blocks, kmeans::BLOCK, |out| {
            arguments![&features, &centres, out, n, clusters, dimensions]
        })?
        .run(Tolerance::EXACT, |i| {
            let apart = |k, d| random_features.double(d * n + i) - random_centres.double(k * dimensions + d);
            let distance = |k| (0..dimensions).map(|d| apart(k, d).powi(2)).sum::<f64>();
            (0..clusters).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or(0) as f64
        })
}
