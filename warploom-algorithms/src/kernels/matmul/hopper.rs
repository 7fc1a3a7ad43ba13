//! The product on Hopper, with `wgmma` and the copy engine.
//!
//! One block stays on each SM and works through tiles of 128×`WIDTH` sums. One thread has the copy engine fill a ring
//! of stages, each with 128 more bytes of K. Two warpgroups multiply each stage into 64 rows apiece, and hand finished
//! sums to their [`Results`].
//!
//! The two blocks of a cluster take neighbouring tiles. Those need the same part of one factor, so each block loads
//! half of that for both. Edges need no code: the copy engine reads zeros outside a matrix, and writes nothing there.

use super::Operands;
use super::loader::{Loader, Piece, Stage, Strip};
use super::order::{Corner, Order, Patch};
use super::problem::{Problem, for_each_layout};
use super::results::Results;
use super::tiling::{CLUSTER, HEIGHT, NARROW, patch, shares_right};
use crate::matrix::epilogue::Epilogue;
use crate::matrix::input::{MatmulInput, MnMajor, Summand, Tiled, promote};
use crate::matrix::output::{MatmulOutput, Panel};
use warploom::mma::{AnyAccumulator, Multiplies};
use warploom::pipeline::{Consumer, Full, Pipeline, Ring};
use warploom::tma::{self, Destination, Source};
use warploom::wgmma::{InFlight, Sums};
use warploom::{Queue, Result, cluster, prelude::*, warpgroup};

/// A stage has `LOADED` columns of the right factor, which is `WIDTH` in whole pieces. `SLICE` is the width of one
/// product when sums are promoted. Results leave `PANEL` columns at a time, through `OUTBOX_KIB` of shared memory for
/// each warp.
#[kernel(
    library = true,
    variants = false,
    arch = "sm_90a",
    block = 3 * warpgroup::SIZE,
    cluster = CLUSTER,
    max_registers = 168,
    // An epilogue may need any number of registers.
    max_spill = 1 << 16
)]
fn matmul_hopper<
    T,
    U,
    O,
    E,
    const FAST: bool,
    const WIDTH: usize,
    const LOADED: usize,
    const SLICE: usize,
    const STAGES: usize,
    const PANEL: usize,
    const OUTBOX_KIB: usize,
>(
    left: &Source<Piece<T>, 3>,
    strips: &Source<Strip<T>, 3>,
    right: &Source<Piece<U>, 3>,
    up: &Source<Piece<U>, 3>,
    out: &Destination<Panel<O, PANEL>, 3>,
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
    let buffers: [[[u32; 256]; OUTBOX_KIB]; 8];

    if thread::index().x == 64 {
        left.prefetch();
        right.prefetch();
        out.prefetch();
    }
    let patches = patches(order);
    // Otherwise the sums need all the registers.
    let results_wait = size_of::<O>() <= 2 && (FAST || !T::LOSES_DIGITS);
    Pipeline::<(Ring<Stage<T, U, LOADED>, STAGES, true>, Ring<[u32; 3], 2>), 40, 232>::run(
        |(ring, corners)| {
            grid::launch_dependents();
            grid::wait_for_dependency();
            let width = LOADED / E::FACTORS;
            let mut loader = Loader::<T, U> { left, strips, right: [right, up], problem, width, stages_loaded: 0 };
            for patch in patches.clone() {
                let corner = corner::<WIDTH>(order, patch, E::FACTORS);
                loader.load_tile::<LOADED, STAGES>(ring, corner);
                // The consumers would keep the tensor cores waiting if they worked out the corner.
                corners.wait_free().set([corner.layer, corner.row, corner.column]);
            }
        },
        |(ring, corners), consumer| {
            let (warp, row) = (4 * consumer + warpgroup::warp(), 64 * (consumer % 2));
            grid::wait_for_dependency();
            tma::outbox(Slot::cast_slice(&buffers[warp % 8]), |outbox| {
                let mut results = Results::new(out, outbox, WIDTH / E::FACTORS);
                for _ in patches.clone() {
                    let sums = if const { T::LOSES_DIGITS && !FAST } {
                        multiply_and_promote::<T, U, WIDTH, LOADED, SLICE, STAGES>(ring, row, problem.steps)
                    } else {
                        let (mn_major, results) = (problem.mn_major::<T>(), results_wait.then_some(&mut results));
                        for_each_layout!(
                            T,
                            mn_major,
                            multiply::<T, U, O, WIDTH, LOADED, STAGES, PANEL>(
                                ring,
                                mn_major,
                                row,
                                problem.steps,
                                results
                            )
                        )
                    };
                    if results_wait {
                        // Only if K is short is anything left of the tile before.
                        results.store_rest();
                    }
                    let [layer, top, column] = corners.wait_full().get();
                    results.take(&epilogue, problem, Corner { layer, row: top + 16 * warp as u32, column }, &sums);
                    if !results_wait {
                        results.store_rest();
                    }
                }
                results.store_rest();
            });
        },
    )
}

