//! The product on every other GPU from `sm_80` on: `cp.async`, `ldmatrix` and `mma`.
//!
//! A block computes 128×128 sums, and each of its eight warps 64 rows of two strips that are 16 wide and 64 apart.
//! While they multiply one stage of K, the next two are in flight.

use super::Operands;
use super::order::{Corner, Order, Patch};
use super::problem::{Problem, for_each_layout};
use super::results::apply;
use super::tiling::{HEIGHT, NARROW};
use crate::matrix::epilogue::Epilogue;
use crate::matrix::input::{MatmulInput, MnMajor, Tiled, promote, recast};
use crate::matrix::{CHUNK, operand::Aligned, output::MatmulOutput};
use std::ops::Range;
use warploom::mma::{Accumulator, AnyAccumulator, Multiplies};
use warploom::{Queue, Result, Tile, cp_async, prelude::*};

const STAGES: usize = 3;
const THREADS: usize = 256;
/// Half a stage of one factor: 64 along M or N, whichever way it lies.
type Piece = Tile<u8, 64, 128>;

#[derive(Clone, Copy)]
struct Layouts {
    left: Aligned<3>,
    right: [Aligned<3>; 2],
    out: Aligned<3>,
}

#[kernel(library = true, variants = false, arch = ["sm_80", "sm_89"], block = THREADS)]
fn matmul_portable<T, U, O, E, const FAST: bool>(
    left: &[u8],
    right: [&[u8]; 2],
    out: &[Slot<[O; 2]>],
    layouts: Layouts,
    problem: Problem,
    order: Order,
    epilogue: E,
) where
    T: MatmulInput + Multiplies<U>,
    U: MatmulInput,
    O: MatmulOutput,
    E: Epilogue<T::Sum, Value = O::Value>,
{
    #[shared]
    let stages: [[[Piece; 2]; 2]; STAGES];

    let corner = order.corner(block::index().x as u32, patch(E::FACTORS));
    let ((batch, steps), mn_major) = (problem.layer(corner.layer), problem.mn_major::<T>());
    let (left_batch, right_batches) = problem.batches_for(batch);
    let cursors = [0, 1].map(|half| {
        let (factor, column) =
            if E::FACTORS == 2 { (half, corner.column) } else { (0, corner.column + 64 * half as u32) };
        let row = corner.row + 64 * half as u32;
        [
            Cursor::new::<T>(left, layouts.left, mn_major.left, left_batch, row),
            Cursor::new::<U>(right[factor], layouts.right[factor], mn_major.right, right_batches[factor], column),
        ]
    });
    let (row, column) = (warp::index() / 4 * 64, warp::index() % 4 * 16);
    let sums = for_each_layout!(T, mn_major, multiply::<T, U, FAST>(stages, &cursors, mn_major, [row, column], steps));

    let [between, pitch, _] = layouts.out.strides;
    #[unroll]
    for index in 0..16 / E::FACTORS {
        let (i, j) = (index % 4, index / 4);
        let (y, x) = ((row + 16 * i) as u32, (column + j / 2 * 64 + j % 2 * 8) as u32);
        let corner = Corner { row: corner.row + y, column: corner.column + x, ..corner };
        let [a, b, c, d] = apply(&epilogue, problem, (corner, 0), false, [sums[i][j], sums[i][(j + 2) % 4]]);
        #[unroll]
        for half in 0..2 {
            let (y, x) = Accumulator::positions()[2 * half];
            let (y, x) = (corner.row as usize + y, corner.column as usize + x);
            if y < problem.m as usize && x < problem.n as usize {
                out[(corner.layer as usize * between + y * pitch + x) / 2].set(O::narrow([[a, b], [c, d]][half]));
            }
        }
    }
}

#[inline(always)]
fn patch(factors: usize) -> Patch {
    Patch { height: HEIGHT as u32, width: (NARROW / factors) as u32, shares_left: false }
}

