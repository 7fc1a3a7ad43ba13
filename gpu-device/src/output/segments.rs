//! An output that is split at given offsets.

use super::Exclusive;
use crate::param::{self, Borrowed, Param, WritesSegments};
use crate::{grid, thread};
use core::{ptr::NonNull, slice};
pub use gpu_abi::Offset;

/// An [`Output`](crate::Output) in segments of different lengths, such as the rows of a sparse matrix. The launch
/// passes `span.segments_mut(&offsets)?`, with `Grid::cover(offsets.segments())`.
///
/// Segment `k` runs from offset `k` to offset `k + 1`. The segments go to the threads round-robin.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel]
/// fn sort_each(mut rows: OutputSegments<u32>) {
///     for (_, row) in rows.iter_mut() {
///         row.sort_unstable();
///     }
/// }
///
/// let gpu = Device::open()?;
/// let (mut values, offsets) = (gpu.upload(&[3, 1, 2, 9, 8])?, gpu.offsets(&[0, 3, 3, 5])?);
/// sort_each::launch(&gpu, Grid::cover(offsets.segments()), values.segments_mut(&offsets)?)?;
/// assert_eq!(values.to_vec()?, [1, 2, 3, 8, 9]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[derive(Debug)]
pub struct OutputSegments<T, O = u32> {
    start: Exclusive<T>,
    /// At least one. They never decrease, and none is past the span's end.
    offsets: NonNull<[O]>,
}

// SAFETY: two addresses and lengths on both sides.
unsafe impl<T: Copy, O: Offset, const REFERENCE: bool> Param<REFERENCE> for OutputSegments<T, O> {
    type Passing = WritesSegments<T, O>;

    #[inline(always)]
    unsafe fn receive() -> Self {
        // SAFETY: the caller's guarantee.
        unsafe {
            OutputSegments {
                start: Exclusive::new(param::receive_span(false).0),
                offsets: <&[O] as Param<true>>::receive().into(),
            }
        }
    }
}

impl<T, O> Borrowed for OutputSegments<T, O> {}

impl<T, O: Offset> OutputSegments<T, O> {
    /// The offsets of all segments, and then the end of the last.
    #[inline(always)]
    pub fn offsets<'a>(&self) -> &'a [O] {
        // SAFETY: nothing writes or frees them until the launch ends.
        unsafe { self.offsets.as_ref() }
    }

    /// The number of segments, of all threads together.
    #[inline(always)]
    pub fn segments(&self) -> usize {
        self.offsets.len().saturating_sub(1)
    }

    /// The number of the thread's first segment. It is past the last if the thread has none.
    #[inline(always)]
    pub fn index(&self) -> usize {
        thread::global_linear_index()
    }

    /// The thread's first segment, if it has one. That is its only one in a grid that covers the segments.
    #[inline(always)]
    pub fn get_mut(&mut self) -> Option<&mut [T]> {
        self.iter_mut().next().map(|(_, segment)| segment)
    }

    /// All the thread's segments, each with its number.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut [T])> {
        let (start, offsets) = (self.start, self.offsets());
        // SAFETY: a segment has two offsets, which lie in the span in order, so segments do not overlap. The stride
        // gives this one to no other thread, and to this one once for each borrow of `self`.
        grid::stride(self.segments()).map(move |number| unsafe {
            let (first, end) = (offsets.get_unchecked(number).index(), offsets.get_unchecked(number + 1).index());
            (number, slice::from_raw_parts_mut(start.add(first).as_ptr(), end.unchecked_sub(first)))
        })
    }
}
