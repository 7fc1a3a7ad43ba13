//! The textbook matrix product: one thread for each element, and no tiles.

use crate::harness::{Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[kernel(block = [16, 16])]
fn naive_matmul(a: View2d<f32>, b: View2d<f32>, mut c: Output2d<f32>) {
    let [x, y] = c.index();
    let Some(c) = c.get_mut() else { return };
    let mut sum = 0.0;
    for k in 0..a.width() {
        sum += a[[k, y]] * b[[x, k]];
    }
    *c = sum;
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([rows, columns, depth], [left, right]) =
        (bench.size([19usize, 35, 13], [2048, 2048, 1024]), [1, 2].map(Random::new));
    let (a, b) = (bench.floats(left, rows * depth)?, bench.floats(right, depth * columns)?);
    let blocks = [columns.div_ceil(16), rows.div_ceil(16), 1];
    bench
        .race(format!("{rows} × {columns} × {depth} f32"), Work::Flops(2 * rows * columns * depth), rows * columns)
        .ours(naive_matmul::resources(&bench.arch), |c| {
            let (a, b) = (a.rows(depth)?, b.rows(columns)?);
            Ok(naive_matmul::launch(&bench.stream, Grid::blocks(blocks), a, b, c.rows_mut(columns)?)?)
        })
        .pair_twin("naive_matmul", blocks, naive_matmul::BLOCK, |c| arguments![&a, &b, c, rows, columns, depth])?
        .run(Tolerance::absolute(2e-7 * depth as f64), |i| {
            (0..depth).map(|k| left.double(i / columns * depth + k) * right.double(k * columns + i % columns)).sum()
        })
}
