//! Combines all items, in their order.
//!
//! Each warp reduces a range, and each block leaves a partial result, which a second launch reduces. The tree depends
//! only on the length, so a sum of floats is the same in every run and on every device.

use crate::element::{Bits, Element};
use crate::source::{Elements, Source, check_indices, item_of, map};
use crate::tile::{Destination, MAX_SHARED, THREADS, WARPS, of_lane_after, sync_block, unsynchronised};
use crate::waiting::check_len;
use std::{array::from_fn, ops::Range};
use warploom::{GpuSlice, GpuSlots, Queue, Result, WARP_SIZE, prelude::*};

#[kernel(block = THREADS, library = true, variants = false, max_shared = MAX_SHARED)]
fn reduce_ranges(range: impl Fn()) {
    range();
}

/// More would even out the last wave, but take the second launch longer.
const MAX_BLOCKS: usize = 8192;

/// An associative operator, and the value that it leaves any other unchanged with.
#[derive(Clone, Copy)]
pub(crate) struct Monoid<T, F> {
    pub(crate) identity: T,
    pub(crate) combine: F,
}

impl<T, F: Fn(T, T) -> T + Copy> Monoid<T, F> {
    pub(super) fn unsynchronised(self) -> Monoid<T, impl Fn(T, T) -> T + Copy> {
        Monoid { identity: self.identity, combine: unsynchronised(self.combine) }
    }
}

/// Evaluates `$body` with the shape in which a warp reduces the source `$S`.
macro_rules! with_reduce_shape {
    ($S:ty, $body:expr) => {
        $crate::tile::with_shape!($crate::tile::larger(<$S>::BYTES, size_of::<<$S>::Item>() / 8), [RUN, ROWS] in {
            0 => [4, 1],
            1 => [16, 2],
            2 => [8, 4],
            4 => [8, 4],
            8 => [4, 4],
            16 => [2, 2],
            32 => [1, 2],
            _ => [1, 1],
        } $body)
    };
}
pub(super) use with_reduce_shape;

/// A block's result, which a panic may have kept it from writing.
#[derive(Clone, Copy)]
#[repr(C)]
struct Partial<T: Copy> {
    is_written: u32,
    value: Bits<T>,
}

// SAFETY: both fields are, and its padding is only ever copied.
unsafe impl<T: Element> Zeroable for Partial<T> {}
// SAFETY: as above.
unsafe impl<T: Element> Pod for Partial<T> {}

/// Writes `finish` of the combined items to the one element of `out`.
pub(crate) fn reduce<S: Source<Item: Element>, U: Element>(
    queue: &dyn Queue,
    source: S,
    monoid: Monoid<S::Item, impl Fn(S::Item, S::Item) -> S::Item + Copy + Send>,
    finish: impl Fn(S::Item) -> U + Copy + Send,
    out: &mut Span<U>,
) -> Result<()> {
    check_len("out", out, 1)?;
    check_indices(&source)?;
    let monoid = monoid.unsynchronised();
    let (per_warp, blocks) = with_reduce_shape!(S, share(source.indices(), WARP_SIZE * RUN * ROWS));
    let mut partials = Buffer::<Partial<S::Item>>::unzeroed_on(&queue, blocks)?;
    let slots = GpuSlots::new(&mut partials);
    reduce_ranges::launch(&queue, Grid::blocks(blocks), move || {
        let partial = slots.get(block::index().x).filter(|_| thread::index().x == 0);
        // A thread that is going to panic may skip a plain store, but not this.
        partial.inspect(|partial| partial.field(|partial| &partial.is_written).atomic().store(0));
        let total = with_reduce_shape!(S, reduce_in_block::<S, RUN, ROWS>(source, per_warp, monoid));
        partial.inspect(|partial| partial.set(Partial { is_written: 1, value: Bits::new(total) }));
    })?;
    finish_partials(queue, &partials, monoid, finish, Destination::new(out))
}

fn finish_partials<T: Element, U: Element>(
    queue: &dyn Queue,
    partials: &Span<Partial<T>>,
    monoid: Monoid<T, impl Fn(T, T) -> T + Copy + Send>,
    finish: impl Fn(T) -> U + Copy + Send,
    out: Destination<U>,
) -> Result<()> {
    let identity = monoid.identity;
    let source = map(Elements(GpuSlice::new(partials)), move |Partial { is_written, value }| {
        // SAFETY: its block wrote the value with the flag.
        if is_written == 1 { unsafe { value.assume_valid() } } else { identity }
    });
    let per_warp = partials.len().div_ceil(WARPS).next_multiple_of(4);
    reduce_ranges::launch(&queue, Grid::blocks(1), move || {
        let total = crate::tile::with_shape!(size_of::<T>(), [RUN, ROWS] in { 8 => [4, 4], 32 => [2, 2], _ => [1, 1] }
            reduce_in_block::<_, RUN, ROWS>(source, per_warp, monoid));
        if thread::index().x == 0 {
            // SAFETY: only this thread writes it.
            unsafe { out.write_if_room(0, finish(total)) };
        }
    })
}

