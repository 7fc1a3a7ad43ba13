//! A sparse matrix in compressed rows, times a vector. Eight threads share a row.

use crate::harness::{Argument as Arg, Bench, Count, Outcome, Random, Tolerance, Work};
use crate::unchecked::unchecked_spmv;
use anyhow::Result;
use warploom::prelude::*;

pub(crate) const LANES: usize = 8;

/// Sets `y` to the product. Row `r` has the entries `starts[r]..starts[r + 1]` of `columns` and `values`.
#[kernel(block = 256)]
pub fn spmv(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &[Slot<f32>]) {
    let (row, lane) = (thread::global_index().x / LANES, thread::global_index().x % LANES);
    let mut sum = 0.0;
    if row < y.len() {
        for j in (starts[row] as usize + lane..starts[row + 1] as usize).step_by(LANES) {
            sum += values[j] * x[columns[j] as usize];
        }
    }
    #[unroll]
    for mask in [4, 2, 1] {
        sum += warp::shuffle_xor(sum, mask);
    }
    if row < y.len() && lane == 0 {
        y[row].set(sum);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (rows, random_values, random_x) = (bench.size(150, 1 << 22), Random::new(1), Random::new(2));
    // Rows have 1 to 63 entries, scattered over a band of 4,096 columns.
    let start = |row: usize| 32 * row as u32 + Random::new(3).word(row) % 32;
    let column = move |j: usize| ((j / 32 + Random::new(4).word(j) as usize % 4096) % rows) as u32;
    let entries = start(rows) as usize;
    let (starts, columns) = (bench.input(rows + 1, start)?, bench.input(entries, column)?);
    let (values, x) = (bench.floats(random_values, entries)?, bench.floats(random_x, rows)?);
    let (stream, blocks) = (&bench.stream, [(rows * LANES).div_ceil(256), 1, 1]);
    bench
        .race(format!("{} rows of about 32", Count(rows)), Work::Bytes(8 * entries + 12 * rows), rows)
        .ours(spmv::resources(&bench.arch), |y| {
            Ok(spmv::launch(stream, Grid::blocks(blocks), &starts, &columns, &values, &x, y)?)
        })
        .twin("spmv", &[], |twin, y| {
            let (starts, columns, values) = (Arg::pointer(&starts), Arg::pointer(&columns), Arg::pointer(&values));
            twin.launch(
                blocks,
                spmv::BLOCK,
                &[starts, columns, values, Arg::pointer(&x), Arg::pointer(y), Arg::int(rows)],
            )
        })?
        .unchecked(unchecked_spmv::resources(&bench.arch), |y| {
            // SAFETY: the checked kernel has run with the same arguments.
            Ok(unsafe { unchecked_spmv::launch(stream, Grid::blocks(blocks), &starts, &columns, &values, &x, y) }?)
        })
        .run(Tolerance::absolute(5e-6), |row| {
            let entries = start(row) as usize..start(row + 1) as usize;
            entries.map(|j| random_values.double(j) * random_x.double(column(j) as usize)).sum()
        })
}
