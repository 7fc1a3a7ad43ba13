//! An `f32` matrix product. A block computes 128×128 of the result, and a thread 8×8 of that in registers.

use crate::harness::{Argument as Arg, Bench, Outcome, Random, Tolerance, Work};
use anyhow::Result;
use warploom::prelude::*;

const TILE: usize = 128;
const DEPTH: usize = 8;

/// Sets `c` to `a·b`, all stored by rows. `a` has `k` columns, a multiple of 8, and `c` is whole tiles, `n` wide.
#[kernel(block = 256, min_blocks_per_sm = 2)]
pub fn matmul(a: &[Float4], b: &[Float4], c: &[Slot<Float4>], n: usize, k: usize) {
    // The tile of `a` is transposed, so that a thread reads four of its rows at once.
    #[shared]
    let a_tile: [[Float4; TILE / 4]; DEPTH];
    #[shared]
    let b_tile: [[Float4; TILE / 4]; DEPTH];

    let t = thread::index().x;
    let (top, left) = (block::index().y * TILE, block::index().x * TILE);
    let (row, column) = (t / 16, t % 16);
    let mut sums = [[0.0; 8]; 8];
    #[unroll(4)]
    for step in 0..k / DEPTH {
        let from_a = a[(top + t / 2) * (k / 4) + step * 2 + t % 2];
        let from_b = b[(step * DEPTH + t / 32) * (n / 4) + left / 4 + t % 32];
        #[unroll]
        for i in 0..4 {
            Slot::cast_slice::<f32>(&a_tile[t % 2 * 4 + i])[t / 2].set(from_a[i]);
        }
        b_tile[t / 32][t % 32].set(from_b);
        block::sync();
        #[unroll]
        for d in 0..DEPTH {
            let ys = [a_tile[d][row].get(), a_tile[d][row + 16].get()];
            let xs = [b_tile[d][column].get(), b_tile[d][column + 16].get()];
            #[unroll]
            for i in 0..8 {
                #[unroll]
                for j in 0..8 {
                    sums[i][j] += ys[i / 4][i % 4] * xs[j / 4][j % 4];
                }
            }
        }
        block::sync();
    }
    #[unroll]
    for (i, [s0, s1, s2, s3, s4, s5, s6, s7]) in sums.into_iter().enumerate() {
        let at = (top + i / 4 * 64 + row * 4 + i % 4) * (n / 4) + left / 4 + column;
        c[at].set(Float4::from([s0, s1, s2, s3]));
        c[at + 16].set(Float4::from([s4, s5, s6, s7]));
    }
}

/// The `i`th number of the product of `a`, with `k` columns, and `b`, with `n`.
pub(crate) fn reference([a, b]: [Random; 2], n: usize, k: usize, i: usize) -> f64 {
    (0..k).map(|d| a.double(i / n * k + d) * b.double(d * n + i % n)).sum()
}

/// Rounding errors grow with the square root of `k` in number, and again in size. TF32 would be ten times outside this.
pub(crate) fn tolerance(k: usize) -> Tolerance {
    Tolerance::absolute(1.5e-7 * k as f64)
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([m, n, k], random) = (bench.size([128, 256, 24], [6144; 3]), [Random::new(1), Random::new(2)]);
    let (a, b) = (bench.float_vectors(random[0], m * k)?, bench.float_vectors(random[1], k * n)?);
    let blocks = [n / TILE, m / TILE, 1];
    bench
        .race(format!("{m} × {n} × {k} f32"), Work::Flops(2 * m * n * k), m * n / 4)
        .ours(matmul::resources(&bench.arch), |c| {
            Ok(matmul::launch(&bench.stream, Grid::blocks(blocks), &a, &b, c, n, k)?)
        })
        .twin("matmul", &[], |twin, c| {
            let arguments = [Arg::pointer(&a), Arg::pointer(&b), Arg::pointer(c), Arg::int(n), Arg::int(k)];
            twin.launch(blocks, matmul::BLOCK, &arguments)
        })?
        .run(tolerance(k), |i| reference(random, n, k, i))
}
