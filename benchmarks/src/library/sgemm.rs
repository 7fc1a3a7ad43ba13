//! An `f32` matrix product without tensor cores.
//!
//! Its speed is the share of instructions that are multiply-adds, so each level reuses what it loads. A block computes
//! a tile of the result from thin slabs of `a` and `b` in shared memory, and a thread computes a patch of the tile in
//! registers. The next slabs are in flight from global memory while the present ones are multiplied.

use super::check_aligned;
use crate::harness::{Bench, Outcome, Random, Work};
use crate::suite::matmul::{reference, tolerance};
use anyhow::{Result, ensure};
use cudarc::cublas::{self, sys::cublasOperation_t};
use std::array::from_fn;
use warploom::prelude::*;

/// The rows of a block's tile.
const HEIGHT: usize = 128;
/// A warp's lanes lie in 8 rows of 4, so that they ask shared memory for few distinct vectors.
const LANES_DOWN: usize = 8;
const LANES_ACROSS: usize = 4;

/// The sizes of a product: `a` is `m` × `k`, and `b` is `k` × `n`.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The rows of `a` and of the result.
    pub m: usize,
    /// The columns of `b` and of the result.
    pub n: usize,
    /// The columns of `a` and rows of `b`.
    pub k: usize,
}

/// Sets `c` to `alpha·a·b`. The tile is `WIDTH` vectors wide and a slab `DEPTH` deep. A patch is `DOWN` by `ACROSS`
/// squares of 4×4. A thread fetches `FROM_A` and `FROM_B` vectors of each pair of slabs.
#[kernel(block = HEIGHT / 4 / DOWN * WIDTH / ACROSS, min_blocks_per_sm = BLOCKS, max_local = 0)]
pub fn sgemm_tiles<
    const WIDTH: usize,
    const DEPTH: usize,
    const DOWN: usize,
    const ACROSS: usize,
    const FROM_A: usize,
    const FROM_B: usize,
    const BLOCKS: usize,
>(
    alpha: f32,
    a: &[f32],
    b: &[f32],
    c: &[Slot<f32>],
    shape: Shape,
) {
    // `a`'s slabs are transposed, so that one vector is four rows. The spare vector spreads their stores over the
    // banks.
    #[shared]
    let a_slabs: [[[Float4; HEIGHT / 4 + 1]; DEPTH]; 2];
    #[shared]
    let b_slabs: [[[Float4; WIDTH]; DEPTH]; 2];

    let (t, threads) = (thread::index().x, block::size().x);
    assert!(FROM_A * threads == HEIGHT * DEPTH / 4 && FROM_B * threads == WIDTH * DEPTH);
    let (a, b, c) = (cast_slice::<Float4>(a), cast_slice::<Float4>(b), Slot::cast_slice(c));
    let (m, n, k) = (shape.m, shape.n / 4, shape.k / 4);
    let (top, left) = (block::index().y * HEIGHT, block::index().x * WIDTH);

    // The row and vector, within a slab, of each fetch. Past the matrix's edge they repeat it, for sums that are
    // dropped.
    let in_a: [_; FROM_A] = from_fn(|i| ((i * threads + t) / (DEPTH / 4), t % (DEPTH / 4)));
    let in_b: [_; FROM_B] = from_fn(|i| ((i * threads + t) / WIDTH, t % WIDTH));
    let a_rows = in_a.map(|(row, _)| &a[(top + row).min(m - 1) * k..][..k]);
    let fetch = |step: usize| {
        let from_a: [_; FROM_A] = from_fn(|i| a_rows[i][step * DEPTH / 4 + in_a[i].1]);
        (from_a, in_b.map(|(row, vector)| b[(step * DEPTH + row) * n + (left + vector).min(n - 1)]))
    };
    let stash = |half: usize, (from_a, from_b): ([Float4; FROM_A], [Float4; FROM_B])| {
        #[unroll]
        for ((row, vector), value) in in_a.into_iter().zip(from_a) {
            (0..4).for_each(|i| Slot::cast_slice::<f32>(&a_slabs[half][4 * vector + i])[row].set(value[i]));
        }
        #[unroll]
        for ((row, vector), value) in in_b.into_iter().zip(from_b) {
            b_slabs[half][row][vector].set(value);
        }
    };

    // Where each of the patch's squares lies in the tile, in fours. They are spread, so that a warp's reads are dense.
    let (warp, lane, warps_across) = (t / 32, t % 32, WIDTH / (ACROSS * LANES_ACROSS));
    let rows: [_; DOWN] = from_fn(|i| (warp / warps_across * DOWN + i) * LANES_DOWN + lane / LANES_ACROSS);
    let columns: [_; ACROSS] = from_fn(|j| (warp % warps_across * ACROSS + j) * LANES_ACROSS + lane % LANES_ACROSS);
    let factors = |half: usize, d: usize| {
        (rows.map(|row| a_slabs[half][d][row].get()), columns.map(|column| b_slabs[half][d][column].get()))
    };

    let mut sums = [[[[0.0; 4]; ACROSS]; 4]; DOWN];
    let steps = shape.k / DEPTH;
    stash(0, fetch(0));
    let mut fetched = fetch(1.min(steps - 1));
    block::sync();
    let mut next = factors(0, 0);
    #[unroll(1)]
    for step in 0..steps {
        let half = step % 2;
        #[unroll]
        for d in 0..DEPTH {
            let (ys, xs) = next;
            // The barrier comes before the slab's last products, which then hide the first reads of the next.
            next = if d + 1 < DEPTH {
                factors(half, d + 1)
            } else {
                stash(1 - half, fetched);
                block::sync();
                // ptxas moves a load down towards its use, but not into the loop's next iteration.
                if step + 2 < steps {
                    fetched = fetch(step + 2);
                }
                factors(1 - half, 0)
            };
            #[unroll]
            for i in 0..4 * DOWN {
                #[unroll]
                for j in 0..4 * ACROSS {
                    // In serpentine order, so that each multiply-add shares a factor with the one before.
                    let j = if i % 2 == 0 { j } else { 4 * ACROSS - 1 - j };
                    sums[i / 4][i % 4][j / 4][j % 4] += ys[i / 4][i % 4] * xs[j / 4][j % 4];
                }
            }
        }
    }

    #[unroll]
    for i in 0..4 * DOWN {
        #[unroll]
        for j in 0..ACROSS {
            let (y, x) = (top + 4 * rows[i / 4] + i % 4, left + columns[j]);
            if y < m && x < n {
                // Stored as they are, the sums would be tied to four neighbouring registers, in banks that clash with
                // their factors'. The product frees ptxas to place them.
                c[y * n + x].set(Float4::from(sums[i / 4][i % 4][j]) * alpha);
            }
        }
    }
}

