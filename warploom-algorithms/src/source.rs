//! What a chain of iterator adapters is in a kernel.
//!
//! Loading is apart from computing, so that a thread has all of its loads in flight before any closure runs.

mod adapters;
mod ranges;
mod spans;

use crate::sealed::Sealed;
pub(crate) use adapters::{Adjacent, Zip, densify, enumerate, filter_map, map};
pub(crate) use ranges::Counter;
pub use ranges::RangeItem;
pub(crate) use spans::{Elements, ElementsMut};
use warploom::{Error, Result, thread};

/// The items of a [`GpuIter`](crate::GpuIter). Use it as `impl Source<Item = T>`; no other crate can implement it.
pub trait Source: Copy + Send + Sealed {
    /// What the next closure takes.
    type Item;

    /// What is read from memory for one index.
    #[doc(hidden)]
    type Loaded: Copy;

    /// How many bytes that is.
    #[doc(hidden)]
    const BYTES: usize;

    /// Whether an item may refer to its `Loaded`, which must then be stored.
    #[doc(hidden)]
    const WRITES: bool;

    /// The number of indices.
    #[doc(hidden)]
    fn indices(&self) -> usize;

    /// The runs of `RUN` indices from each of `starts`.
    ///
    /// # Safety
    ///
    /// Each start is a multiple of `RUN`, and its run lies within the indices.
    #[doc(hidden)]
    unsafe fn load<const RUN: usize, const ROWS: usize>(&self, starts: [usize; ROWS]) -> [[Self::Loaded; RUN]; ROWS];

    /// Has the block bring `count` indices from `start`, which exist, into L2. Every thread calls it.
    #[doc(hidden)]
    fn prefetch(&self, start: usize, count: usize);

    /// The item at `index`, unless it is filtered out.
    ///
    /// # Safety
    ///
    /// If the source writes, `loaded` outlives the item, and has no other.
    #[doc(hidden)]
    unsafe fn item(&self, loaded: &mut Self::Loaded, index: usize) -> Option<Self::Item>;

    /// Writes back a run that `load` gave, if the source writes.
    ///
    /// # Safety
    ///
    /// As for `load`, and no other thread loads or stores those indices.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn store<const RUN: usize>(&self, _start: usize, _run: [Self::Loaded; RUN]) {}
}

/// The item at `index` of a source that only reads.
#[inline(always)]
pub(crate) fn item_of<S: Source>(source: &S, mut loaded: S::Loaded, index: usize) -> Option<S::Item> {
    assert_only_reads::<S>();
    // SAFETY: the source does not write.
    thread::unsynchronised(|| unsafe { source.item(&mut loaded, index) })
}

/// [`item_of`] a source that filters nothing out.
#[inline(always)]
pub(crate) fn dense_item_of<S: Source>(source: &S, loaded: S::Loaded, index: usize) -> S::Item {
    present(item_of(source, loaded, index))
}

/// The item of a source that filters nothing out.
#[inline(always)]
pub(crate) fn present<T>(item: Option<T>) -> T {
    item.expect("an indexed iterator has an item at each index")
}

#[inline(always)]
pub(crate) fn assert_only_reads<S: Source>() {
    const { assert!(!S::WRITES, "only `for_each` can end a chain that has `gpu_iter_mut`") };
}

/// Refuses a range that is too long to finish. No span is.
pub(crate) fn check_indices(source: &impl Source) -> Result<()> {
    if source.indices() <= 1 << 48 { Ok(()) } else { Err(Error::invalid_input("an iterator has at most 2^48 items")) }
}
