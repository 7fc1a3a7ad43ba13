//! The calls that work on *segments*: the items between consecutive offsets.

use super::GpuIter;
use super::keys::{Flagged, scan_between_heads};
use super::reduce::{addition, without_identity};
use super::scan::after;
use crate::element::Element;
use crate::kernels::{map::for_each, segmented_reduce};
use crate::offsets::{IndexType, segment, segments};
use crate::source::{Counter, Source, enumerate, map};
use crate::waiting;
use std::iter::Sum;
use warploom::{Buffer, GpuSlice, GpuSlots, Queue, Result, Span};

/// Segment `k` has the items from `offsets[k]` to `offsets[k + 1]`, as a row of a sparse matrix does. Offsets that
/// decrease or pass the end are a panic. `combine` must be associative.
impl<S: Source<Item = T>, T: Element> GpuIter<S> {
    /// The [`sum`](GpuIter::sum) of each segment.
    ///
    /// ```
    /// # use {warploom::prelude::*, warploom_algorithms::prelude::*};
    /// # warploom::instantiate!();
    /// # fn main() -> warploom::Result<()> {
    /// # let gpu = Device::open()?;
    /// let (values, offsets) = (gpu.upload(&[1, 2, 3, 4, 5])?, gpu.upload(&[0u32, 3, 3, 5])?);
    /// assert_eq!(values.gpu_iter().sum_segments(&offsets)?.to_vec()?, [6, 0, 9]);
    /// # Ok(()) }
    /// ```
    pub fn sum_segments<O: IndexType>(self, offsets: &Span<O>) -> Result<Buffer<T>>
    where
        T: Sum,
    {
        let (device, segments) = (self.device.clone(), segments(offsets)?);
        // SAFETY: it writes each segment's.
        unsafe { waiting::buffer(&device, segments, |stream, out| self.sum_segments_into(stream, offsets, out)) }
    }

    /// Queues writing the sum of each segment to `out`, which is one shorter than `offsets`.
    pub fn sum_segments_into<O: IndexType>(self, queue: &dyn Queue, offsets: &Span<O>, out: &mut Span<T>) -> Result<()>
    where
        T: Sum,
    {
        segmented_reduce::reduce(queue, self.source, offsets, addition(), |sum| sum, out)
    }

    /// The result of [`reduce`](GpuIter::reduce) for each segment.
    pub fn reduce_segments<O: IndexType>(
        self,
        offsets: &Span<O>,
        initial: T,
        combine: impl Fn(T, T) -> T + Copy + Send,
    ) -> Result<Buffer<T>> {
        // SAFETY: it writes each segment's.
        unsafe {
            waiting::buffer(&self.device.clone(), segments(offsets)?, |stream, out| {
                self.reduce_segments_into(stream, offsets, initial, combine, out)
            })
        }
    }

    /// Queues writing the result for each segment to `out`, which is one shorter than `offsets`.
    pub fn reduce_segments_into<O: IndexType>(
        self,
        queue: &dyn Queue,
        offsets: &Span<O>,
        initial: T,
        combine: impl Fn(T, T) -> T + Copy + Send,
        out: &mut Span<T>,
    ) -> Result<()> {
        let finish = move |total| after(initial, total, combine);
        segmented_reduce::reduce(queue, map(self.source, Some), offsets, without_identity(combine), finish, out)
    }

    /// An [`inclusive_scan`](GpuIter::inclusive_scan) of all items that starts again at each offset.
    pub fn inclusive_scan_segments<O: IndexType>(
        self,
        offsets: &Span<O>,
        combine: impl Fn(T, T) -> T + Copy + Send,
    ) -> Result<Buffer<T>> {
        self.wait_for_scan(|iter, out| iter.inclusive_scan_segments_into(&out.device(), offsets, combine, out))
    }

    /// Queues writing that scan to `out`, which has the items' length.
    pub fn inclusive_scan_segments_into<O: IndexType>(
        self,
        queue: &dyn Queue,
        offsets: &Span<O>,
        combine: impl Fn(T, T) -> T + Copy + Send,
        out: &mut Span<T>,
    ) -> Result<()> {
        self.scan_segments(queue, offsets, combine, |_, through| through, out)
    }

    /// An [`exclusive_scan`](GpuIter::exclusive_scan) of all items that starts again at each offset.
    pub fn exclusive_scan_segments<O: IndexType>(
        self,
        offsets: &Span<O>,
        initial: T,
        combine: impl Fn(T, T) -> T + Copy + Send,
    ) -> Result<Buffer<T>> {
        self.wait_for_scan(|iter, out| iter.exclusive_scan_segments_into(&out.device(), offsets, initial, combine, out))
    }

    /// Queues writing that scan to `out`, which has the items' length.
    pub fn exclusive_scan_segments_into<O: IndexType>(
        self,
        queue: &dyn Queue,
        offsets: &Span<O>,
        initial: T,
        combine: impl Fn(T, T) -> T + Copy + Send,
        out: &mut Span<T>,
    ) -> Result<()> {
        self.scan_segments(queue, offsets, combine, move |before, _| after(initial, before, combine), out)
    }

    fn scan_segments<O: IndexType>(
        self,
        queue: &dyn Queue,
        offsets: &Span<O>,
        combine: impl Fn(T, T) -> T + Copy + Send,
        result: impl Fn(Option<T>, T) -> T + Copy + Send,
        out: &mut Span<T>,
    ) -> Result<()> {
        let heads = head_bits(queue, offsets, self.len())?;
        let heads = GpuSlice::new(&heads);
        let flagged = move |(index, value): (usize, T)| Flagged {
            // SAFETY: there is a bit for each index.
            is_head: unsafe { heads.get_unchecked(index / WORD) } >> (index % WORD) & 1 == 1,
            value,
        };
        scan_between_heads(queue, map(enumerate(self.source), flagged), combine, result, out)
    }
}

const WORD: usize = u32::BITS as usize;

/// A bit for each index up to and including `len`, which is set at each offset.
fn head_bits<O: IndexType>(queue: &dyn Queue, offsets: &Span<O>, len: usize) -> Result<Buffer<u32>> {
    fn mark<O: IndexType>(offsets: GpuSlice<O>, len: usize, bits: GpuSlots<u32>) -> impl Fn(usize) + Copy + Send {
        move |number| {
            let head =
                if number + 1 < offsets.len() { segment(&offsets, number, len).start } else { offsets[number].index() };
            if let Some(word) = bits.get(head / WORD) {
                word.atomic().fetch_or(1 << (head % WORD));
            }
        }
    }
    let numbers = Counter::up_to(segments(offsets)? + 1);
    let mut bits = Buffer::unzeroed_on(&queue, len / WORD + 1)?;
    bits.fill_on(&queue, 0)?;
    for_each(queue, numbers, mark(GpuSlice::new(offsets), len, GpuSlots::new(&mut bits))).map(|()| bits)
}
