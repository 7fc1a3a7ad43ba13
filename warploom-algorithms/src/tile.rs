//! How the blocks of a kernel share a source, and what their threads do together.
//!
//! A block takes one *tile*. In a full tile, each warp has `ROWS` consecutive rows, and each lane a *run* of `RUN`
//! consecutive items in every row. A run is about 16 bytes, so a row is one coalesced access. What is left after the
//! last full tile goes into *tail* tiles of one item for each thread, so that only their short code tests for the end.

mod destination;
mod exchange;
mod look_back;
mod runs;

pub(crate) use destination::{Destination, Store};
pub(crate) use exchange::{
    lifted, of_lane, of_lane_after, of_lane_before, scan_rows, sync_block, sync_block_if, sync_warp, unsynchronised,
};
pub(crate) use look_back::Board;
pub(crate) use runs::{load_runs, prefetch};

use crate::source::Source;
use warploom::{Slot, WARP_SIZE, block, thread, warp};

/// In each block.
pub(crate) const THREADS: usize = 256;
pub(crate) const WARPS: usize = THREADS / WARP_SIZE;

/// The budget of shared memory that every architecture can meet.
pub(crate) const MAX_SHARED: usize = 64 * 1024;

/// A user cannot raise a budget, so one on registers must let large types and closures spill.
pub(crate) const ANY_SPILL: usize = 1 << 19;

/// The tiles of `len` indices.
#[derive(Clone, Copy)]
pub(crate) struct Tiling<const RUN: usize, const ROWS: usize> {
    len: usize,
    full_tiles: usize,
}

/// One thread's part of a tile.
pub(crate) enum Part<const ROWS: usize> {
    /// The start of each of its runs.
    Full([usize; ROWS]),
    /// Its index, unless that is past the end.
    Tail(Option<usize>),
}

impl<const RUN: usize, const ROWS: usize> Tiling<RUN, ROWS> {
    const FULL: usize = THREADS * RUN * ROWS;

    pub(crate) fn new(len: usize) -> Self {
        Self::with_at_least(1, len)
    }

    /// With only tail tiles, unless there would be `full_tiles` full ones.
    pub(crate) fn with_at_least(full_tiles: usize, len: usize) -> Self {
        let all = len / Self::FULL;
        Tiling { len, full_tiles: if Self::FULL > THREADS && all >= full_tiles { all } else { 0 } }
    }

    #[inline(always)]
    pub(crate) fn tiles(self) -> usize {
        self.full_tiles + (self.len - self.full_tiles * Self::FULL).div_ceil(THREADS)
    }

    /// Starts on the tile with the block's index, while the block waits to claim one. That is the same or a near one.
    #[inline(always)]
    pub(crate) fn prefetch(self, source: &impl Source) {
        if block::index().x < self.full_tiles {
            source.prefetch(block::index().x * Self::FULL, Self::FULL);
        }
    }

    /// The running thread's part of `tile`.
    #[inline(always)]
    pub(crate) fn part(self, tile: usize) -> Part<ROWS> {
        if Self::FULL > THREADS && tile < self.full_tiles {
            let first = tile * Self::FULL + (warp::index() * ROWS * WARP_SIZE + warp::lane()) * RUN;
            return Part::Full(std::array::from_fn(|row| first + row * WARP_SIZE * RUN));
        }
        let index = self.full_tiles * Self::FULL + (tile - self.full_tiles) * THREADS + thread::index().x;
        Part::Tail((index < self.len).then_some(index))
    }
}

/// Evaluates `$body` with the constants of the first row whose limit `$size` is within. No other row is compiled.
macro_rules! with_shape {
    ($size:expr, $names:tt in { $($limit:literal => $values:tt,)* _ => $last:tt $(,)? } $body:expr) => {
        $(if const { $size <= $limit } {
            $crate::tile::with_shape!(@define $names $values);
            $body
        } else)* {
            $crate::tile::with_shape!(@define $names $last);
            $body
        }
    };
    (@define [$($name:ident),*] [$($value:expr),*]) => { $(const $name: usize = $value;)* };
}
pub(crate) use with_shape;

/// `Ord::max`, for constant expressions.
pub(crate) const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

/// The slots of all the rows of a shared array.
#[inline(always)]
pub(crate) fn flattened<T, const INNER: usize, const OUTER: usize>(slot: &Slot<[[T; INNER]; OUTER]>) -> &[Slot<T>] {
    // SAFETY: a slot of an array is an array of slots.
    unsafe { std::slice::from_raw_parts(slot.as_ptr().cast(), INNER * OUTER) }
}
