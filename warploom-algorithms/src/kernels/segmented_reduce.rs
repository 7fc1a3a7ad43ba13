//! Combines the items of each segment, however their lengths are spread.
//!
//! A lane, part of a warp or a whole one reduces a segment, by its length. A *long* one is cut into pieces at the
//! multiples of [`PIECE`]. A second launch gives each piece a warp, and the last to finish combines the pieces.

use super::reduce::{Monoid, reduce_in_groups, with_reduce_shape};
use crate::element::Element;
use crate::offsets::{IndexType, segment, segments};
use crate::source::{Counter, Source, item_of, map};
use crate::tile::{Destination, THREADS, WARPS, of_lane, sync_warp, with_shape};
use crate::waiting::{check_len, uninitialised};
use std::{array::from_fn, ops::Range};
use warploom::{GpuSlice, GpuSlots, Ordering, Queue, Result, WARP_SIZE, prelude::*};

/// The longest segment for one lane.
const SHORT: usize = 48;
/// The longest segment for part of a warp, and the lanes of that.
const MEDIUM: usize = 512;
const MEDIUM_LANES: usize = 8;
/// The longest segment for one warp.
const PIECE: usize = 8192;
/// About how many items a warp should have, in segments of the mean length.
const ITEMS_PER_WARP: usize = 4096;

#[kernel(block = THREADS, library = true, variants = false, max_shared = 0)]
fn reduce_segments(segments: impl Fn()) {
    segments();
}

#[kernel(block = THREADS, library = true, variants = false, max_shared = 0)]
fn reduce_long_segments(pieces: impl Fn()) {
    pieces();
}

/// Stands at a multiple of [`PIECE`].
#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Piece {
    /// One more than the long segment that holds it, or zero.
    owner: usize,
    /// In a segment's first piece: how many of its pieces are done.
    done: usize,
}

#[derive(Clone, Copy)]
struct Job<'a, S, T, F, O, G> {
    source: S,
    monoid: Monoid<T, F>,
    offsets: GpuSlice<'a, O>,
    pieces: GpuSlots<'a, Piece>,
    /// Takes a segment and its total, once for each.
    write: G,
}

/// Writes `finish` of each segment's combined items.
pub(crate) fn reduce<S: Source<Item: Element>, O: IndexType, U: Element>(
    queue: &dyn Queue,
    source: S,
    offsets: &Span<O>,
    monoid: Monoid<S::Item, impl Fn(S::Item, S::Item) -> S::Item + Copy + Send>,
    finish: impl Fn(S::Item) -> U + Copy + Send,
    out: &mut Span<U>,
) -> Result<()> {
    let (len, segments) = (source.indices(), segments(offsets)?);
    check_len("out", out, segments)?;
    let mut pieces = Buffer::<Piece>::unzeroed_on(&queue, if len > PIECE { len.div_ceil(PIECE) } else { 0 })?;
    // SAFETY: a segment's totals are read only once all of its pieces are done.
    let mut totals = unsafe { uninitialised(queue, pieces.len())? };
    pieces.fill_on(&queue, Piece::zeroed())?;

    let (out, totals) = (Destination::new(out), Destination::new(&mut totals));
    // SAFETY: one thread finishes each segment.
    let write = move |segment, total| unsafe { out.write_if_room(segment, thread::unsynchronised(|| finish(total))) };
    let monoid = monoid.unsynchronised();
    let job = Job { source, monoid, offsets: GpuSlice::new(offsets), pieces: GpuSlots::new(&mut pieces), write };
    let per_warp = (ITEMS_PER_WARP / (len / segments.max(1)).max(1)).clamp(1, WARP_SIZE);
    reduce_segments::launch(&queue, Grid::blocks(segments.div_ceil(per_warp * WARPS)), move || job.segments(per_warp))?;
    let blocks = job.pieces.len().div_ceil(WARPS).min(super::one_wave(queue) / 2);
    reduce_long_segments::launch(&queue, Grid::blocks(blocks), move || job.pieces(totals))
}

/// The pieces of a long segment. The first starts with the segment, which may be before its multiple.
#[inline(always)]
fn pieces_of(range: &Range<usize>) -> Range<usize> {
    range.start.div_ceil(PIECE)..range.end.div_ceil(PIECE)
}

/// The range that `lane` has as its `own`.
#[inline(always)]
fn range_of(lane: usize, own: &Range<usize>) -> Range<usize> {
    let [start, end] = of_lane([own.start, own.end], lane);
    start..end
}

/// The lanes in which `vote` holds.
#[inline(always)]
fn lanes_with(vote: bool) -> impl Iterator<Item = usize> {
    let masks = std::iter::successors(Some(warp::ballot(vote)), |mask| Some(mask & mask.wrapping_sub(1)));
    masks.take_while(|&mask| mask != 0).map(|mask| mask.trailing_zeros() as usize)
}

