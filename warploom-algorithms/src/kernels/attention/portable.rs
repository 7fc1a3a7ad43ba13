//! Attention on every other GPU from `sm_80` on: `cp.async`, `ldmatrix` and `mma`.
//!
//! A block has 128 queries, and each of its four warps 32 of those. The values of a step arrive while its scores are
//! worked out, and the next step's keys while those are multiplied by the values.

use super::order::Order;
use super::softmax::{Softmax, mask, scale_rows};
use super::{Operands, Problem};
use warploom::mma::{A, Accumulator, B, Half};
use warploom::{Queue, Result, Tile, cp_async, prelude::*};

const HEIGHT: usize = 128;
const WIDTH: usize = 64;
const THREADS: usize = 128;
/// The fragments, one below the other, that a warp's queries make.
const DOWN: usize = 2;
/// The fragments across the largest head.
const MAX_ACROSS: usize = 16;

/// Eight elements, which are what one copy moves.
type Chunk<T> = [T; 8];

/// `SIZE` is a head's, rounded up. The `strides` of the queries, keys, values and results count chunks.
#[kernel(library = true, variants = false, arch = "sm_80", block = THREADS, min_blocks_per_sm = 2, max_spill = 512)]
fn attention_portable<T: Half, const SIZE: usize>(
    inputs: [&[Chunk<T>]; 3],
    out: &[Slot<Chunk<T>>],
    strides: [[usize; 3]; 4],
    problem: Problem,
    order: Order,
) {
    #[shared]
    let queries: Tile<T, HEIGHT, SIZE>;
    #[shared]
    let keys: Tile<T, WIDTH, SIZE>;
    #[shared]
    let values: Tile<T, WIDTH, SIZE>;

    let task = order.task(problem, block::index().x as u32, HEIGHT);
    let start = |which: usize, head: u32| task.batch as usize * strides[which][0] + head as usize * strides[which][1];
    let head = |which: usize, head: u32, rows: u32| Head {
        chunks: &inputs[which][start(which, head)..],
        rows,
        across: problem.head_size / 8,
        pitch: strides[which][2],
    };
    let (all_keys, all_values) =
        (head(1, task.head / problem.group, problem.keys), head(2, task.head / problem.group, problem.keys));
    let (row, steps) =
        (warp::index() * 16 * DOWN, problem.seen_by(task.first + HEIGHT as u32 - 1).div_ceil(WIDTH as u32));

    let (mut softmaxes, mut results) = ([Softmax::new(problem); DOWN], [[Accumulator::ZERO; MAX_ACROSS]; DOWN]);
    head(0, task.head, problem.queries).fetch(queries, task.first);
    all_keys.fetch(keys, 0);
    #[unroll(1)]
    for step in 0..steps {
        let first_key = step * WIDTH as u32;
        cp_async::wait::<0>();
        block::sync();
        all_values.fetch(values, first_key);
        let mut scores = scores(queries, row, keys);
        cp_async::wait::<0>();
        block::sync();
        if step + 1 < steps {
            all_keys.fetch(keys, first_key + WIDTH as u32);
        }
        let mut weights = [[A::ZERO; WIDTH / 16]; DOWN];
        #[unroll]
        for i in 0..DOWN {
            mask(problem, &mut scores[i], task.first + (row + 16 * i) as u32, first_key);
            if let Some(factors) = softmaxes[i].weigh(&scores[i], &mut weights[i]) {
                scale_rows(&mut results[i][..SIZE / 8], factors);
            }
        }
        add_values(&mut results, &weights, values);
    }

    // The results go through the warp's own rows of the queries, so that each lane stores whole chunks.
    warp::sync();
    #[unroll]
    for i in 0..DOWN {
        softmaxes[i].normalise(&mut results[i][..SIZE / 8]);
        #[unroll]
        for index in 0..SIZE / 4 {
            let (Accumulator(sums), half) = (results[i][index / 2], index % 2);
            let (y, x) = Accumulator::positions()[2 * half];
            let pair = T::pair_from_f32([sums[2 * half], sums[2 * half + 1]]);
            queries.chunk::<2>(row + 16 * i + y, index / 2 * 8 + x).set(pair);
        }
    }
    warp::sync();
    for index in (warp::lane()..16 * DOWN * SIZE / 8).step_by(32) {
        let (y, x) = (row + index / (SIZE / 8), index % (SIZE / 8));
        let position = task.first as usize + y;
        if position < problem.queries as usize && 8 * x < problem.head_size as usize {
            out[start(3, task.head) + position * strides[3][2] + x].set(queries.chunk(y, 8 * x).get());
        }
    }
}