/// The running cluster's.
#[device]
fn patches(order: Order) -> impl Iterator<Item = u32> + Clone {
    let all = std::iter::successors(Some(cluster::index().x as u32), |patch| Some(patch + cluster::count().x as u32));
    all.take_while(move |&patch| patch < order.patches)
}

/// Of the running block's tile in that patch.
#[device]
fn corner<const WIDTH: usize>(order: Order, patch: u32, factors: usize) -> Corner {
    let (corner, rank) = (order.corner(patch, patch_of_results(WIDTH, factors)), cluster::block_rank() as u32);
    match shares_right(WIDTH) {
        true => Corner { row: corner.row + rank * HEIGHT as u32, ..corner },
        false => Corner { column: corner.column + rank * (WIDTH / factors) as u32, ..corner },
    }
}

#[inline(always)]
fn patch_of_results(width: usize, factors: usize) -> Patch {
    let [height, across] = patch(width, CLUSTER);
    Patch { height: height as u32, width: (across / factors) as u32, shares_left: !shares_right(width) }
}

/// The sums of 64 rows from `row`. Any `results` of the tile before leave meanwhile.
#[device]
fn multiply<
    T: Tiled + Multiplies<U>,
    U: Tiled,
    O: MatmulOutput,
    const WIDTH: usize,
    const LOADED: usize,
    const STAGES: usize,
    const PANEL: usize,
>(
    ring: &mut Consumer<Stage<T, U, LOADED>, STAGES, true>,
    mn_major: MnMajor,
    row: usize,
    steps: u32,
    mut results: Option<&mut Results<O, PANEL>>,
) -> Sums<WIDTH, T::Accumulator> {
    let mut product = Sums::ZERO.start(ring.wait_full(), |round, stage| {
        let (left, right) = stage.parts();
        T::add_stage::<U, HEIGHT, WIDTH, LOADED>(round, mn_major, (left, row), right);
    });
    #[unroll(1)]
    for _ in 1..steps {
        // The tensor cores keep this stage to work on, while the one before is given back.
        product = product.then(ring.wait_full(), |round, stage| {
            let (left, right) = stage.parts();
            T::add_stage::<U, HEIGHT, WIDTH, LOADED>(round, mn_major, (left, row), right);
        });
        if let Some(results) = &mut results {
            results.store_one();
        }
    }
    product.wait()
}

/// The same, with each stage's sums added up outside the tensor cores. The other warpgroup keeps those busy meanwhile.
#[device]
fn multiply_and_promote<T, U, const WIDTH: usize, const LOADED: usize, const SLICE: usize, const STAGES: usize>(
    ring: &mut Consumer<Stage<T, U, LOADED>, STAGES, true>,
    row: usize,
    steps: u32,
) -> Sums<WIDTH, T::Accumulator>
where
    T: MatmulInput + Multiplies<U>,
    U: Tiled,
{
    let (mut totals, last) = (Sums::ZERO, (WIDTH - SLICE) / 8);
    let mut product = start_slices::<T, U, WIDTH, LOADED, SLICE>(&mut totals, Sums::ZERO, ring.wait_full(), row);
    #[unroll(1)]
    for _ in 1..steps {
        // In this order, the wait for a stage hides behind the product before it.
        let (stage, sums) = (ring.wait_full(), product.wait());
        promote_all(&mut totals[last..], &sums);
        product = start_slices::<T, U, WIDTH, LOADED, SLICE>(&mut totals, sums, stage, row);
    }
    promote_all(&mut totals[last..], &product.wait());
    totals
}

