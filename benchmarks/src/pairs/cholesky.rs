//! Each thread solves a symmetric 6×6 system in `f64`, or gives zeros if it is not positive definite.
//!
//! The inputs have a column per system, and a matrix is its lower triangle.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::array::from_fn;
use warploom::prelude::*;

const N: usize = 6;
const TRIANGLE: usize = N * (N + 1) / 2;

/// The lower triangular L of A = L Lᵀ.
struct Factor([[f64; N]; N]);

impl Factor {
    fn of(entry: impl Fn(usize, usize) -> f64) -> Option<Self> {
        let mut l = [[0.0; N]; N];
        for i in 0..N {
            for j in 0..=i {
                let rest = entry(i, j) - (0..j).map(|k| l[i][k] * l[j][k]).sum::<f64>();
                l[i][j] = if i == j { (rest > 0.0).then(|| rest.sqrt())? } else { rest / l[j][j] };
            }
        }
        Some(Self(l))
    }

    fn solve(&self, mut x: [f64; N]) -> [f64; N] {
        let Self(l) = self;
        for i in 0..N {
            x[i] = (x[i] - (0..i).map(|k| l[i][k] * x[k]).sum::<f64>()) / l[i][i];
        }
        for i in (0..N).rev() {
            x[i] = (x[i] - (i + 1..N).map(|k| l[k][i] * x[k]).sum::<f64>()) / l[i][i];
        }
        x
    }
}

#[kernel(block = 128)]
fn cholesky(matrices: View2d<f64>, sides: View2d<f64>, mut solutions: Output<f64, N>) {
    let system = thread::global_index().x;
    if system >= matrices.width() {
        return;
    }
    let factor = Factor::of(|i, j| matrices[[system, i * (i + 1) / 2 + j]]);
    let solution = factor.map_or([0.0; N], |factor| factor.solve(from_fn(|i| sides[[system, i]])));
    solutions.chunk_mut().copy_from_slice(&solution);
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(150usize, 1 << 22);
    // The diagonal dominates, so a matrix is positive definite unless one of the rare negative entries is on it.
    let entry = move |at: usize| match at / n {
        0 | 2 | 5 | 9 | 14 | 20 if Random::new(1).word(at).is_multiple_of(256) => -1.0,
        0 | 2 | 5 | 9 | 14 | 20 => Random::new(2).between(6.0, 8.0).double(at),
        _ => Random::new(2).double(at),
    };
    let side = |at: usize| Random::new(3).double(at);
    let (matrices, sides) = (bench.input(TRIANGLE * n, entry)?, bench.input(N * n, side)?);
    let blocks = [n.div_ceil(128), 1, 1];
    bench
        .race(format!("{} systems of {N} × {N} f64", Count(n)), Work::Bytes(8 * (TRIANGLE + 2 * N) * n), N * n)
        .ours(cholesky::resources(&bench.arch), |out| {
            Ok(cholesky::launch(&bench.stream, Grid::blocks(blocks), matrices.rows(n)?, sides.rows(n)?, out)?)
        })
        .pair_twin("cholesky", blocks, cholesky::BLOCK, |out| arguments![&matrices, &sides, out, n])?
        .run(Tolerance::absolute(1e-14), |number| {
            // Gauss-Jordan elimination, with the right-hand side as the last column.
            let (system, unknown) = (number / N, number % N);
            let lower = |i: usize, j: usize| entry((i * (i + 1) / 2 + j) * n + system);
            let mut rows: [[f64; N + 1]; N] =
                from_fn(|i| from_fn(|j| if j == N { side(i * n + system) } else { lower(i.max(j), i.min(j)) }));
            for k in 0..N {
                if rows[k][k] <= 0.0 {
                    return 0.0;
                }
                let pivot = rows[k].map(|value| value / rows[k][k]);
                rows = from_fn(|i| if i == k { pivot } else { from_fn(|j| rows[i][j] - rows[i][k] * pivot[j]) });
            }
            rows[unknown][N]
        })
}
