//! The calls that visit, store or partition the items.

use super::{Filtered, GpuIter};
use crate::element::Element;
use crate::kernels;
use crate::kernels::select::{Selected, select};
use crate::source::{Source, map};
use crate::waiting::{self, shortened, uninitialised};
use warploom::{Buffer, ErrorKind, Queue, Result, Span};

impl<S: Source, Kind> GpuIter<S, Kind> {
    /// Calls `f` with each item.
    pub fn for_each(self, f: impl Fn(S::Item) + Copy + Send) -> Result<()> {
        waiting::run(&self.device.clone(), |stream| self.for_each_on(stream, f))
    }

    /// Queues [`for_each`](Self::for_each).
    pub fn for_each_on(self, queue: &dyn Queue, f: impl Fn(S::Item) + Copy + Send) -> Result<()> {
        kernels::map::for_each(queue, self.source, f)
    }
}

impl<S: Source<Item: Element>> GpuIter<S> {
    /// The items, in a new buffer.
    pub fn collect(self) -> Result<Buffer<S::Item>> {
        // SAFETY: it writes each index.
        unsafe { waiting::buffer(&self.device.clone(), self.len(), |stream, out| self.collect_into(stream, out)) }
    }

    /// Queues writing the items to `out`, which has their length.
    pub fn collect_into(self, queue: &dyn Queue, out: &mut Span<S::Item>) -> Result<()> {
        kernels::map::collect(queue, self.source, out)
    }
}

impl<S: Source<Item: Element>> GpuIter<S, Filtered> {
    /// The items, in a new buffer.
    ///
    /// It first takes memory for every index. If there is not that much, it runs the chain twice, and counts first.
    pub fn collect(self) -> Result<Buffer<S::Item>> {
        // SAFETY: `collect_into` writes as many as it counts, if they fit.
        unsafe { self.packed(|iter, out, count| iter.collect_into(&out.device(), out, count)) }
    }

    /// Queues writing as many items as fit to the front of `out`, and the number of all items to `count[0]`.
    pub fn collect_into(self, queue: &dyn Queue, out: &mut Span<S::Item>, count: &mut Span<usize>) -> Result<()> {
        select(queue, map(self.source, |value| Selected { value, is_second: false }), [out], count)
    }

    /// What `fill` writes, which is one element for each item.
    ///
    /// # Safety
    ///
    /// `fill` queues writing a count on the default stream, and as many elements as that and its room allow.
    pub(super) unsafe fn packed<T: Element>(
        self,
        fill: impl Fn(Self, &mut Span<T>, &mut Span<usize>) -> Result<()>,
    ) -> Result<Buffer<T>> {
        let GpuIter { source, device, .. } = self;
        // SAFETY: only what `fill` has written is kept.
        unsafe {
            let run = |out: &mut Span<T>| {
                waiting::value(&device, |_, count| fill(GpuIter::new(source, device.clone()), out, count))
            };
            let mut out = match uninitialised(&device, source.indices()) {
                Err(error) if matches!(error.kind(), ErrorKind::OutOfMemory | ErrorKind::InvalidInput) => {
                    uninitialised(&device, run(&mut uninitialised(&device, 0)?)?)?
                }
                out => out?,
            };
            let count = run(&mut out)?;
            shortened(out, count)
        }
    }
}

impl<S: Source<Item: Element>, Kind> GpuIter<S, Kind> {
    /// The items for which `is_first` holds, and the others, each in their order.
    #[allow(clippy::type_complexity)]
    pub fn partition(
        self,
        is_first: impl Fn(&S::Item) -> bool + Copy + Send,
    ) -> Result<(Buffer<S::Item>, Buffer<S::Item>)> {
        let (device, len) = (self.device.clone(), self.source.indices());
        // SAFETY: only what has been written is kept.
        let (mut first, mut second) = unsafe { (uninitialised(&device, len)?, uninitialised(&device, len)?) };
        let mut counts = device.unzeroed(2)?;
        self.partition_into(&device, is_first, &mut first, &mut second, &mut counts)?;
        let counts = counts.to_vec()?;
        Ok((shortened(first, counts[0])?, shortened(second, counts[1])?))
    }

    /// Queues [`partition`](Self::partition). Each span gets as many of its items as fit, and `counts` the two numbers
    /// of all.
    pub fn partition_into(
        self,
        queue: &dyn Queue,
        is_first: impl Fn(&S::Item) -> bool + Copy + Send,
        first: &mut Span<S::Item>,
        second: &mut Span<S::Item>,
        counts: &mut Span<usize>,
    ) -> Result<()> {
        let source = map(self.source, move |value| Selected { is_second: !is_first(&value), value });
        select(queue, source, [first, second], counts)
    }
}
