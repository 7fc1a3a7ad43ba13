//! Quantises groups of 128 floats to bytes with one scale each. A warp takes a group.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::{WARP_SIZE, prelude::*};

const WARPS: usize = 8;
const GROUP: usize = 4 * WARP_SIZE;
/// A group's bytes in fours, and then the bits of its scale.
const WORDS: usize = WARP_SIZE + 1;

#[kernel(block = WARPS * WARP_SIZE)]
fn quantise(values: &[f32], out: View2d<Slot<u32>>) {
    let (group, lane) = (block::index().x * WARPS + warp::index(), warp::lane());
    let Some(values) = values.chunks_exact(GROUP).nth(group) else { return };
    let mine = cast_slice::<Float4>(values)[lane].to_array();
    let largest = warp::max(mine.iter().map(|value| value.abs()).fold(0.0, f32::max));
    let inverse = if largest > 0.0 { 127.0 / largest } else { 0.0 };
    let bytes = mine.map(|value| ((value * inverse).round_ties_even() as i8).cast_unsigned());
    out[[lane, group]].set(u32::from_le_bytes(bytes));
    if lane == 0 {
        out[[WARP_SIZE, group]].set((largest / 127.0).to_bits());
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (groups, random) = (bench.size(19usize, 3 << 19), Random::new(1).between(-3.0, 3.0));
    let (values, blocks) = (bench.floats(random, groups * GROUP)?, [groups.div_ceil(WARPS), 1, 1]);
    bench
        .race(format!("{} f32", Count(values.len())), Work::Bytes(4 * (GROUP + WORDS) * groups), groups * WORDS)
        .ours(quantise::resources(&bench.arch), |out| {
            Ok(quantise::launch(&bench.stream, Grid::blocks(blocks), &values, out.rows_mut(WORDS)?)?)
        })
        .pair_twin("quantise", blocks, quantise::BLOCK, |out| arguments![&values, out, groups])?
        // The format is defined by `f32` operations, of which none can fuse.
        .run(Tolerance::EXACT, |i| {
            let (value, word) = (|k| random.float(i / WORDS * GROUP + k), i % WORDS);
            let largest = (0..GROUP).map(|k| value(k).abs()).fold(0.0, f32::max);
            if word == WARP_SIZE {
                return (largest / 127.0).to_bits().into();
            }
            let level = |k| f64::from(value(4 * word + k) * (127.0 / largest)).round_ties_even().rem_euclid(256.0);
            (0..4).rev().fold(0.0, |packed, k| 256.0 * packed + level(k))
        })
}
