//! Attention with `mma` as a user first writes it, beside the same algorithm in CUDA C++. It needs every register, so
//! it shows what the fragments' addresses cost.
#![allow(clippy::needless_range_loop)]

use crate::harness::{Argument, Bench, Outcome, Random, Tolerance, Work};
use anyhow::Result;
use std::array::from_fn;
use warploom::mma::{A, Accumulator, B};
use warploom::{Tile, bf16, bf16x2, cp_async, prelude::*};

const BM: usize = 128;
const BN: usize = 64;
const D: usize = 128;
const THREADS: usize = 128;
/// The fragments of 16 rows that a warp has.
const MT: usize = 2;

#[device]
fn fetch<const ROWS: usize>(tile: &Slot<Tile<bf16, ROWS, D>>, head: &[bf16], top: usize) {
    let chunks = head.as_chunks::<8>().0;
    #[unroll]
    for turn in 0..ROWS * D / 8 / THREADS {
        let e = turn * THREADS + thread::index().x;
        let source = chunks.get(top * (D / 8) + e);
        cp_async::copy(tile.chunk::<8>(e / (D / 8), e % (D / 8) * 8), source.map_or(&[], |c| c));
    }
}

#[kernel(block = THREADS, arch = "sm_90", min_blocks_per_sm = 2, max_spill = 512)]
fn mma_attention(q: &[bf16], k: &[bf16], v: &[bf16], o: &[Slot<bf16>], seq: usize, scale: f32) {
    #[shared]
    let qs: Tile<bf16, BM, D>;
    #[shared]
    let ks: Tile<bf16, BN, D>;
    #[shared]
    let vs: Tile<bf16, BN, D>;

    let (head, top) = (block::index().y, (grid::size().x - 1 - block::index().x) * BM);
    let at = head * seq * D;
    let (q, k, v, o) = (&q[at..][..seq * D], &k[at..][..seq * D], &v[at..][..seq * D], &o[at..][..seq * D]);
    let row = warp::index() * 16 * MT;
    let scale = scale * std::f32::consts::LOG2_E;
    let steps = seq.div_ceil(BN);

    let mut out = [[Accumulator::ZERO; 16]; MT];
    let (mut max, mut sum) = ([[f32::NEG_INFINITY; 2]; MT], [[0.0f32; 2]; MT]);
    fetch(qs, q, top);
    fetch(ks, k, 0);
    cp_async::commit();
    #[unroll(1)]
    for step in 0..steps {
        cp_async::wait::<0>();
        block::sync();
        fetch(vs, v, step * BN);
        cp_async::commit();
        let mut s = [[Accumulator::ZERO; BN / 8]; MT];
        #[unroll]
        for d in 0..D / 16 {
            let a: [A<bf16>; MT] = from_fn(|i| A::load(qs, row + 16 * i, 16 * d));
            #[unroll]
            for j in 0..BN / 16 {
                let b = B::load_transposed::<2>(ks, 16 * j, 16 * d);
                #[unroll]
                for i in 0..MT {
                    s[i][2 * j].mma(a[i], b[0]);
                    s[i][2 * j + 1].mma(a[i], b[1]);
                }
            }
        }
        cp_async::wait::<0>();
        block::sync();
        if step + 1 < steps {
            fetch(ks, k, (step + 1) * BN);
            cp_async::commit();
        }
        if (step + 1) * BN > seq {
            #[unroll]
            for i in 0..MT {
                #[unroll]
                for j in 0..BN / 8 {
                    #[unroll]
                    for e in 0..4 {
                        let x = step * BN + 8 * j + Accumulator::positions()[e].1;
                        if x >= seq {
                            s[i][j].0[e] = f32::NEG_INFINITY;
                        }
                    }
                }
            }
        }
        #[unroll]
        for i in 0..MT {
            #[unroll]
            for h in 0..2 {
                let mut m = max[i][h];
                #[unroll]
                for j in 0..BN / 8 {
                    m = m.max(s[i][j].0[2 * h]).max(s[i][j].0[2 * h + 1]);
                }
                let m = m.max(warp::shuffle_xor(m, 1));
                let m = m.max(warp::shuffle_xor(m, 2));
                let fix = fast::exp2((max[i][h] - m) * scale);
                max[i][h] = m;
                sum[i][h] *= fix;
                #[unroll]
                for j in 0..BN / 4 {
                    let p = &mut s[i][j / 2].0[2 * h + j % 2];
                    *p = fast::exp2(*p * scale - m * scale);
                    sum[i][h] += *p;
                }
                #[unroll]
                for j in 0..D / 4 {
                    out[i][j / 2].0[2 * h + j % 2] *= fix;
                }
            }
        }
        #[unroll]
        for j in 0..BN / 16 {
            let p: [A<bf16>; MT] = from_fn(|i| A::from_accumulators(s[i][2 * j], s[i][2 * j + 1]));
            #[unroll]
            for d in 0..D / 16 {
                let b = B::load::<2>(vs, 16 * j, 16 * d);
                #[unroll]
                for i in 0..MT {
                    out[i][2 * d].mma(p[i], b[0]);
                    out[i][2 * d + 1].mma(p[i], b[1]);
                }
            }
        }
    }
    let o = Slot::cast_slice::<bf16x2>(o);
    #[unroll]
    for i in 0..MT {
        #[unroll]
        for h in 0..2 {
            let total = sum[i][h] + warp::shuffle_xor(sum[i][h], 1);
            let norm = fast::recip(total + warp::shuffle_xor(total, 2));
            let (y, x) = Accumulator::positions()[2 * h];
            let y = top + row + 16 * i + y;
            if y < seq {
                #[unroll]
                for j in 0..D / 8 {
                    let pair = [out[i][j].0[2 * h] * norm, out[i][j].0[2 * h + 1] * norm];
                    o[(y * D + 8 * j + x) / 2].set(bf16x2::from_f32(pair));
                }
            }
        }
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [heads, seq] = bench.size([2, 70], [64, 4096]);
    let [q, k, v] = [1, 2, 3].map(|seed| move |i: usize| bf16::from_f32(Random::new(seed).float(i)));
    let (len, scale, blocks) = (heads * seq * D, (D as f32).sqrt().recip(), [seq.div_ceil(BM), heads, 1]);
    let (queries, keys, values) = (bench.input(len, q)?, bench.input(len, k)?, bench.input(len, v)?);
    let arguments = |out: &Span<bf16>| {
        let pointers = [&queries, &keys, &values, out].map(Argument::pointer);
        Vec::from_iter(pointers.into_iter().chain([Argument::int(seq), Argument::float(scale)]))
    };
    bench
        .race(format!("{heads} heads of {seq} × {D}"), Work::TensorFlops(4 * len * seq), len)
        .ours(mma_attention::resources(&bench.arch), |out| {
            Ok(mma_attention::launch(&bench.stream, Grid::blocks(blocks), &queries, &keys, &values, out, seq, scale)?)
        })
        .pair_twin_with_shared("mma_attention", blocks, mma_attention::BLOCK, (BM + 2 * BN) * D * 2, arguments)?
        .run(Tolerance { absolute: 0.02 / (seq as f64).sqrt(), relative: 1.0 / 256.0 }, |i| {
            let rows = (0..seq).map(|key| (i / D / seq * seq + key) * D);
            let score = |row: usize| (0..D).map(|d| f64::from(q(i / D * D + d)) * f64::from(k(row + d))).sum::<f64>();
            let weights = rows.map(|row| ((score(row) * f64::from(scale)).exp(), f64::from(v(row + i % D))));
            let [sum, total] =
                weights.fold([0.0; 2], |[sum, total], (weight, value)| [sum + weight * value, total + weight]);
            sum / total
        })
}
