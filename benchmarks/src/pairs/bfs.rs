//! One level of a breadth-first search: each vertex of the frontier marks its unvisited neighbours.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const UNSEEN: u32 = u32::MAX;

#[kernel(block = 256)]
fn bfs(frontier: &[u32], starts: &[u32], edges: &[u32], levels: &[Slot<u32>], level: u32) {
    let Some(&vertex) = frontier.get(thread::global_index().x) else { return };
    let (first, end) = (starts[vertex as usize] as usize, starts[vertex as usize + 1] as usize);
    for &next in &edges[first..end] {
        let seen = levels[next as usize].atomic();
        if seen.load() == UNSEEN {
            seen.store(level);
        }
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (n, level) = (bench.size(600, 1 << 22), 3);
    let start = |v: usize| 16 * v as u32 + Random::new(1).word(v) % 16;
    let edge = move |e: usize| ((e / 16 + Random::new(2).word(e) as usize % 4096) % n) as u32;
    let vertex = |i: usize| 2 * i as u32 + Random::new(3).word(i) % 2;
    let before = |v: usize| if Random::new(4).word(v).is_multiple_of(2) { UNSEEN } else { 1 };
    let (starts, edges) = (bench.input(n + 1, start)?, bench.input(16 * n + 16, edge)?);
    let (frontier, levels, blocks) =
        (bench.input(n / 2, vertex)?, bench.input(n, before)?, [(n / 2).div_ceil(256), 1, 1]);
    let mut reached = vec![false; n];
    for v in (0..n / 2).map(|i| vertex(i) as usize) {
        (start(v)..start(v + 1)).for_each(|e| reached[edge(e as usize) as usize] = true);
    }
    bench
        .race(format!("{} vertices of about 16 edges", Count(n)), Work::Bytes(44 * n), n)
        .updating(&levels)
        .ours(bfs::resources(&bench.arch), |levels| {
            Ok(bfs::launch(&bench.stream, Grid::blocks(blocks), &frontier, &starts, &edges, levels, level)?)
        })
        .pair_twin("bfs", blocks, bfs::BLOCK, |levels| {
            arguments![&frontier, &starts, &edges, levels, level as usize, n / 2]
        })?
        .run(Tolerance::EXACT, |v| if before(v) == UNSEEN && reached[v] { level } else { before(v) }.into())
}
