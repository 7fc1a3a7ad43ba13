//! Sorts or merges one tile in shared memory. The block ends, with nothing written, if its threads' shares of a merge
//! overlap or leave a gap, as an inconsistent comparison can make them.

use crate::element::{Bits, Element};
use crate::tile::{Destination, THREADS, sync_block, sync_block_if};
use std::{array::from_fn, ops::Range};
use warploom::prelude::*;

/// Two sorted runs.
pub(super) struct Runs<I> {
    pub(super) first: Range<I>,
    pub(super) second: Range<I>,
}

/// How many of the first `count` merged elements come from the first run: Odeh and others' merge path.
///
/// `overtakes(i, j)` is whether element `j` of the second run goes before element `i` of the first.
#[inline(always)]
pub(super) fn merge_path<I>(count: I, [first, second]: [I; 2], overtakes: impl Fn(I, I) -> bool) -> I
where
    I: Copy + Ord + From<u8> + std::ops::Add<Output = I> + std::ops::Sub<Output = I> + std::ops::Shr<u8, Output = I>,
{
    let (mut low, mut high, one) = (count.max(second) - second, count.min(first), I::from(1));
    while low < high {
        let middle = (low + high) >> 1;
        if overtakes(middle, count - one - middle) { high = middle } else { low = middle + one }
    }
    low
}

/// The block's tile, whose first `count` elements are valid between barriers. Thread `t` has `ITEMS` from `t * ITEMS`.
#[derive(Clone, Copy)]
struct Tile<'a, T: Element, const ITEMS: usize> {
    elements: &'a [Slot<Bits<T>>],
    /// Where each thread starts in its first run.
    splits: &'a Slot<[u32; THREADS]>,
    count: u32,
}

/// # Safety
///
/// The `count` elements from `start` are valid in `from`, are within `to`, and are this block's alone. There is at
/// least one, and at most a tile.
#[device]
pub(super) unsafe fn sort_tile<T: Element, const ITEMS: usize>(
    from: Destination<T>,
    to: Destination<T>,
    start: usize,
    count: usize,
    is_less: impl Fn(&T, &T) -> bool + Copy,
) {
    let (t, count) = (thread::index().x as u32, count as u32);
    // SAFETY: the caller's guarantee.
    let tile = unsafe { Tile::<T, ITEMS>::load(count, |i| from.read(start + i as usize)) };
    let own = t * ITEMS as u32;
    let mut items: [T; ITEMS] = from_fn(|k| tile.get(own + k as u32));
    // Odd-even transposition is stable.
    #[unroll(1)]
    for _ in 0..ITEMS.div_ceil(2) {
        for k in (0..ITEMS / 2).map(|pair| 2 * pair).chain((0..(ITEMS - 1) / 2).map(|pair| 2 * pair + 1)) {
            let (left, right) = (items[k], items[k + 1]);
            let is_reversed = own + k as u32 + 1 < count && is_less(&right, &left);
            (items[k], items[k + 1]) = if is_reversed { (right, left) } else { (left, right) };
        }
    }
    sync_block();
    tile.put(items, true);

    #[unroll(1)]
    for threads in (1..=THREADS.ilog2()).map(|round| 1 << round) {
        let (start, width) = ((t & !(threads - 1)) * ITEMS as u32, threads / 2 * ITEMS as u32);
        let [start, middle, end] = [start, start + width, start + 2 * width].map(|bound| bound.min(count));
        tile.merge(Runs { first: start..middle, second: middle..end }, (t + 1).is_multiple_of(threads), is_less);
    }
    // SAFETY: the caller's guarantee.
    unsafe { tile.store(to, start) };
}

/// # Safety
///
/// The `parts` are valid in `from`, and have at least one element and at most a tile. That many from `start` are within
/// `to`, and are this block's alone.
#[inline(always)]
pub(super) unsafe fn merge_tile<T: Element, const ITEMS: usize>(
    from: Destination<T>,
    Runs { first, second }: Runs<usize>,
    to: Destination<T>,
    start: usize,
    is_less: impl Fn(&T, &T) -> bool + Copy,
) {
    let (middle, count) = (first.len() as u32, (first.len() + second.len()) as u32);
    let base = |i: u32| if i < middle { first.start } else { second.start - middle as usize };
    // SAFETY: the caller's guarantee.
    unsafe {
        let tile = Tile::<T, ITEMS>::load(count, |i| from.read(base(i) + i as usize));
        tile.merge(Runs { first: 0..middle, second: middle..count }, thread::index().x + 1 == THREADS, is_less);
        tile.store(to, start);
    }
}

impl<T: Element, const ITEMS: usize> Tile<'_, T, ITEMS> {
    /// # Safety
    ///
    /// `count` is at least one, and at most a tile.
    #[device]
    unsafe fn load(count: u32, read: impl Fn(u32) -> T) -> Self {
        #[shared]
        let elements: [[Bits<T>; THREADS]; ITEMS];
        #[shared]
        let splits: [u32; THREADS];

        // A short tile is padded with its last element, so that all of it is valid.
        let t = thread::index().x;
        let loaded: [T; ITEMS] = from_fn(|k| read(((k * THREADS + t) as u32).min(count - 1)));
        (0..ITEMS).for_each(|k| elements[k][t].set(Bits::new(loaded[k])));
        sync_block();
        Tile { elements: crate::tile::flattened(elements), splits, count }
    }

    /// Past the end, it is some other element.
    #[inline(always)]
    fn get(self, index: u32) -> T {
        // SAFETY: every thread filled its part before the last barrier.
        unsafe { self.elements[index.min((THREADS * ITEMS - 1) as u32) as usize].get().assume_valid() }
    }

    /// Replaces this thread's elements, once no thread is reading.
    #[inline(always)]
    fn put(self, items: [T; ITEMS], is_consistent: bool) {
        (0..ITEMS).for_each(|k| self.elements[thread::index().x * ITEMS + k].set(Bits::new(items[k])));
        sync_block_if(is_consistent);
    }

    /// Merges the adjacent `runs` that hold this thread's elements. `is_last` says that no later thread has the same.
    #[inline(always)]
    fn merge(self, Runs { first, second }: Runs<u32>, is_last: bool, is_less: impl Fn(&T, &T) -> bool) {
        let t = thread::index().x;
        let before = ((t * ITEMS) as u32).min(second.end) - first.start;
        let lens = [first.end - first.start, second.end - second.start];
        let split = merge_path(before, lens, |i, j| is_less(&self.get(second.start + j), &self.get(first.start + i)));
        let (mut i, mut j) = (first.start + split, second.start + before - split);
        self.splits[t].set(i);

        let (mut left, mut right) = (self.get(i), self.get(j));
        let items = from_fn(|_| {
            let takes_right = j < second.end && (i >= first.end || is_less(&right, &left));
            let item = if takes_right { right } else { left };
            (i, j) = (i + u32::from(!takes_right), j + u32::from(takes_right));
            let next = self.get(if takes_right { j } else { i });
            (left, right) = if takes_right { (left, next) } else { (next, right) };
            item
        });
        sync_block();
        self.put(items, is_last || i.min(first.end) == self.splits[(t + 1) % THREADS].get());
    }

    /// # Safety
    ///
    /// The tile's elements from `start` are within `to`, and are this block's alone.
    #[inline(always)]
    unsafe fn store(self, to: Destination<T>, start: usize) {
        for index in (0..ITEMS).map(|k| k * THREADS + thread::index().x) {
            if (index as u32) < self.count {
                // SAFETY: the caller's guarantee.
                unsafe { to.write(start + index, self.get(index as u32)) };
            }
        }
    }
}