/// Queues setting `c` to `alpha·a·b`, all stored by rows. `n` must be a multiple of 4, and `k` a positive multiple of
/// 16.
pub fn sgemm(stream: &Stream, alpha: f32, a: &Span<f32>, b: &Span<f32>, c: &mut Span<f32>, shape: Shape) -> Result<()> {
    tuned::<64, 16, 4, 2, 2, 4, 1>(stream, alpha, a, b, c, shape)
}

fn tuned<
    const WIDTH: usize,
    const DEPTH: usize,
    const DOWN: usize,
    const ACROSS: usize,
    const FROM_A: usize,
    const FROM_B: usize,
    const BLOCKS: usize,
>(
    stream: &Stream,
    alpha: f32,
    a: &Span<f32>,
    b: &Span<f32>,
    c: &mut Span<f32>,
    shape: Shape,
) -> Result<()> {
    let Shape { m, n, k } = shape;
    ensure!(n.is_multiple_of(4), "`n` must be a multiple of 4, and is {n}");
    ensure!(k > 0 && k.is_multiple_of(DEPTH), "`k` must be a positive multiple of {DEPTH}, and is {k}");
    for (name, span, rows, columns) in [("a", a, m, k), ("b", b, k, n), ("c", c, m, n)] {
        ensure!(Some(span.len()) == rows.checked_mul(columns), "`{name}` must have {rows} × {columns} elements");
        check_aligned(name, span)?;
    }
    let tiles = Grid::blocks([n.div_ceil(4 * WIDTH), m.div_ceil(HEIGHT)]);
    Ok(sgemm_tiles::launch::<WIDTH, DEPTH, DOWN, ACROSS, FROM_A, FROM_B, BLOCKS>(stream, tiles, alpha, a, b, c, shape)?)
}

/// cuBLAS stores by columns, in which the same bytes are the transposes, so it computes bᵀ·aᵀ.
fn with_cublas(bench: &Bench, a: &Span<f32>, b: &Span<f32>, c: &mut Span<f32>, shape: Shape) -> Result<()> {
    let (handle, plain) = (*bench.cublas()?.handle(), cublasOperation_t::CUBLAS_OP_N);
    let [m, n, k] = [shape.m, shape.n, shape.k].map(|size| size as i32);
    let [a, b, c] = [a, b, c].map(|matrix| matrix.address() as *mut f32);
    // SAFETY: the matrices have this shape, and outlive the race, which waits for the stream.
    Ok(unsafe { cublas::result::sgemm(handle, plain, plain, n, m, k, &1.0, b, n, a, k, &0.0, c, n) }?)
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([m, n, k], random) = (bench.size([130, 260, 32], [4096; 3]), [Random::new(1), Random::new(2)]);
    let (stream, a, b) = (&bench.stream, bench.floats(random[0], m * k)?, bench.floats(random[1], k * n)?);
    bench
        .race(format!("{m} × {n} × {k} f32"), Work::Flops(2 * m * n * k), m * n)
        .ours(sgemm_tiles::resources::<64, 16, 4, 2, 2, 4, 1>(&bench.arch), |c| {
            sgemm(stream, 1.0, &a, &b, c, Shape { m, n, k })
        })
        .library("cuBLAS", |c| with_cublas(bench, &a, &b, c, Shape { m, n, k }))
        .run(tolerance(k), |i| reference(random, n, k, i))
}