/// The sums of a warp: four rows of fragments, each with two for either strip.
#[device]
fn multiply<T: MatmulInput + Multiplies<U>, U: Tiled, const FAST: bool>(
    stages: &Slot<[[[Piece; 2]; 2]; STAGES]>,
    cursors: &[[Cursor; 2]; 2],
    mn_major: MnMajor,
    [row, column]: [usize; 2],
    steps: Range<u32>,
) -> [[T::Accumulator; 4]; 4] {
    let mut sums = [[T::Accumulator::default(); 4]; 4];
    // The first turns only fetch.
    #[unroll(1)]
    for ahead in steps.start..steps.end + STAGES as u32 - 1 {
        cp_async::wait::<{ STAGES - 2 }>();
        // This turn's stage is now there for all, and all are done with the one that is overwritten next.
        block::sync();
        if ahead < steps.end {
            #[unroll]
            for index in 0..4 {
                let (half, side) = (index / 2, index % 2);
                let is_mn_major = [mn_major.left, mn_major.right][side];
                cursors[half][side].fetch(&stages[ahead as usize % STAGES][side][half], is_mn_major, ahead);
            }
        }
        cp_async::commit();
        if ahead < steps.start + STAGES as u32 - 1 {
            continue;
        }
        let stage = &stages[(ahead as usize + 1) % STAGES];
        let (left, right) = (recast::<T::Stage<HEIGHT>>(&stage[0]), recast::<U::Stage<NARROW>>(&stage[1]));
        #[unroll]
        for quarter in 0..4 {
            let k = quarter * T::STAGE_DEPTH / 4;
            let strips = [U::load_right(right, mn_major, column, k), U::load_right(right, mn_major, column + 64, k)];
            #[unroll]
            for i in 0..4 {
                let a = T::load_left(left, mn_major, row + 16 * i, k);
                #[unroll]
                for j in 0..4 {
                    if T::LOSES_DIGITS && !FAST {
                        let mut part = T::Accumulator::default();
                        part.add_product(a, strips[j / 2][j % 2]);
                        promote(&mut sums[i][j], part);
                    } else {
                        sums[i][j].add_product(a, strips[j / 2][j % 2]);
                    }
                }
            }
        }
    }
    sums
}

/// Where the pieces of one factor come from. All but the rows count bytes.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    matrix: &'a [u8],
    rows: usize,
    row_bytes: usize,
    pitch: usize,
    /// Along M or N: a row, or for an MN-major factor, a byte of each.
    start: usize,
}

impl<'a> Cursor<'a> {
    #[device]
    fn new<T>(all: &'a [u8], layout: Aligned<3>, is_mn_major: bool, batch: u32, start: u32) -> Self {
        let (Aligned { shape: [_, rows, columns], strides: [between, pitch, _] }, size) = (layout, size_of::<T>());
        let (matrix, start) = (&all[batch as usize * between * size..], start as usize);
        Cursor {
            matrix,
            rows,
            row_bytes: columns * size,
            pitch: pitch * size,
            start: if is_mn_major { start * size } else { start },
        }
    }

    /// Has the block start to fill `piece`, with zeros past the matrix's edges.
    #[device]
    fn fetch(self, piece: &Slot<Piece>, is_mn_major: bool, step: u32) {
        let [top, left] =
            if is_mn_major { [step as usize * 64, self.start] } else { [self.start, step as usize * 128] };
        #[unroll]
        for pass in 0..size_of::<Piece>() / CHUNK / THREADS {
            let (row, byte) = (pass * THREADS / 8 + thread::index().x / 8, thread::index().x % 8 * CHUNK);
            let (y, x) = (top + row, left + byte);
            let len = if y < self.rows { self.row_bytes.saturating_sub(x).min(CHUNK) } else { 0 };
            let source = self.matrix.get(y * self.pitch + x..).and_then(|rest| rest.get(..len));
            cp_async::copy(piece.chunk::<CHUNK>(row, byte), source.unwrap_or_default());
        }
    }
}

pub(super) fn launch<T, U, O, E, const FAST: bool>(
    queue: &dyn Queue,
    problem: Problem,
    Operands { left, right: [right, up], out, out_layout }: Operands<T, U, O>,
    epilogue: E,
) -> Result<()>
where
    T: MatmulInput + Multiplies<U>,
    U: MatmulInput,
    O: MatmulOutput,
    E: Epilogue<T::Sum, Value = O::Value>,
{
    let order = Order::new(problem, patch(E::FACTORS))?;
    let layouts = Layouts { left: left.layout, right: [right.layout, up.layout], out: out_layout };
    let (left, right, out) = (left.span.cast()?, [right.span.cast()?, up.span.cast()?], out.cast_mut()?);
    let blocks = Grid::blocks(order.patches as usize);
    matmul_portable::launch::<T, U, O, E, FAST>(&queue, blocks, left, right, out, layouts, problem, order, epilogue)
}
