//! Rotary position embedding of `bf16` heads, with `step_by` and `split_at`. A block takes one token.

use crate::harness::{Argument, Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::{bf16, prelude::*};

const HEAD: usize = 128;
const HALF: usize = HEAD / 2;

#[kernel(block = [HALF, 4])]
fn rope(queries: View2d<bf16>, positions: &[u32], out: View2d<Slot<bf16>>, base: f32) {
    let (token, pair) = (block::index().x, thread::index().x);
    let frequency = base.powf(-(pair as f32) / HALF as f32);
    let (sin, cos) = (positions[token] as f32 * frequency).sin_cos();
    let heads = queries.row(token).chunks_exact(HEAD).zip(out.row(token).chunks_exact(HEAD));
    for (head, rotated) in heads.skip(thread::index().y).step_by(block::size().y) {
        let (real, imaginary) = head.split_at(HALF);
        let (a, b) = (real[pair].to_f32(), imaginary[pair].to_f32());
        rotated[pair].set(bf16::from_f32(a * cos - b * sin));
        rotated[HALF + pair].set(bf16::from_f32(a * sin + b * cos));
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([tokens, heads], base) = (bench.size([3, 7], [3 << 14, 32]), 10_000.0);
    let (query, position) = (|i| bf16::from_f32(Random::new(1).float(i)), |t| Random::new(2).word(t) % 2048);
    let (width, n, blocks) = (heads * HEAD, tokens * heads * HEAD, [tokens, 1, 1]);
    let (queries, positions) = (bench.input(n, query)?, bench.input(tokens, position)?);
    bench
        .race(format!("{} × {heads} × {HEAD} bf16", Count(tokens)), Work::Bytes(4 * n), n)
        .ours(rope::resources(&bench.arch), |out| {
            let (queries, out) = (queries.rows(width)?, out.rows_mut(width)?);
            Ok(rope::launch(&bench.stream, Grid::blocks(blocks), queries, &positions, out, base)?)
        })
        .pair_twin("rope", blocks, rope::BLOCK, |out| {
            arguments![&queries, &positions, out, heads, Argument::float(base)]
        })?
        // An `f32` angle of 2,000 radians is off by up to 1e-3, and the result is rounded to 8 bits.
        .run(Tolerance { absolute: 2e-3, relative: 1.0 / 256.0 }, |i| {
            let angle = f64::from(position(i / width)) / f64::from(base).powf((i % HALF) as f64 / HALF as f64);
            let value = |i| f64::from(query(i).to_f32());
            let turned = if i % HEAD < HALF { -value(i + HALF) } else { value(i - HALF) };
            value(i) * angle.cos() + turned * angle.sin()
        })
}