#[device]
fn scores<T: Half, const SIZE: usize>(
    queries: &Slot<Tile<T, HEIGHT, SIZE>>,
    row: usize,
    keys: &Slot<Tile<T, WIDTH, SIZE>>,
) -> [[Accumulator; WIDTH / 8]; DOWN] {
    let mut scores = [[Accumulator::ZERO; WIDTH / 8]; DOWN];
    #[unroll]
    for k in (0..SIZE / 16).map(|index| 16 * index) {
        let left = [A::load(queries, row, k), A::load(queries, row + 16, k)];
        #[unroll]
        for j in 0..WIDTH / 16 {
            add_pair(&mut scores, 2 * j, left, B::load_transposed(keys, 16 * j, k));
        }
    }
    scores
}

#[device]
fn add_values<T: Half, const SIZE: usize>(
    results: &mut [[Accumulator; MAX_ACROSS]; DOWN],
    weights: &[[A<T>; WIDTH / 16]; DOWN],
    values: &Slot<Tile<T, WIDTH, SIZE>>,
) {
    #[unroll]
    for k in 0..WIDTH / 16 {
        let left = std::array::from_fn(|i| weights[i][k]);
        #[unroll]
        for j in 0..SIZE / 16 {
            add_pair(results, 2 * j, left, B::load(values, 16 * k, 16 * j));
        }
    }
}

/// Adds `left × right` to the two columns of fragments from `first`.
#[device]
fn add_pair<T: Half, const ACROSS: usize>(
    sums: &mut [[Accumulator; ACROSS]; DOWN],
    first: usize,
    left: [A<T>; DOWN],
    right: [B<T>; 2],
) {
    #[unroll]
    for index in 0..2 * DOWN {
        sums[index / 2][first + index % 2].mma(left[index / 2], right[index % 2]);
    }
}

/// One head of an input.
#[derive(Clone, Copy)]
struct Head<'a, T> {
    chunks: &'a [Chunk<T>],
    rows: u32,
    /// These two count chunks.
    across: u32,
    pitch: usize,
}

impl<T: Half> Head<'_, T> {
    /// Has the block start to fill `tile` from the row `top`, with zeros past the head's edges.
    #[device]
    fn fetch<const ROWS: usize, const SIZE: usize>(self, tile: &Slot<Tile<T, ROWS, SIZE>>, top: u32) {
        let (row, x) = (thread::index().x / (SIZE / 8), thread::index().x % (SIZE / 8));
        let rows = if x < self.across as usize { self.rows.saturating_sub(top) } else { 0 };
        let first = (top as usize + row) * self.pitch + x;
        #[unroll]
        for pass in 0..ROWS * SIZE / 8 / THREADS {
            let below = pass * THREADS / (SIZE / 8);
            let source = self.chunks.get(first + below * self.pitch).filter(|_| ((row + below) as u32) < rows);
            cp_async::copy(tile.chunk::<8>(row + below, 8 * x), source.map_or(&[], |chunk| chunk));
        }
        cp_async::commit();
    }
}

pub(super) fn launch<T: Half, const SIZE: usize>(
    queue: &dyn Queue,
    problem: Problem,
    Operands { inputs: [queries, keys, values], out, out_layout }: Operands<T>,
) -> Result<()> {
    let order = Order::new(problem, HEIGHT)?;
    let strides =
        [queries.1, keys.1, values.1, out_layout].map(|layout| [0, 1, 2].map(|axis| layout.strides[axis] / 8));
    let (inputs, out) = ([queries.0.cast()?, keys.0.cast()?, values.0.cast()?], out.cast_mut()?);
    attention_portable::launch::<T, SIZE>(
        &queue,
        Grid::blocks(order.tasks as usize),
        inputs,
        out,
        strides,
        problem,
        order,
    )
}
