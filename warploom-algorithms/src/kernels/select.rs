//! Packs the items that a source has into one span, or deals them to two, in their order and in one pass.
//!
//! Each warp first packs its items in shared memory, which frees its registers while it waits for the earlier tiles,
//! and makes its stores coalesce.

use crate::element::{Bits, Element};
use crate::source::{Source, item_of};
use crate::tile::{Board, Destination, MAX_SHARED, Part, THREADS, Tiling, WARPS, larger, of_lane, with_shape};
use crate::waiting::check_len;
use std::array::from_fn;
use warploom::{Queue, Result, WARP_SIZE, prelude::*};

#[kernel(block = THREADS, library = true, variants = false, max_shared = MAX_SHARED)]
fn select_tiles(tile: impl Fn()) {
    tile();
}

/// An item of the source.
pub(crate) struct Selected<T> {
    pub(crate) value: T,
    /// Whether it goes to the second span, if there are two.
    pub(crate) is_second: bool,
}

/// Within a warp, the counts of both sides share a word.
const SIDE_BITS: u32 = 16;

#[inline(always)]
fn one<const SIDES: usize>(is_second: bool) -> u32 {
    if SIDES == 2 && is_second { 1 << SIDE_BITS } else { 1 }
}

#[inline(always)]
fn count_of<const SIDES: usize>(counts: u32, side: usize) -> usize {
    (if SIDES == 1 { counts } else { counts >> (side as u32 * SIDE_BITS) & 0xffff }) as usize
}

#[derive(Clone, Copy)]
struct Job<'a, S, T: Element, const SIDES: usize> {
    source: S,
    outs: [Destination<'a, T>; SIDES],
    counts: Destination<'a, usize>,
    board: Board<'a, [usize; SIDES]>,
    tiles: usize,
}

/// Writes as many items as fit to each of `outs`, and how many it has, or would have, to `counts`.
pub(crate) fn select<S: Source<Item = Selected<T>>, T: Element, const SIDES: usize>(
    queue: &dyn Queue,
    source: S,
    outs: [&mut Span<T>; SIDES],
    counts: &mut Span<usize>,
) -> Result<()> {
    check_len(if SIDES == 1 { "count" } else { "counts" }, counts, SIDES)?;
    if source.indices() == 0 {
        return counts.fill_on(&queue, 0);
    }
    let (outs, counts) = (outs.map(Destination::new), Destination::new(counts));
    with_shape!(larger(S::BYTES, size_of::<T>()), [RUN, ROWS] in {
        1 => [16, 4],
        2 => [8, 4],
        4 => [4, 12],
        8 => [2, 8],
        16 => [1, 8],
        32 => [1, 4],
        64 => [1, 2],
        _ => [1, 1],
    } {
        let tiling = Tiling::<RUN, ROWS>::new(source.indices());
        Board::with(queue, tiling.tiles(), |board| {
            let job = Job { source, outs, counts, board, tiles: tiling.tiles() };
            select_tiles::launch(&queue, Grid::blocks(job.tiles), move || {
                tiling.prefetch(&source);
                let tile = job.board.claim();
                // SAFETY: the tiling gives each index to one thread, in aligned runs.
                unsafe {
                    match tiling.part(tile) {
                        Part::Full(starts) if const { RUN * ROWS > 1 } => job.full::<RUN, ROWS>(tile, starts),
                        Part::Full(_) => {}
                        Part::Tail(index) => job.tail(tile, index),
                    }
                }
            })
        })
    })
}

