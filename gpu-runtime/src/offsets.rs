//! Offsets that split a span into segments.

use std::ops::Deref;

use gpu_abi::Offset;

use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::span::Span;

/// Offsets on a device that are known never to decrease, from [`Device::offsets`]. Segment `k` runs from offset `k` to
/// offset `k + 1`.
///
/// They cannot be changed. They dereference to a [`Span`], so a kernel can also read them as a `&[O]`.
#[derive(Debug)]
pub struct Offsets<O = u32> {
    buffer: Buffer<O>,
    last: usize,
}

impl Device {
    /// Checks and uploads the start of each segment, and then the end of the last.
    ///
    /// It is an error if there are none, or one is less than the one before. To use offsets that a kernel computed,
    /// pass their `to_vec()`.
    pub fn offsets<O: Offset>(&self, offsets: &[O]) -> Result<Offsets<O>> {
        let last =
            offsets.last().ok_or_else(|| Error::invalid("there is one more offset than segments, so at least one"))?;
        if let Some(at) = offsets.windows(2).position(|pair| pair[0].index() > pair[1].index()) {
            let (start, end) = (offsets[at].index(), offsets[at + 1].index());
            return Err(Error::invalid(format!(
                "offsets cannot decrease, but segment {at} runs from {start} to {end}"
            )));
        }
        Ok(Offsets { buffer: self.upload(offsets)?, last: last.index() })
    }
}

impl<O> Offsets<O> {
    /// The number of segments, which is one less than that of the offsets.
    pub fn segments(&self) -> usize {
        self.buffer.len() - 1
    }
}

impl<O> Deref for Offsets<O> {
    type Target = Span<O>;

    fn deref(&self) -> &Span<O> {
        &self.buffer
    }
}

/// A span that is split at some [`Offsets`]: what a launch passes for a kernel's `OutputSegments`.
#[derive(Debug)]
pub struct Segments<'a, T, O = u32> {
    /// It ends at the last offset. Kernels rely on that.
    span: &'a mut Span<T>,
    offsets: &'a Span<O>,
}

impl<T> Span<T> {
    /// The elements in segments, for a kernel to write. It is an error if the last offset is past the end.
    pub fn segments_mut<'a, O>(&'a mut self, offsets: &'a Offsets<O>) -> Result<Segments<'a, T, O>> {
        let (len, last) = (self.len(), offsets.last);
        let too_short = || Error::invalid(format!("the segments end at {last}, but there are {len} elements"));
        Ok(Segments { span: self.get_mut(..last).ok_or_else(too_short)?, offsets })
    }
}

impl<'a, T, O> Segments<'a, T, O> {
    /// The span and the offsets.
    #[doc(hidden)]
    pub fn into_parts(self) -> (&'a mut Span<T>, &'a Span<O>) {
        (self.span, self.offsets)
    }
}
