//! The call that counts each value.

use super::GpuIter;
use crate::kernels::histogram::histogram;
use crate::source::{RangeItem, Source, map};
use crate::waiting;
use warploom::{Buffer, Queue, Result, Span};

impl<S: Source<Item: RangeItem>, Kind> GpuIter<S, Kind> {
    /// How many items are equal to each of `0..bins`. Any other item is a panic, so `filter` those out.
    pub fn histogram(self, bins: usize) -> Result<Buffer<usize>> {
        let mut counts = self.device.unzeroed(bins)?;
        waiting::run(&self.device.clone(), |stream| self.histogram_into(stream, &mut counts)).map(|()| counts)
    }

    /// Queues overwriting `counts` with the [`histogram`](Self::histogram) that has as many bins.
    pub fn histogram_into(self, queue: &dyn Queue, counts: &mut Span<usize>) -> Result<()> {
        histogram(queue, map(self.source, |bin| bin.widened() as usize), counts)
    }
}
