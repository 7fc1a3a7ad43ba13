//! The Thomas algorithm in `f64`, one system for each thread, with its sweep in a local array and `u32` sizes.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const MOST_ROWS: usize = 64;

/// Each buffer holds the first row of every system, then the second, and so on.
#[kernel(block = 128)]
fn tridiagonal(
    lower: &[f64],
    diagonal: &[f64],
    upper: &[f64],
    right: &[f64],
    x: &[Slot<f64>],
    systems: u32,
    rows: u32,
) {
    let system = thread::global_index().x as u32;
    if system >= systems {
        return;
    }
    let at = |row: u32| (row * systems + system) as usize;
    let mut swept = [(0.0, 0.0); MOST_ROWS];
    let (mut c, mut d) = (0.0, 0.0);
    for row in 0..rows {
        let i = at(row);
        let scale = 1.0 / (diagonal[i] - lower[i] * c);
        c = upper[i] * scale;
        d = (right[i] - lower[i] * d) * scale;
        swept[row as usize] = (c, d);
    }
    let mut unknown = 0.0;
    for row in (0..rows).rev() {
        let (c, d) = swept[row as usize];
        unknown = d - c * unknown;
        x[at(row)].set(unknown);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [systems, rows] = bench.size([133, 7], [3 << 17, MOST_ROWS]);
    let random = [Random::new(1), Random::new(2).between(4.0, 5.0), Random::new(3), Random::new(4)];
    let (n, blocks) = (systems * rows, [systems.div_ceil(128), 1, 1]);
    let [lower, diagonal, upper, right] = random.map(|random| bench.input(n, move |i| random.double(i)));
    let (lower, diagonal, upper, right) = (lower?, diagonal?, upper?, right?);
    bench
        .race(format!("{} systems of {rows} f64", Count(systems)), Work::Bytes(40 * n), n)
        .ours(tridiagonal::resources(&bench.arch), |x| {
            let (grid, systems, rows) = (Grid::blocks(blocks), systems as u32, rows as u32);
            Ok(tridiagonal::launch(&bench.stream, grid, &lower, &diagonal, &upper, &right, x, systems, rows)?)
        })
        .pair_twin("tridiagonal", blocks, tridiagonal::BLOCK, |x| {
            arguments![&lower, &diagonal, &upper, &right, x, systems, rows]
        })?
        .run(Tolerance::absolute(1e-13), |i| {
            // Gauss-Seidel, in which each sweep leaves at most a third of the error.
            let row = |row| random.map(|random| random.double(row * systems + i % systems));
            let (equations, mut x) = ((0..rows).map(row).collect::<Vec<_>>(), vec![0.0; rows + 2]);
            for _ in 0..32 {
                for (k, [a, b, c, d]) in equations.iter().enumerate() {
                    x[k + 1] = (d - a * x[k] - c * x[k + 2]) / b;
                }
            }
            x[i / systems + 1]
        })
}
