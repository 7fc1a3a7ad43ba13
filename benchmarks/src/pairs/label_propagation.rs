//! A round of community detection: each vertex takes its neighbours' commonest label, counted with `max_by_key`.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::cmp::Reverse;
use warploom::prelude::*;

/// The least label wins a tie, and a vertex with no neighbours keeps its own.
#[kernel(block = 256)]
fn label_propagation(starts: &[u32], neighbours: &[u32], labels: &[u32], mut next: Output<u32>) {
    for (vertex, next) in next.iter_mut() {
        let around = &neighbours[starts[vertex] as usize..starts[vertex + 1] as usize];
        let votes = || around.iter().map(|&neighbour| labels[neighbour as usize]);
        let commonest = votes().max_by_key(|&label| (votes().filter(|&vote| vote == label).count(), Reverse(label)));
        *next = commonest.unwrap_or(labels[vertex]);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(271usize, 1 << 21);
    // Degrees run from 0 to 16, and neighbours have nearby numbers.
    let start = |vertex: usize| 8 * vertex as u32 + Random::new(1).word(vertex) % 9;
    let neighbour = move |edge: usize| ((edge / 8 + Random::new(2).word(edge) as usize % 1024) % n) as u32;
    let label = |vertex: usize| vertex as u32 / 512 * 4 + Random::new(3).word(vertex) % 4;
    let (edges, blocks) = (start(n) as usize, [n.div_ceil(256), 1, 1]);
    let (starts, neighbours, labels) =
        (bench.input(n + 1, start)?, bench.input(edges, neighbour)?, bench.input(n, label)?);
    bench
        .race(format!("{} vertices", Count(n)), Work::Bytes(12 * n + 4 * edges), n)
        .ours(label_propagation::resources(&bench.arch), |out| {
            Ok(label_propagation::launch(&bench.stream, Grid::blocks(blocks), &starts, &neighbours, &labels, out)?)
        })
        .pair_twin("label_propagation", blocks, label_propagation::BLOCK, |out| {
            arguments![&starts, &neighbours, &labels, out, n]
        })?
        .run(Tolerance::EXACT, |vertex| {
            let mut votes: Vec<u32> =
                (start(vertex)..start(vertex + 1)).map(|edge| label(neighbour(edge as usize) as usize)).collect();
            votes.sort_unstable();
            votes.chunk_by(u32::eq).min_by_key(|run| Reverse(run.len())).map_or(label(vertex), |run| run[0]).into()
        })
}
