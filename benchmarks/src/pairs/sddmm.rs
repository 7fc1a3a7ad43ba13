//! A dense product sampled at the entries of a sparse matrix. Eight lanes take an entry, and share its dot product.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const LANES: usize = 8;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Entry {
    row: u32,
    column: u32,
    value: f32,
}

#[kernel(block = 256)]
fn sddmm(entries: &[Entry], left: View2d<f32>, right: View2d<f32>, out: &[Slot<f32>]) {
    let (team, i) = (warp::tile::<LANES>(), thread::global_index().x / LANES);
    let Some(entry) = entries.get(i) else { return };
    let pairs = left.row(entry.row as usize).iter().zip(right.row(entry.column as usize));
    let dot = team.sum(pairs.skip(team.lane()).step_by(LANES).map(|(a, b)| a * b).sum::<f32>());
    if team.lane() == 0 {
        out[i].set(entry.value * dot);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [side, per_row, rank] = bench.size([13usize, 3, 21], [1 << 16, 64, 64]);
    let (n, a, b) = (side * per_row, Random::new(1), Random::new(2));
    let entry = move |i: usize| Entry {
        row: (i / per_row) as u32,
        column: Random::new(3).word(i) % side as u32,
        value: Random::new(4).float(i),
    };
    let (entries, left, right) = (bench.input(n, entry)?, bench.floats(a, side * rank)?, bench.floats(b, side * rank)?);
    let blocks = [(n * LANES).div_ceil(256), 1, 1];
    bench
        .race(format!("{} entries, rank {rank}", Count(n)), Work::Bytes(16 * n + 8 * side * rank), n)
        .ours(sddmm::resources(&bench.arch), |out| {
            Ok(sddmm::launch(&bench.stream, Grid::blocks(blocks), &entries, left.rows(rank)?, right.rows(rank)?, out)?)
        })
        .pair_twin("sddmm", blocks, sddmm::BLOCK, |out| arguments![&entries, &left, &right, out, n, rank])?
        .run(Tolerance::absolute(1e-5), |i| {
            let Entry { row, column, value } = entry(i);
            let term = |k| a.double(row as usize * rank + k) * b.double(column as usize * rank + k);
            f64::from(value) * (0..rank).map(term).sum::<f64>()
        })
}
