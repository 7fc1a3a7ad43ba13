//! A span of any type that the threads of a kernel write, each where the algorithm tells it to.

use super::runs::store_run;
use crate::element::{Bits, Element};
use warploom::{GpuSlots, Slot, Span};

/// Its elements stay valid, since only whole values are written, and each by one thread.
#[derive(Clone, Copy)]
pub(crate) struct Destination<'a, T: Element>(GpuSlots<'a, Bits<T>>);

impl<'a, T: Element> Destination<'a, T> {
    pub(crate) fn new(span: &'a mut Span<T>) -> Self {
        // SAFETY: every write is an `unsafe` call below, with a valid value and no other writer. Nothing between its
        // stores can panic.
        Destination(GpuSlots::new(unsafe { span.transmute_mut() }))
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub(crate) fn as_ptr(&self) -> *mut T {
        self.0.as_ptr().cast::<T>().cast_mut()
    }

    #[inline(always)]
    unsafe fn slot(&self, index: usize) -> &Slot<Bits<T>> {
        // SAFETY: the caller's index is within the span.
        unsafe { self.0.get_unchecked(index) }
    }

    /// # Safety
    ///
    /// `index` is within the span, and its element is valid. No other thread writes it.
    #[inline(always)]
    pub(crate) unsafe fn read(&self, index: usize) -> T {
        // SAFETY: the caller's guarantee.
        unsafe { self.slot(index).get().assume_valid() }
    }

    /// # Safety
    ///
    /// `index` is within the span, and no other thread accesses it.
    #[inline(always)]
    pub(crate) unsafe fn write(&self, index: usize, value: T) {
        // SAFETY: the caller's guarantee.
        unsafe { self.slot(index).set(Bits::new(value)) }
    }

    /// Does nothing past the end.
    ///
    /// # Safety
    ///
    /// No other thread accesses `index`.
    #[inline(always)]
    pub(crate) unsafe fn write_if_room(&self, index: usize, value: T) {
        if let Some(slot) = self.0.get(index) {
            slot.set(Bits::new(value));
        }
    }
}

/// Where a kernel puts one result for each index.
pub(crate) trait Store<T>: Copy + Send {
    /// # Safety
    ///
    /// `start` is a multiple of `RUN`, the run lies within the span, and no other thread accesses it.
    unsafe fn store<const RUN: usize>(&self, start: usize, run: [T; RUN]);
}

impl<T: Element> Store<T> for Destination<'_, T> {
    #[inline(always)]
    unsafe fn store<const RUN: usize>(&self, start: usize, run: [T; RUN]) {
        // SAFETY: the caller's guarantee.
        unsafe { store_run(self.as_ptr(), start, run) }
    }
}

/// For a closure that has no result.
impl Store<()> for () {
    #[inline(always)]
    unsafe fn store<const RUN: usize>(&self, _: usize, _: [(); RUN]) {}
}
