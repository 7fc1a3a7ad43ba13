//! The cheapest path down a grid, several rows per launch. Blocks overlap by that many columns on each side.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const THREADS: usize = 256;

#[kernel(block = THREADS)]
fn pathfinder(start: &[i32], walls: View2d<i32>, out: &[Slot<i32>]) {
    #[shared]
    let costs: [[i32; THREADS]; 2];

    let (t, rows) = (thread::index().x, walls.height());
    let column = (block::index().x * (THREADS - 2 * rows) + t).checked_sub(rows).filter(|&x| x < walls.width());
    let mut cost = column.map_or(i32::MAX, |x| start[x]);
    for row in 0..rows {
        let costs = &costs[row % 2];
        costs[t].set(cost);
        block::sync();
        if let Some(x) = column {
            let (left, right) = (costs[t.saturating_sub(1)].get(), costs[(t + 1).min(THREADS - 1)].get());
            cost = cost.min(left).min(right) + walls[[x, row]];
        }
    }
    if let Some(x) = column
        && (rows..THREADS - rows).contains(&t)
    {
        out[x].set(cost);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (width, rows) = bench.size((500usize, 3), (1 << 22, 20));
    let [first, wall] = [1, 2].map(|seed| move |i| (Random::new(seed).word(i) % 10) as i32);
    let (start, walls) = (bench.input(width, first)?, bench.input(width * rows, wall)?);
    let blocks = [width.div_ceil(THREADS - 2 * rows), 1, 1];
    bench
        .race(format!("{rows} × {} i32", Count(width)), Work::Bytes(4 * (rows + 2) * width), width)
        .ours(pathfinder::resources(&bench.arch), |out| {
            Ok(pathfinder::launch(&bench.stream, Grid::blocks(blocks), &start, walls.rows(width)?, out)?)
        })
        .pair_twin("pathfinder", blocks, pathfinder::BLOCK, |out| arguments![&start, &walls, out, width, rows])?
        .run(Tolerance::EXACT, |x| {
            // No path to `x` leaves these columns.
            let (left, right) = (x.saturating_sub(rows), width.min(x + rows + 1));
            let mut costs: Vec<i32> = (left..right).map(first).collect();
            for row in 0..rows {
                let above =
                    |k: usize| costs[k.saturating_sub(1)].min(costs[k]).min(costs[(k + 1).min(costs.len() - 1)]);
                costs = (0..costs.len()).map(|k| above(k) + wall(row * width + left + k)).collect();
            }
            costs[x - left].into()
        })
}
