//! The source that counts.

use super::{Sealed, Source};
use crate::element::Element;

/// An integer of up to 64 bits, whose ranges have `gpu_iter`.
pub trait RangeItem: Element + Sealed {
    #[doc(hidden)]
    fn widened(self) -> i128;

    #[doc(hidden)]
    fn plus(self, count: usize) -> Self;
}

macro_rules! range_items {
    ($($ty:ty)*) => {$(
        impl Sealed for $ty {}

        impl RangeItem for $ty {
            #[inline(always)]
            fn widened(self) -> i128 {
                self as i128
            }

            #[inline(always)]
            fn plus(self, count: usize) -> Self {
                self.wrapping_add(count as $ty)
            }
        }
    )*};
}

range_items!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

/// `len` consecutive integers.
#[derive(Clone, Copy)]
pub(crate) struct Counter<I> {
    pub(crate) start: I,
    pub(crate) len: usize,
}

impl Counter<usize> {
    #[inline(always)]
    pub(crate) fn up_to(len: usize) -> Self {
        Counter { start: 0, len }
    }
}

impl<I> Sealed for Counter<I> {}

impl<I: RangeItem> Source for Counter<I> {
    type Item = I;
    type Loaded = ();
    const BYTES: usize = 0;
    const WRITES: bool = false;

    #[inline(always)]
    fn indices(&self) -> usize {
        self.len
    }

    #[inline(always)]
    unsafe fn load<const RUN: usize, const ROWS: usize>(&self, _: [usize; ROWS]) -> [[(); RUN]; ROWS] {
        [[(); RUN]; ROWS]
    }

    #[inline(always)]
    fn prefetch(&self, _: usize, _: usize) {}

    #[inline(always)]
    unsafe fn item(&self, _: &mut (), index: usize) -> Option<I> {
        Some(self.start.plus(index))
    }
}
