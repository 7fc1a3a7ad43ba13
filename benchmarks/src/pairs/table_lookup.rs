//! Linear interpolation in a sorted table, with `partition_point`. Beyond its ends the table is constant.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[kernel(block = 256)]
fn table_lookup(keys: &[f32], values: &[f32], queries: &[f32], mut out: Output<f32>) {
    for (i, out) in out.iter_mut() {
        let query = queries[i];
        *out = match keys.partition_point(|&key| key <= query) {
            0 => values[0],
            above if above == keys.len() => values[above - 1],
            above => {
                let t = (query - keys[above - 1]) / (keys[above] - keys[above - 1]);
                values[above - 1] + t * (values[above] - values[above - 1])
            }
        };
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (n, entries) = bench.size((700usize, 37), (1 << 24, 100_000));
    let key = |k: usize| k as f32 + Random::new(1).between(0.0, 0.5).float(k);
    let (value, query) = (Random::new(2), Random::new(3).between(-2.0, entries as f32 + 2.0));
    let (keys, values) = (bench.input(entries, key)?, bench.floats(value, entries)?);
    let (queries, blocks) = (bench.floats(query, n)?, [n.div_ceil(256), 1, 1]);
    bench
        .race(format!("{} queries, {entries} entries", Count(n)), Work::Bytes(8 * (n + entries)), n)
        .ours(table_lookup::resources(&bench.arch), |out| {
            Ok(table_lookup::launch(&bench.stream, Grid::blocks(blocks), &keys, &values, &queries, out)?)
        })
        .pair_twin("table_lookup", blocks, table_lookup::BLOCK, |out| {
            arguments![&keys, &values, &queries, out, entries, n]
        })?
        .run(Tolerance::absolute(1e-6), |i| {
            // Key `k` lies between `k` and `k + 1`, so no search is needed.
            let at = query.float(i).clamp(key(0), key(entries - 1));
            let below = (at as usize - usize::from(at < key(at as usize))).min(entries - 2);
            let [at, low, high] = [at, key(below), key(below + 1)].map(f64::from);
            (value.double(below) * (high - at) + value.double(below + 1) * (at - low)) / (high - low)
        })
}