impl<S: Source<Item = Selected<T>>, T: Element, const SIDES: usize> Job<'_, S, T, SIDES> {
    /// # Safety
    ///
    /// The runs are aligned, and lie within the source.
    #[device]
    unsafe fn full<const RUN: usize, const ROWS: usize>(&self, tile: usize, starts: [usize; ROWS]) {
        #[shared]
        let staged: [[[[Bits<T>; RUN]; ROWS]; WARP_SIZE]; WARPS];

        // The first side fills the warp's part from the front, and the second from the back.
        let (staged, last) = (staged[warp::index()].as_ptr().cast::<Slot<Bits<T>>>(), RUN * ROWS * WARP_SIZE - 1);
        // SAFETY: the warp has no more items than its part holds.
        let place = |side: usize, rank: usize| unsafe { &*staged.add(if side == 0 { rank } else { last - rank }) };
        // SAFETY: the caller's guarantee.
        let loaded = unsafe { self.source.load::<RUN, ROWS>(starts) };
        let mut of_warp = 0;
        for row in 0..ROWS {
            let items: [_; RUN] = from_fn(|k| item_of(&self.source, loaded[row][k], starts[row] + k));
            let weight = |k: usize| items[k].as_ref().map_or(0, |item| one::<SIDES>(item.is_second));
            let (mut before, of_row) = count_in_warp((0..RUN).map(weight).sum());
            before += of_warp;
            for (k, item) in items.iter().enumerate() {
                if let &Some(Selected { value, is_second }) = item {
                    let side = usize::from(SIDES == 2 && is_second);
                    place(side, count_of::<SIDES>(before, side)).set(Bits::new(value));
                }
                before += weight(k);
            }
            of_warp += of_row;
        }

        let firsts = self.before_warp(tile, of_warp);
        for (side, (out, first)) in self.outs.iter().zip(firsts).enumerate() {
            let count = count_of::<SIDES>(of_warp, side).min(out.len().saturating_sub(first)) as u32;
            // Each store then covers whole sectors.
            let mut rank = (warp::lane() as u32).wrapping_sub(first as u32) % WARP_SIZE as u32;
            #[unroll(4)]
            while rank < count {
                // SAFETY: the warp has staged that many, and no other has these indices.
                unsafe { out.write(first + rank as usize, place(side, rank as usize).get().assume_valid()) };
                rank += WARP_SIZE as u32;
            }
        }
    }

    /// # Safety
    ///
    /// `index` lies within the source.
    #[inline(always)]
    unsafe fn tail(&self, tile: usize, index: Option<usize>) {
        // SAFETY: the caller's guarantee.
        let item =
            index.and_then(|index| item_of(&self.source, unsafe { self.source.load::<1, 1>([index]) }[0][0], index));
        let (before, of_warp) = count_in_warp(item.as_ref().map_or(0, |item| one::<SIDES>(item.is_second)));
        let firsts = self.before_warp(tile, of_warp);
        let Some(Selected { value, is_second }) = item else { return };
        for side in (0..SIDES).filter(|&side| side == usize::from(SIDES == 2 && is_second)) {
            // SAFETY: no other item has this rank.
            unsafe { self.outs[side].write_if_room(firsts[side] + count_of::<SIDES>(before, side), value) };
        }
    }

    /// The items before this warp's, for each side. The last warp of all also writes the counts.
    #[inline(always)]
    fn before_warp(&self, tile: usize, of_warp: u32) -> [usize; SIDES] {
        let own = from_fn(|side| count_of::<SIDES>(of_warp, side));
        let add = |a: [usize; SIDES], b: [usize; SIDES]| from_fn(|side| a[side] + b[side]);
        let before = self.board.before_warp(tile, Some(own), add).unwrap_or([0; SIDES]);
        if tile + 1 == self.tiles && thread::index().x + 1 == THREADS {
            // SAFETY: only this thread writes them.
            (0..SIDES).for_each(|side| unsafe { self.counts.write_if_room(side, before[side] + own[side]) });
        }
        before
    }
}

/// The sum of `own` over the lanes before this one, and over all.
#[inline(always)]
fn count_in_warp(own: u32) -> (u32, u32) {
    let through = warp::inclusive_scan(own, u32::wrapping_add);
    // This also finds a lane that missed the scan.
    (through - own, of_lane(through, WARP_SIZE - 1))
}
