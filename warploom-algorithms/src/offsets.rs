//! Indices, and the offsets that cut a span into segments. Those may come from a kernel, so only the device can check
//! them.

use crate::source::RangeItem;
use std::ops::Range;
use warploom::{Error, Offset, Pod, Result, Span};

/// The type of an offset, or of an index that a call writes: `u32`, `u64` or `usize`. An index that does not fit is an
/// `Err`.
pub trait IndexType: Offset + RangeItem + Pod {
    #[doc(hidden)]
    #[inline(always)]
    fn from_index(index: usize) -> Self {
        Self::zeroed().plus(index)
    }
}

impl IndexType for u32 {}
impl IndexType for u64 {}
impl IndexType for usize {}

/// The number of segments.
pub(crate) fn segments<O>(offsets: &Span<O>) -> Result<usize> {
    let none = || Error::invalid_input("`offsets` is empty, but there is one more offset than segments");
    offsets.len().checked_sub(1).ok_or_else(none)
}

/// The indices of segment `number`, among `len`. It panics if its offsets are wrong.
#[inline(always)]
pub(crate) fn segment<O: IndexType>(offsets: &[O], number: usize, len: usize) -> Range<usize> {
    let (start, end) = (offsets[number].index(), offsets[number + 1].index());
    assert!(start <= end && end <= len, "segment {number} runs from {start} to {end}, of {len} elements");
    start..end
}
