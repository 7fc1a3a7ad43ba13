//! The cross-entropy loss of each row of logits, with label smoothing. A block takes a row, and reads it twice.

use crate::harness::{Argument, Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[kernel(block = 256)]
fn cross_entropy(logits: View2d<f32>, labels: &[u32], losses: &[Slot<f32>], smoothing: f32) {
    let sample = block::index().x;
    let row = logits.row(sample);
    let mine = || row.iter().copied().skip(thread::index().x).step_by(block::size().x);
    let greatest = block::max(mine().fold(f32::NEG_INFINITY, f32::max));
    let (mut exponentials, mut total) = (0.0, 0.0);
    for logit in mine() {
        exponentials += (logit - greatest).exp();
        total += logit;
    }
    let (exponentials, total) = (block::sum(exponentials), block::sum(total));
    if thread::index().x == 0 {
        let target = (1.0 - smoothing) * row[labels[sample] as usize] + smoothing * total / row.len() as f32;
        losses[sample].set(greatest + exponentials.ln() - target);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([samples, classes], smoothing) = (bench.size([3usize, 601], [1 << 15, 5000]), 0.1);
    let (random, label) = (Random::new(1).between(-8.0, 8.0), move |i| Random::new(2).word(i) % classes as u32);
    let (logits, labels) = (bench.floats(random, samples * classes)?, bench.input(samples, label)?);
    let blocks = [samples, 1, 1];
    bench
        .race(format!("{} × {classes} f32", Count(samples)), Work::Bytes(4 * samples * classes), samples)
        .ours(cross_entropy::resources(&bench.arch), |out| {
            let grid = Grid::blocks(blocks);
            Ok(cross_entropy::launch(&bench.stream, grid, logits.rows(classes)?, &labels, out, smoothing)?)
        })
        .pair_twin("cross_entropy", blocks, cross_entropy::BLOCK, |out| {
            arguments![&logits, &labels, out, classes, Argument::float(smoothing)]
        })?
        .run(Tolerance::absolute(2e-5), |i| {
            let (logit, smoothing) = (|class| random.double(i * classes + class), f64::from(smoothing));
            let normaliser = (0..classes).map(|class| logit(class).exp()).sum::<f64>().ln();
            let uniform = (0..classes).map(|class| normaliser - logit(class)).sum::<f64>() / classes as f64;
            (1.0 - smoothing) * (normaliser - logit(label(i) as usize)) + smoothing * uniform
        })
}
