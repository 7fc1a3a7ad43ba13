//! Gives each index the combined values of all before it, in one pass over memory.

use crate::element::Element;
use crate::source::{Source, dense_item_of};
use crate::tile::{
    ANY_SPILL, Board, MAX_SHARED, Part, Store, THREADS, Tiling, larger, lifted, of_lane, of_lane_before, scan_rows,
    unsynchronised, with_shape,
};
use std::array::from_fn;
use warploom::{Queue, Result, WARP_SIZE, prelude::*};

/// Two blocks fit on an SM.
const MAX_REGISTERS: usize = 128;

#[kernel(block = THREADS, library = true, variants = false, max_shared = MAX_SHARED, max_registers = MAX_REGISTERS, max_spill = ANY_SPILL)]
fn scan_tiles(tile: impl Fn()) {
    tile();
}

/// An item of the source: the value to scan, and whatever else its result needs.
#[derive(Clone, Copy)]
pub(crate) struct Term<T, X> {
    pub(crate) value: T,
    pub(crate) extra: X,
}

/// What the scan has for one index.
pub(crate) struct Step<T, X> {
    pub(crate) index: usize,
    pub(crate) extra: X,
    /// The values before it, combined, unless it is the first.
    pub(crate) before: Option<T>,
    /// The same, with its own.
    pub(crate) through: T,
}

/// About the bytes of registers that a term takes. What it has beyond its result is mostly flags and small counts.
const fn held<Term, Result>() -> usize {
    let (term, result) = (size_of::<Term>(), size_of::<Result>());
    if term <= result { result } else { larger(result, term / 2 + 4) }
}

/// Calls `emit` once for each index of an indexed source, and stores what it returns.
///
/// # Safety
///
/// `out` has room for each index.
pub(crate) unsafe fn scan<S: Source<Item = Term<T, X>>, T: Element, X: Copy, U>(
    queue: &dyn Queue,
    source: S,
    combine: impl Fn(T, T) -> T + Copy + Send,
    emit: impl Fn(Step<T, X>) -> U + Copy + Send,
    out: impl Store<U>,
) -> Result<()> {
    let (combine, emit) = (unsynchronised(combine), move |step| thread::unsynchronised(|| emit(step)));
    with_shape!(larger(S::BYTES, held::<Term<T, X>, U>()), [RUN, ROWS] in {
        1 => [16, 2],
        2 => [8, 4],
        4 => [4, 16],
        8 => [2, 8],
        16 => [4, 4],
        32 => [2, 2],
        64 => [1, 2],
        _ => [1, 1],
    } {
        let tiling = Tiling::<RUN, ROWS>::new(source.indices());
        Board::with(queue, tiling.tiles(), |board| {
            scan_tiles::launch(&queue, Grid::blocks(tiling.tiles()), move || {
                tiling.prefetch(&source);
                let tile = board.claim();
                let before_warp = |total| board.before_warp(tile, total, combine);
                // SAFETY: the tiling gives each index to one thread, in aligned runs.
                unsafe {
                    match tiling.part(tile) {
                        Part::Full(starts) => full::<_, _, _, _, RUN, ROWS>(source, starts, combine, before_warp, emit, out),
                        Part::Tail(index) => tail(source, index, combine, before_warp, emit, out),
                    }
                }
            })
        })
    })
}

/// # Safety
///
/// The runs are aligned, lie within the source and `out`, and are this thread's alone.
#[inline(always)]
unsafe fn full<S: Source<Item = Term<T, X>>, T: Element, X: Copy, U, const RUN: usize, const ROWS: usize>(
    source: S,
    starts: [usize; ROWS],
    combine: impl Fn(T, T) -> T + Copy,
    before_warp: impl FnOnce(Option<T>) -> Option<T>,
    emit: impl Fn(Step<T, X>) -> U,
    out: impl Store<U>,
) {
    let (lane, last_lane) = (warp::lane(), WARP_SIZE - 1);
    // SAFETY: the caller's guarantee.
    let loaded = unsafe { source.load::<RUN, ROWS>(starts) };
    let terms: [[_; RUN]; ROWS] = from_fn(|row| from_fn(|k| dense_item_of(&source, loaded[row][k], starts[row] + k)));
    let of_run = |row: usize| (1..RUN).fold(terms[row][0].value, |left, k| combine(left, terms[row][k].value));
    let through_lane: [T; ROWS] = scan_rows(from_fn(of_run), WARP_SIZE, combine);
    let of_rows = || (1..ROWS).fold(through_lane[0], |left, row| combine(left, through_lane[row]));
    let before_warp = before_warp((lane == last_lane).then(of_rows));

    // One rotation gives the first lane each row's total, and the others what comes before them in the row.
    let rotated = of_lane(through_lane, lane + last_lane);
    let mut before_row = before_warp;
    for row in 0..ROWS {
        let joined = before_row.map_or(rotated[row], |before| combine(before, rotated[row]));
        let mut before = if lane == 0 { before_row } else { Some(joined) };
        before_row = Some(of_lane(joined, 0));
        let results = from_fn(|k| {
            let Term { value, extra } = terms[row][k];
            let through = before.map_or(value, |before| combine(before, value));
            emit(Step { index: starts[row] + k, extra, before: before.replace(through), through })
        });
        // SAFETY: the caller's guarantee.
        unsafe { out.store::<RUN>(starts[row], results) };
    }
}

/// # Safety
///
/// `index` lies within the source and `out`, and is this thread's alone.
#[inline(always)]
unsafe fn tail<S: Source<Item = Term<T, X>>, T: Element, X: Copy, U>(
    source: S,
    index: Option<usize>,
    combine: impl Fn(T, T) -> T + Copy,
    before_warp: impl FnOnce(Option<T>) -> Option<T>,
    emit: impl Fn(Step<T, X>) -> U,
    out: impl Store<U>,
) {
    let join = lifted(combine);
    // SAFETY: the caller's guarantee.
    let term = index.map(|index| dense_item_of(&source, unsafe { source.load::<1, 1>([index]) }[0][0], index));
    let [through_lane] = scan_rows([term.map(|term| term.value)], WARP_SIZE, join);
    let in_warp = of_lane_before(through_lane, 1).filter(|_| warp::lane() > 0);
    let before_warp = before_warp(through_lane);
    if let (Some(index), Some(Term { value, extra })) = (index, term) {
        let before = join(before_warp, in_warp);
        let through = before.map_or(value, |before| combine(before, value));
        // SAFETY: the caller's guarantee.
        unsafe { out.store(index, [emit(Step { index, extra, before, through })]) };
    }
}
