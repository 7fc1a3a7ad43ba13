//! The sources that read a span.

use super::{Sealed, Source};
use crate::element::Element;
use crate::tile::{Destination, Store, load_runs, prefetch};
use warploom::GpuSlice;

/// Each element, by value.
#[derive(Clone, Copy)]
pub(crate) struct Elements<'a, T>(pub(crate) GpuSlice<'a, T>);

impl<T> Sealed for Elements<'_, T> {}

impl<T: Element> Source for Elements<'_, T> {
    type Item = T;
    type Loaded = T;
    const BYTES: usize = size_of::<T>();
    const WRITES: bool = false;

    #[inline(always)]
    fn indices(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    unsafe fn load<const RUN: usize, const ROWS: usize>(&self, starts: [usize; ROWS]) -> [[T; RUN]; ROWS] {
        // SAFETY: the caller's guarantee.
        unsafe { load_runs(self.0.as_ptr(), starts) }
    }

    #[inline(always)]
    fn prefetch(&self, start: usize, count: usize) {
        prefetch(self.0.as_ptr().wrapping_add(start), count);
    }

    #[inline(always)]
    unsafe fn item(&self, loaded: &mut T, _: usize) -> Option<T> {
        Some(*loaded)
    }
}

/// A reference to the thread's copy of each element, which is stored afterwards. A panic then cannot leave one half
/// written.
///
/// The reference cannot last for `'a`: a closure has nowhere to keep it, since a kernel's arguments hold no pointer.
#[derive(Clone, Copy)]
pub(crate) struct ElementsMut<'a, T: Element>(pub(crate) Destination<'a, T>);

impl<T: Element> Sealed for ElementsMut<'_, T> {}

impl<'a, T: Element> Source for ElementsMut<'a, T> {
    type Item = &'a mut T;
    type Loaded = T;
    const BYTES: usize = size_of::<T>();
    const WRITES: bool = true;

    #[inline(always)]
    fn indices(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    unsafe fn load<const RUN: usize, const ROWS: usize>(&self, starts: [usize; ROWS]) -> [[T; RUN]; ROWS] {
        // SAFETY: the caller's guarantee, and the span's elements are valid.
        unsafe { load_runs(self.0.as_ptr(), starts) }
    }

    #[inline(always)]
    fn prefetch(&self, start: usize, count: usize) {
        prefetch(self.0.as_ptr().wrapping_add(start), count);
    }

    #[inline(always)]
    unsafe fn item(&self, loaded: &mut T, _: usize) -> Option<&'a mut T> {
        // SAFETY: the caller's guarantee.
        Some(unsafe { &mut *std::ptr::from_mut(loaded) })
    }

    #[inline(always)]
    unsafe fn store<const RUN: usize>(&self, start: usize, run: [T; RUN]) {
        // SAFETY: the caller's guarantee.
        unsafe { self.0.store(start, run) }
    }
}
