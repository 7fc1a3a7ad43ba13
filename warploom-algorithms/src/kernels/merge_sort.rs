//! A stable merge sort for any comparison: each block sorts a tile, and then each pass merges pairs of sorted runs.
//!
//! A comparison may panic, or contradict itself, and must lose no element. So a block writes its tile only if it has
//! taken each input exactly once, and then counts itself as done. A stage runs only if all of the one before is done.
//! The last complete stage therefore holds every element, and is copied back if it is in the temporary.

mod block;

use super::copy::copy_if;
use crate::element::Element;
use crate::tile::{Destination, MAX_SHARED, THREADS, with_shape};
use crate::waiting::uninitialised;
use block::{Runs, merge_path, merge_tile, sort_tile};
use warploom::{
    GpuSlots, Queue, Result, block as this_block, kernel, prelude::Buffer, prelude::Grid, prelude::Span, thread,
};

/// Larger elements are better moved once, by their sorted indices.
pub(crate) const MAX_ELEMENT_BYTES: usize = 32;

#[kernel(block = THREADS, library = true, variants = false, max_shared = MAX_SHARED)]
fn sort_tiles(tile: impl Fn()) {
    tile();
}

#[kernel(block = THREADS, library = true, variants = false, max_shared = 0)]
fn split_runs(tile: impl Fn()) {
    tile();
}

#[kernel(block = THREADS, library = true, variants = false, max_shared = MAX_SHARED)]
fn merge_runs(tile: impl Fn()) {
    tile();
}

/// Stage 0 sorts the tiles, and stage `s` merges runs of `2^(s - 1)` tiles.
#[derive(Clone, Copy)]
struct Stage<'a, T: Element, F, const ITEMS: usize> {
    number: usize,
    from: Destination<'a, T>,
    to: Destination<'a, T>,
    is_less: F,
    /// For each tile, how many elements before it in its pair come from the first run.
    splits: GpuSlots<'a, usize>,
    /// For each stage, how many tiles are done.
    done: GpuSlots<'a, usize>,
}

/// Nothing is written until all memory has been allocated.
pub(crate) fn sort<T: Element>(
    queue: &dyn Queue,
    data: &mut Span<T>,
    is_less: impl Fn(&T, &T) -> bool + Copy + Send,
) -> Result<()> {
    let is_less = move |a: &T, b: &T| thread::unsynchronised(|| is_less(a, b));
    // An odd count keeps the threads' items in different banks.
    with_shape!(size_of::<T>(), [ITEMS] in {
        4 => [23],
        8 => [13],
        16 => [7],
        _ => [3],
    } {
        let tiles = data.len().div_ceil(THREADS * ITEMS);
        let merges = tiles.next_power_of_two().ilog2() as usize;
        // SAFETY: a stage reads it only if the one before has filled it.
        let mut temporary = unsafe { uninitialised(queue, if merges == 0 { 0 } else { data.len() })? };
        let mut words = Buffer::unzeroed_on(&queue, tiles + merges + 1)?;
        words.fill_on(&queue, 0)?;
        let (splits, done) = words.split_at_mut(tiles);
        let (splits, done) = (GpuSlots::new(splits), GpuSlots::new(done));
        let sides = [Destination::new(data), Destination::new(&mut temporary)];
        // The last stage writes to the span.
        let side_after = move |stage: usize| (merges - stage) % 2;

        let stage = Stage::<T, _, ITEMS> { number: 0, from: sides[0], to: sides[side_after(0)], is_less, splits, done };
        sort_tiles::launch(&queue, Grid::blocks(tiles), move || stage.sort())?;
        for number in 1..=merges {
            let stage = Stage { number, from: sides[side_after(number - 1)], to: sides[side_after(number)], ..stage };
            split_runs::launch(&queue, Grid::cover(tiles), move || stage.split())?;
            merge_runs::launch(&queue, Grid::blocks(tiles), move || stage.merge())?;
        }
        // SAFETY: that stage has filled the temporary.
        unsafe { copy_if(queue, sides[1], sides[0], ends_in_temporary(done, tiles)) }
    })
}

/// Whether the last complete stage wrote to the temporary, as every other one does.
#[inline]
fn ends_in_temporary(done: GpuSlots<usize>, tiles: usize) -> impl Fn() -> bool + Copy + Send {
    move || {
        let complete = done.iter().filter(|done| done.get() == tiles).count();
        complete > 0 && (done.len() - complete) % 2 == 1
    }
}

impl<T: Element, F: Fn(&T, &T) -> bool + Copy, const ITEMS: usize> Stage<'_, T, F, ITEMS> {
    const TILE: usize = THREADS * ITEMS;

    #[inline(always)]
    fn sort(self) {
        let start = this_block::index().x * Self::TILE;
        let count = (self.from.len() - start).min(Self::TILE);
        // SAFETY: the tile lies within both spans, and is this block's alone.
        unsafe { sort_tile::<T, ITEMS>(self.from, self.to, start, count, self.is_less) };
        self.finish_tile();
    }

    #[inline(always)]
    fn split(self) {
        let tile = thread::global_index().x;
        if let Some(split) = self.splits.get(tile).filter(|_| self.can_run()) {
            let Runs { first, second } = self.pair_of(tile);
            // SAFETY: the search stays within the runs, which the stage before has filled.
            let read = |index| unsafe { self.from.read(index) };
            let (in_first, in_second) = (|i| read(first.start + i), |i| read(second.start + i));
            let before = tile * Self::TILE - first.start;
            split.set(merge_path(before, [first.len(), second.len()], |i, j| {
                (self.is_less)(&in_second(j), &in_first(i))
            }));
        }
    }

    #[inline(always)]
    fn merge(self) {
        let tile = this_block::index().x;
        let (Runs { first, second }, start) = (self.pair_of(tile), tile * Self::TILE);
        let end = (start + Self::TILE).min(second.end);
        let split = |tile: usize| self.splits.get(tile).map_or(0, |split| split.get());
        let from_first = (if start == first.start { 0 } else { split(tile) })..(if end == second.end {
            first.len()
        } else {
            split(tile + 1)
        });
        let from_second =
            (start - first.start).wrapping_sub(from_first.start)..(end - first.start).wrapping_sub(from_first.end);
        let is_within = |part: &std::ops::Range<usize>, len: usize| part.start <= part.end && part.end <= len;
        if !(self.can_run() && is_within(&from_first, first.len()) && is_within(&from_second, second.len())) {
            return;
        }
        let parts = Runs {
            first: first.start + from_first.start..first.start + from_first.end,
            second: second.start + from_second.start..second.start + from_second.end,
        };
        // SAFETY: the parts lie within what the stage before has filled, and are as long as the tile.
        unsafe { merge_tile::<T, ITEMS>(self.from, parts, self.to, start, self.is_less) };
        self.finish_tile();
    }

    #[inline(always)]
    fn can_run(self) -> bool {
        self.done.get(self.number - 1).is_some_and(|done| done.get() == self.splits.len())
    }

    #[inline(always)]
    fn finish_tile(self) {
        if let Some(done) = self.done.get(self.number).filter(|_| thread::index().x == 0) {
            done.atomic().fetch_add(1);
        }
    }

    /// The runs that this stage merges into `tile` and its neighbours.
    #[inline(always)]
    fn pair_of(self, tile: usize) -> Runs<usize> {
        let (start, width) = ((tile >> self.number << self.number) * Self::TILE, Self::TILE << (self.number - 1));
        let (middle, end) = ((start + width).min(self.from.len()), (start + 2 * width).min(self.from.len()));
        Runs { first: start..middle, second: middle..end }
    }
}
