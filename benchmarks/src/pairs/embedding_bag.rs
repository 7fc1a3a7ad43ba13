//! Pools the rows of an embedding table that each bag lists. An enum says how.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::array::from_fn;
use warploom::prelude::*;

#[derive(Clone, Copy)]
enum Pooling {
    Sum,
    Mean,
    Max,
}

#[kernel(block = [32, 8])]
fn embedding_bag(table: View2d<Float4>, offsets: &[u32], ids: &[u32], mut out: Output2d<Float4>, pooling: Pooling) {
    let [feature, bag] = out.index();
    let Some(out) = out.get_mut() else { return };
    let ids = &ids[offsets[bag] as usize..offsets[bag + 1] as usize];
    let rows = ids.iter().map(|&id| table[[feature, id as usize]]);
    let pooled = match pooling {
        Pooling::Sum => rows.reduce(|a, b| a + b),
        Pooling::Mean => rows.reduce(|a, b| a + b).map(|sum| sum / ids.len() as f32),
        Pooling::Max => rows.reduce(|a, b| Float4::new(from_fn(|k| a[k].max(b[k])))),
    };
    *out = pooled.unwrap_or_default();
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    if bench.is_rehearsal() {
        race(bench, Pooling::Sum)?;
        race(bench, Pooling::Max)?;
    }
    race(bench, Pooling::Mean)
}

fn race(bench: &Bench, pooling: Pooling) -> Result<Outcome> {
    let [bags, entries, width] = bench.size([11usize, 50, 5], [1 << 17, 1 << 20, 32]);
    let offset = |bag: usize| 16 * bag as u32 + Random::new(1).word(bag) % 17;
    let (id, random) = (move |k| Random::new(2).word(k) % entries as u32, Random::new(3));
    let (offsets, ids) = (bench.input(bags + 1, offset)?, bench.input(16 * bags + 16, id)?);
    let (table, blocks) =
        (bench.float_vectors(random, 4 * width * entries)?, [width.div_ceil(32), bags.div_ceil(8), 1]);
    let work = Work::Bytes(16 * width * (bags + entries.min(16 * bags)));
    bench
        .race(format!("{} bags of about 16 × {} f32", Count(bags), 4 * width), work, bags * width)
        .ours(embedding_bag::resources(&bench.arch), |out| {
            let (table, out) = (table.rows(width)?, out.rows_mut(width)?);
            Ok(embedding_bag::launch(&bench.stream, Grid::blocks(blocks), table, &offsets, &ids, out, pooling)?)
        })
        .pair_twin("embedding_bag", blocks, embedding_bag::BLOCK, |out| {
            arguments![&table, &offsets, &ids, out, width, bags, pooling as usize]
        })?
        .run(Tolerance::absolute(5e-6), |i| {
            let (bag, feature) = (i / (4 * width), i % (4 * width));
            let value = |k: u32| random.double(id(k as usize) as usize * 4 * width + feature);
            let values: Vec<f64> = (offset(bag)..offset(bag + 1)).map(value).collect();
            match pooling {
                _ if values.is_empty() => 0.0,
                Pooling::Sum => values.iter().sum(),
                Pooling::Mean => values.iter().sum::<f64>() / values.len() as f64,
                Pooling::Max => values.into_iter().fold(f64::MIN, f64::max),
            }
        })
}
