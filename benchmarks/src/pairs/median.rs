//! A 3×3 median of bytes, by five passes of selection over a small array.

use crate::harness::{Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[kernel(block = [32, 8])]
fn median(image: View2d<u8>, mut out: Output2d<u8>) {
    let [x, y] = out.index();
    let Some(out) = out.get_mut() else { return };
    let mut window: [u8; 9] = std::array::from_fn(|k| {
        let x = (x + k % 3).saturating_sub(1).min(image.width() - 1);
        let y = (y + k / 3).saturating_sub(1).min(image.height() - 1);
        image[[x, y]]
    });
    for i in 0..5 {
        for j in i + 1..9 {
            if window[j] < window[i] {
                window.swap(i, j);
            }
        }
    }
    *out = window[4];
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (n, pixel) = (bench.size(35usize, 8192), |i| Random::new(1).word(i) as u8);
    let (image, blocks) = (bench.input(n * n, pixel)?, [n.div_ceil(32), n.div_ceil(8), 1]);
    bench
        .race(format!("{n} × {n} u8"), Work::Bytes(2 * n * n), n * n)
        .ours(median::resources(&bench.arch), |out| {
            Ok(median::launch(&bench.stream, Grid::blocks(blocks), image.rows(n)?, out.rows_mut(n)?)?)
        })
        .pair_twin("median", blocks, median::BLOCK, |out| arguments![&image, out, n, n])?
        .run(Tolerance::EXACT, |i| {
            let clamp = |at: usize| at.clamp(1, n) - 1;
            let mut window: [u8; 9] = std::array::from_fn(|k| pixel(clamp(i / n + k / 3) * n + clamp(i % n + k % 3)));
            window.sort_unstable();
            window[4].into()
        })
}