/// Multiplies a stage a slice at a time, in the registers of `sums`. All but the last slice are added to `totals`.
#[device]
fn start_slices<T, U, const WIDTH: usize, const LOADED: usize, const SLICE: usize>(
    totals: &mut Sums<WIDTH, T::Accumulator>,
    mut sums: Sums<SLICE, T::Accumulator>,
    stage: Full<Stage<T, U, LOADED>>,
    row: usize,
) -> InFlight<SLICE, T::Accumulator, Full<Stage<T, U, LOADED>>>
where
    T: MatmulInput + Multiplies<U>,
    U: Tiled,
{
    #[unroll]
    for slice in 0..WIDTH / SLICE - 1 {
        let product = sums.start_over(stage.parts(), |round, (left, right)| {
            round.add(left.k_major(row), right.k_major(slice * SLICE));
        });
        sums = product.wait();
        promote_all(&mut totals[slice * SLICE / 8..], &sums);
    }
    sums.start_over(stage, |round, stage| {
        let (left, right) = stage.parts();
        round.add(left.k_major(row), right.k_major(WIDTH - SLICE));
    })
}

#[device]
fn promote_all<F: AnyAccumulator<Sum: Summand>>(totals: &mut [F], sums: &[F]) {
    #[unroll]
    for index in 0..sums.len() {
        promote(&mut totals[index], sums[index]);
    }
}

/// `width` is one that [`Tiling`](super::Tiling) chooses.
pub(super) fn launch<T, U, O, E, const FAST: bool>(
    queue: &dyn Queue,
    (width, multiprocessors): (usize, usize),
    problem: Problem,
    operands: Operands<T, U, O>,
    epilogue: E,
) -> Result<()>
where
    T: MatmulInput + Multiplies<U>,
    U: MatmulInput,
    O: MatmulOutput,
    E: Epilogue<T::Sum, Value = O::Value>,
{
    let launch = match width {
        256 => launch_as::<T, U, O, E, FAST, 256, 256, 128, 4, 64, 4>,
        // One panel is fastest where it fits, as a third would wait for the copy engine to read the first.
        192 if const { E::FACTORS == 1 && size_of::<O>() <= 2 } => {
            launch_as::<T, U, O, E, FAST, 192, 192, 96, 4, 192, 6>
        }
        192 if const { E::FACTORS == 1 && size_of::<O>() > 2 } => launch_as::<T, U, O, E, FAST, 192, 192, 96, 4, 96, 6>,
        160 if const { E::FACTORS == 1 && size_of::<O>() <= 2 } => {
            launch_as::<T, U, O, E, FAST, 160, 192, 80, 4, 160, 5>
        }
        160 if const { E::FACTORS == 1 && size_of::<O>() > 2 } => launch_as::<T, U, O, E, FAST, 160, 192, 80, 4, 80, 5>,
        64 if const { E::FACTORS == 1 } => launch_as::<T, U, O, E, FAST, 64, 64, 64, 8, 64, 4>,
        _ => launch_narrow::<T, U, O, E, FAST>,
    };
    launch(queue, multiprocessors, problem, operands, epilogue)
}

pub(super) fn launch_narrow<T, U, O, E, const FAST: bool>(
    queue: &dyn Queue,
    multiprocessors: usize,
    problem: Problem,
    operands: Operands<T, U, O>,
    epilogue: E,
) -> Result<()>
where
    T: MatmulInput + Multiplies<U>,
    U: MatmulInput,
    O: MatmulOutput,
    E: Epilogue<T::Sum, Value = O::Value>,
{
    launch_as::<T, U, O, E, FAST, NARROW, NARROW, NARROW, 6, 64, 4>(queue, multiprocessors, problem, operands, epilogue)
}

fn launch_as<
    T,
    U,
    O,
    E,
    const FAST: bool,
    const WIDTH: usize,
    const LOADED: usize,
    const SLICE: usize,
    const STAGES: usize,
    const PANEL: usize,
    const OUTBOX_KIB: usize,
>(
    queue: &dyn Queue,
    multiprocessors: usize,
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
    let order = Order::new(problem, patch_of_results(WIDTH, E::FACTORS))?;
    let blocks = Grid::blocks((multiprocessors / CLUSTER).clamp(1, order.patches as usize) * CLUSTER);
    let strips = left.layout.source(left.span)?;
    let (left, right) = (left.layout.source(left.span)?, right.layout.source(right.span)?);
    let (up, out) = (if E::FACTORS == 1 { right } else { up.layout.source(up.span)? }, out_layout.destination(out)?);
    matmul_hopper::launch::<T, U, O, E, FAST, WIDTH, LOADED, SLICE, STAGES, PANEL, OUTBOX_KIB>(
        &queue, blocks, left, strips, right, up, out, problem, order, epilogue,
    )
}
