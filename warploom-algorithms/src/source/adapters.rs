//! The sources that are made of others.

use super::{Sealed, Source, dense_item_of};
use std::array::from_fn;

/// Passes each index and its item, if it has one, through a function.
///
/// The functions below are not generic over the source, or a chain's type would double in length with each adapter.
#[derive(Clone, Copy)]
struct Then<S, F>(S, F);

pub(crate) fn map<S: Source, U>(source: S, f: impl Fn(S::Item) -> U + Copy + Send) -> impl Source<Item = U> {
    fn step<T, U>(f: impl Fn(T) -> U + Copy + Send) -> impl Fn(usize, Option<T>) -> Option<U> + Copy + Send {
        move |_, item| Some(f(item?))
    }
    Then(source, step(f))
}

pub(crate) fn filter_map<S: Source, U>(
    source: S,
    f: impl Fn(S::Item) -> Option<U> + Copy + Send,
) -> impl Source<Item = U> {
    fn step<T, U>(f: impl Fn(T) -> Option<U> + Copy + Send) -> impl Fn(usize, Option<T>) -> Option<U> + Copy + Send {
        move |_, item| f(item?)
    }
    Then(source, step(f))
}

pub(crate) fn enumerate<S: Source>(source: S) -> impl Source<Item = (usize, S::Item)> {
    fn step<T>(index: usize, item: Option<T>) -> Option<(usize, T)> {
        Some((index, item?))
    }
    Then(source, step)
}

/// Has an item at each index: `None` where `source` has none.
pub(crate) fn densify<S: Source>(source: S) -> impl Source<Item = Option<S::Item>> {
    fn step<T>(_: usize, item: Option<T>) -> Option<Option<T>> {
        Some(item)
    }
    Then(source, step)
}

impl<S, F> Sealed for Then<S, F> {}

impl<S: Source, U, F: Fn(usize, Option<S::Item>) -> Option<U> + Copy + Send> Source for Then<S, F> {
    type Item = U;
    type Loaded = S::Loaded;
    const BYTES: usize = S::BYTES;
    const WRITES: bool = S::WRITES;

    #[inline(always)]
    fn indices(&self) -> usize {
        self.0.indices()
    }

    #[inline(always)]
    unsafe fn load<const RUN: usize, const ROWS: usize>(&self, starts: [usize; ROWS]) -> [[S::Loaded; RUN]; ROWS] {
        // SAFETY: the caller's guarantee.
        unsafe { self.0.load(starts) }
    }

    #[inline(always)]
    fn prefetch(&self, start: usize, count: usize) {
        self.0.prefetch(start, count);
    }

    #[inline(always)]
    unsafe fn item(&self, loaded: &mut S::Loaded, index: usize) -> Option<U> {
        // SAFETY: the caller's guarantee.
        self.1(index, unsafe { self.0.item(loaded, index) })
    }

    #[inline(always)]
    unsafe fn store<const RUN: usize>(&self, start: usize, run: [S::Loaded; RUN]) {
        // SAFETY: the caller's guarantee.
        unsafe { self.0.store(start, run) }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Zip<A, B>(pub(crate) A, pub(crate) B);

impl<A, B> Sealed for Zip<A, B> {}

impl<A: Source, B: Source> Source for Zip<A, B> {
    type Item = (A::Item, B::Item);
    type Loaded = (A::Loaded, B::Loaded);
    const BYTES: usize = A::BYTES + B::BYTES;
    const WRITES: bool = A::WRITES || B::WRITES;

    #[inline(always)]
    fn indices(&self) -> usize {
        self.0.indices().min(self.1.indices())
    }

    #[inline(always)]
    unsafe fn load<const RUN: usize, const ROWS: usize>(&self, starts: [usize; ROWS]) -> [[Self::Loaded; RUN]; ROWS] {
        // SAFETY: the caller's guarantee, and both have at least these indices.
        let (a, b) = unsafe { (self.0.load::<RUN, ROWS>(starts), self.1.load::<RUN, ROWS>(starts)) };
        from_fn(|row| from_fn(|k| (a[row][k], b[row][k])))
    }

    #[inline(always)]
    fn prefetch(&self, start: usize, count: usize) {
        self.0.prefetch(start, count);
        self.1.prefetch(start, count);
    }

    #[inline(always)]
    unsafe fn item(&self, (a, b): &mut Self::Loaded, index: usize) -> Option<Self::Item> {
        // SAFETY: the caller's guarantee.
        unsafe { Some((self.0.item(a, index)?, self.1.item(b, index)?)) }
    }

    #[inline(always)]
    unsafe fn store<const RUN: usize>(&self, start: usize, run: [Self::Loaded; RUN]) {
        // SAFETY: the caller's guarantee.
        unsafe {
            self.0.store::<RUN>(start, from_fn(|k| run[k].0));
            self.1.store::<RUN>(start, from_fn(|k| run[k].1));
        }
    }
}

/// Each item of an indexed source, after the one before it. So each is computed twice.
#[derive(Clone, Copy)]
pub(crate) struct Adjacent<S>(pub(crate) S);

impl<S> Sealed for Adjacent<S> {}

impl<S: Source> Source for Adjacent<S> {
    type Item = (Option<S::Item>, S::Item);
    type Loaded = [S::Loaded; 2];
    const BYTES: usize = S::BYTES;
    const WRITES: bool = false;

    #[inline(always)]
    fn indices(&self) -> usize {
        self.0.indices()
    }

    #[inline(always)]
    unsafe fn load<const RUN: usize, const ROWS: usize>(&self, starts: [usize; ROWS]) -> [[Self::Loaded; RUN]; ROWS] {
        let previous = from_fn(|row| starts[row].saturating_sub(1));
        // SAFETY: the caller's guarantee, and no previous index is past its start.
        let (runs, before) = unsafe { (self.0.load::<RUN, ROWS>(starts), self.0.load::<1, ROWS>(previous)) };
        from_fn(|row| from_fn(|k| [if k == 0 { before[row][0] } else { runs[row][k - 1] }, runs[row][k]]))
    }

    #[inline(always)]
    fn prefetch(&self, start: usize, count: usize) {
        self.0.prefetch(start, count);
    }

    #[inline(always)]
    unsafe fn item(&self, &mut [before, own]: &mut Self::Loaded, index: usize) -> Option<Self::Item> {
        let before = index.checked_sub(1).map(|previous| dense_item_of(&self.0, before, previous));
        Some((before, dense_item_of(&self.0, own, index)))
    }
}