/// The items for each warp, in whole batches, and the blocks that then cover `len`.
fn share(len: usize, batch: usize) -> (usize, usize) {
    let per_warp = len.div_ceil(MAX_BLOCKS * WARPS).max(1).next_multiple_of(batch);
    (per_warp, len.div_ceil(per_warp * WARPS))
}

/// The total of the block's share, in its first thread.
#[device]
fn reduce_in_block<S: Source<Item: Element>, const RUN: usize, const ROWS: usize>(
    source: S,
    per_warp: usize,
    monoid: Monoid<S::Item, impl Fn(S::Item, S::Item) -> S::Item + Copy>,
) -> S::Item {
    #[shared]
    let of_warps: [Bits<S::Item>; WARPS];

    let start = (block::index().x * WARPS + warp::index()) * per_warp;
    let mut total = reduce_in_groups::<S, RUN, ROWS>(source, start..start.saturating_add(per_warp), WARP_SIZE, monoid);
    if warp::lane() == 0 {
        of_warps[warp::index()].set(Bits::new(total));
    }
    sync_block();
    if thread::index().x == 0 {
        // SAFETY: each warp has written its own.
        (1..WARPS).for_each(|warp| total = (monoid.combine)(total, unsafe { of_warps[warp].get().assume_valid() }));
    }
    total
}

/// The total of the items in `range`, for each group of `lanes` lanes, in its first. Every lane of the warp calls it.
///
/// `lanes` is a power of two from `RUN` to 32. The lanes of a group have the same range.
#[device]
pub(super) fn reduce_in_groups<S: Source<Item: Element>, const RUN: usize, const ROWS: usize>(
    source: S,
    range: Range<usize>,
    lanes: usize,
    monoid: Monoid<S::Item, impl Fn(S::Item, S::Item) -> S::Item + Copy>,
) -> S::Item {
    let (Monoid { identity, combine }, lane) = (monoid, warp::lane() & (lanes - 1));
    let end = range.end.min(source.indices());
    let start = range.start.min(end);
    // Whole runs, between a head and a tail of less than one.
    let body_start = start.next_multiple_of(RUN).min(end);
    let body_end = (end / RUN * RUN).max(body_start);
    let (edges, ends) = ([start + lane, body_end + lane], [body_start, end]);
    let has_edges = RUN > 1 && (start < body_start || body_end < end);
    // SAFETY: the indices are before the end.
    let loaded_edges = has_edges.then(|| unsafe { source.load::<1, 2>(edges.map(|edge| edge.min(end - 1))) });

    let (mut total, batch) = (identity, lanes * RUN * ROWS);
    // With a vote in each iteration, a kernel that can panic would poll for that each time.
    let own_batches = (((body_end - body_start).div_ceil(RUN * ROWS) + lanes - 1) >> lanes.ilog2()) as u32;
    let batches = if lanes == WARP_SIZE { own_batches } else { warp::max(own_batches) };
    #[unroll(1)]
    for base in (0..batches).map(|number| body_start + number as usize * batch) {
        let mut rows = [identity; ROWS];
        if base < body_end {
            // Lanes past the end load the last run again, so that no branch comes between the loads.
            let last = ((body_end - base).min(batch) - RUN) as u32;
            let offset = |row: usize| (row as u32 * lanes as u32 + lane as u32) * RUN as u32;
            // SAFETY: those are runs of the body.
            let loaded = unsafe { source.load::<RUN, ROWS>(from_fn(|row| base + offset(row).min(last) as usize)) };
            for row in (0..ROWS).filter(|&row| offset(row) <= last) {
                let item = |k| item_of(&source, loaded[row][k], base + offset(row) as usize + k).unwrap_or(identity);
                rows[row] = (1..RUN).fold(item(0), |left, k| combine(left, item(k)));
            }
        }
        let rows = reduce_rows(rows, lanes, combine);
        if lane == 0 {
            total = combine(total, (1..ROWS).fold(rows[0], |left, row| combine(left, rows[row])));
        }
    }

    if RUN == 1 || !warp::any(has_edges) {
        return total;
    }
    let item = |edge: usize| item_of(&source, loaded_edges.filter(|_| edges[edge] < ends[edge])?[edge][0], edges[edge]);
    let [head, tail] = reduce_rows(from_fn(|edge| item(edge).unwrap_or(identity)), RUN, combine);
    if lane == 0 { combine(combine(head, total), tail) } else { total }
}

/// For each row and group of `lanes`, their values combined, in the group's first lane.
#[inline(always)]
fn reduce_rows<T: Element, const ROWS: usize>(
    mut rows: [T; ROWS],
    lanes: usize,
    combine: impl Fn(T, T) -> T,
) -> [T; ROWS] {
    for distance in (0..WARP_SIZE.ilog2()).map(|step| 1 << step).take_while(|&distance| distance < lanes) {
        let right = of_lane_after(rows, distance);
        // Other lanes would combine what is not adjacent, at which a checked operator might panic.
        if warp::lane().is_multiple_of(2 * distance) {
            (0..ROWS).for_each(|row| rows[row] = combine(rows[row], right[row]));
        }
    }
    rows
}