impl<S, T, F, O, G> Job<'_, S, T, F, O, G>
where
    S: Source<Item = T>,
    T: Element,
    F: Fn(T, T) -> T + Copy,
    O: IndexType,
    G: Fn(usize, T),
{
    /// Each of the warp's first `per_warp` lanes has a segment.
    #[inline(always)]
    fn segments(&self, per_warp: usize) {
        let (lane, first) = (warp::lane(), (block::index().x * WARPS + warp::index()) * per_warp);
        let is_own = lane < per_warp && first + lane + 1 < self.offsets.len();
        let own = if is_own { segment(&self.offsets, first + lane, self.source.indices()) } else { 0..0 };
        if is_own && own.len() <= SHORT {
            (self.write)(first + lane, self.reduce_in_lane(own.clone()));
        }
        for other in lanes_with(own.len() > PIECE) {
            let pieces = self.pieces.get(pieces_of(&range_of(other, &own))).unwrap_or_default();
            for piece in pieces.iter().skip(lane).step_by(WARP_SIZE) {
                piece.field(|piece| &piece.owner).atomic().store(first + other + 1);
            }
        }
        let mut medium = warp::ballot((SHORT + 1..=MEDIUM).contains(&own.len()));
        let mut large = warp::ballot((MEDIUM + 1..=PIECE).contains(&own.len()));
        while medium | large != 0 {
            with_reduce_shape!(S, {
                // Each group takes the next segment that is left.
                let (lanes, left) = if large != 0 { (WARP_SIZE, large) } else { (RUN.max(MEDIUM_LANES), medium) };
                let without_first = |count: usize| (0..count).fold(left, |left, _| left & left.wrapping_sub(1));
                let other = without_first(lane >> lanes.ilog2()).trailing_zeros() as usize;
                *(if large != 0 { &mut large } else { &mut medium }) = without_first(WARP_SIZE >> lanes.ilog2());
                let range = Some(range_of(other, &own)).filter(|_| other < WARP_SIZE).unwrap_or(0..0);
                let total = reduce_in_groups::<S, RUN, ROWS>(self.source, range, lanes, self.monoid);
                if lane & (lanes - 1) == 0 && other < WARP_SIZE {
                    (self.write)(first + other, total);
                }
            });
        }
    }

    /// `range` is within the source.
    #[device]
    fn reduce_in_lane(&self, range: Range<usize>) -> T {
        const BATCH: usize = 4;
        let (Monoid { identity, combine }, end) = (self.monoid, range.end);
        let mut total = identity;
        #[unroll(1)]
        for base in range.step_by(BATCH) {
            // SAFETY: the indices are before the end.
            let loaded = unsafe { self.source.load::<1, BATCH>(from_fn(|k| (base + k).min(end - 1))) };
            for k in (0..BATCH).filter(|k| base + k < end) {
                total = combine(total, item_of(&self.source, loaded[k][0], base + k).unwrap_or(identity));
            }
        }
        total
    }

    /// The warps take the pieces in turn. Each looks at 32 of its own at once, since most have no owner.
    #[inline(always)]
    fn pieces(&self, totals: Destination<T>) {
        let (warp, warps) = (block::index().x * WARPS + warp::index(), grid::size().x * WARPS);
        for first in (warp..self.pieces.len()).step_by(warps * WARP_SIZE) {
            let owner = self.owner(first + warp::lane() * warps);
            for other in lanes_with(owner != 0) {
                self.piece(first + other * warps, of_lane(owner, other), totals);
            }
        }
    }

    #[inline(always)]
    fn owner(&self, piece: usize) -> usize {
        self.pieces.get(piece).map_or(0, |piece| piece.field(|piece| &piece.owner).get())
    }

    #[inline(always)]
    fn piece(&self, piece: usize, owner: usize, totals: Destination<T>) {
        let whole = segment(&self.offsets, owner - 1, self.source.indices());
        let all = pieces_of(&whole);
        // Offsets that decrease somewhere else can make segments overlap.
        let Some(first) = self.pieces.get(all.start).filter(|_| self.owner(all.start) == owner) else { return };
        let range = if piece == all.start { whole.start } else { piece * PIECE }..whole.end.min((piece + 1) * PIECE);
        let total = with_reduce_shape!(S, reduce_in_groups::<S, RUN, ROWS>(self.source, range, WARP_SIZE, self.monoid));
        let is_last = warp::lane() == 0 && {
            // SAFETY: this warp alone has the piece.
            unsafe { totals.write_if_room(piece, total) };
            fence(Ordering::Release);
            first.field(|piece| &piece.done).atomic().fetch_add(1) + 1 == all.len()
        };
        if warp::any(is_last) {
            if is_last {
                fence(Ordering::Acquire);
            }
            warp::sync();
            sync_warp();
            // SAFETY: only this segment's pieces are read, and all are done.
            let totals = map(Counter::up_to(totals.len()), move |piece| unsafe { totals.read(piece) });
            let total = with_shape!(size_of::<T>(), [ROWS] in { 8 => [8], _ => [1] }
                reduce_in_groups::<_, 1, ROWS>(totals, all, WARP_SIZE, self.monoid));
            if is_last {
                (self.write)(owner - 1, total);
            }
        }
    }
}
