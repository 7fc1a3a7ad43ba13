//! A product of `i8` matrices in shared tiles, with `i32` sums. The twin uses `__dp4a`, as anyone would.

use crate::harness::{Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

type Quad = Vector<i8, 4>;

fn dot(a: Quad, b: Quad) -> i32 {
    a.iter().zip(b.iter()).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
}

/// `b` is transposed. Every size is a multiple of 16.
#[kernel(block = [16, 16])]
fn int8_matmul(a: View2d<Quad>, b: View2d<Quad>, out: View2d<Slot<i32>>) {
    #[shared]
    let a_tile: [[Quad; 16]; 16];
    #[shared]
    let b_tile: [[Quad; 17]; 16];

    let (t, at) = (thread::index(), thread::global_index());
    let mut sum = 0;
    for k in (0..a.width()).step_by(16) {
        a_tile[t.y][t.x].set(a[[k + t.x, at.y]]);
        b_tile[t.y][t.x].set(b[[k + t.x, block::index().x * 16 + t.y]]);
        block::sync();
        sum += (0..16).map(|j| dot(a_tile[t.y][j].get(), b_tile[t.x][j].get())).sum::<i32>();
        block::sync();
    }
    out[[at.x, at.y]].set(sum);
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (n, quads) = bench.size((32, 48), (2048, 1024));
    let [left, right] = [1, 2].map(|seed| move |i| Random::new(seed).word(i) as i8);
    let [a, b] =
        [left, right].map(|at| bench.input(n * quads, move |i| Quad::new(std::array::from_fn(|k| at(4 * i + k)))));
    let (a, b, depth, blocks) = (a?, b?, 4 * quads, [n / 16, n / 16, 1]);
    bench
        .race(format!("{n} × {n} × {depth} i8"), Work::Bytes(2 * n * depth + 4 * n * n), n * n)
        .ours(int8_matmul::resources(&bench.arch), |out| {
            let (a, b) = (a.rows(quads)?, b.rows(quads)?);
            Ok(int8_matmul::launch(&bench.stream, Grid::blocks(blocks), a, b, out.rows_mut(n)?)?)
        })
        .pair_twin("int8_matmul", blocks, int8_matmul::BLOCK, |out| arguments![&a, &b, out, n, quads])?
        .run(Tolerance::EXACT, |i| {
            (0..depth).map(|d| f64::from(left(i / n * depth + d)) * f64::from(right(i % n * depth + d))).sum()
        })
}
