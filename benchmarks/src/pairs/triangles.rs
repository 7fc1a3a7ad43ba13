//! Counts each triangle of a graph at its lowest vertex. A thread merges the sorted neighbours of one edge's ends.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::cmp::Ordering;
use warploom::prelude::*;

/// A vertex lists only its higher neighbours.
struct Graph<'a> {
    starts: &'a [u32],
    targets: &'a [u32],
}

impl Graph<'_> {
    fn neighbours(&self, vertex: u32) -> &[u32] {
        let vertex = vertex as usize;
        &self.targets[self.starts[vertex] as usize..self.starts[vertex + 1] as usize]
    }
}

fn in_common(a: &[u32], b: &[u32]) -> u32 {
    let (mut i, mut j, mut count) = (0, 0, 0);
    while i < a.len() && j < b.len() {
        match a[i].cmp(&b[j]) {
            Ordering::Less => i += 1,
            Ordering::Greater => j += 1,
            Ordering::Equal => (i, j, count) = (i + 1, j + 1, count + 1),
        }
    }
    count
}

#[kernel(block = 256)]
fn triangles(starts: &[u32], sources: &[u32], targets: &[u32], counts: &[Slot<u32>]) {
    let (graph, edge) = (Graph { starts, targets }, thread::global_index().x);
    let Some(&source) = sources.get(edge) else { return };
    let found = in_common(graph.neighbours(source), graph.neighbours(targets[edge]));
    if found > 0 {
        counts[source as usize].atomic().fetch_add(found);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    // No edge reaches more than 93 vertices ahead, so the last 96 have none of their own.
    let n = bench.size(137usize, 1 << 21);
    let start = move |v: usize| match v.min(n - 96) {
        0 => 0,
        v => 16 * v + Random::new(1).word(v) as usize % 16,
    };
    let source = move |e: usize| if e < start(e / 16) { e / 16 - 1 } else { e / 16 };
    let target = move |e: usize| source(e) + 1 + 3 * (e - start(source(e))) + Random::new(2).word(e) as usize % 3;
    let (edges, zeros) = (start(n), bench.stream.zeros(n)?);
    let (starts, blocks) = (bench.input(n + 1, move |v| start(v) as u32)?, [edges.div_ceil(256), 1, 1]);
    let sources = bench.input(edges, move |e| source(e) as u32)?;
    let targets = bench.input(edges, move |e| target(e) as u32)?;
    bench
        .race(format!("{} vertices of about 16 edges", Count(n)), Work::Bytes(8 * edges + 12 * n), n)
        .updating(&zeros)
        .ours(triangles::resources(&bench.arch), |out| {
            Ok(triangles::launch(&bench.stream, Grid::blocks(blocks), &starts, &sources, &targets, out)?)
        })
        .pair_twin("triangles", blocks, triangles::BLOCK, |out| arguments![&starts, &sources, &targets, out, edges])?
        .run(Tolerance::EXACT, |v| {
            let neighbours = |v: usize| (start(v)..start(v + 1)).map(target);
            let near: Vec<usize> = neighbours(v).collect();
            near.iter().flat_map(|&next| neighbours(next)).filter(|third| near.contains(third)).count() as f64
        })
}
