//! Moving a span's elements: to and from the host, which waits, and on the device, which does not.

use std::mem::MaybeUninit;
use std::sync::Arc;

use crate::allocation::Region;
use crate::backend::{Backend, MemsetValue, Transfer};
use crate::buffer::Buffer;
use crate::bytes::{self, with_capacity};
use crate::device::Device;
use crate::engine::{CopyEnd, HostUse, Mode, StreamId, copy_between};
use crate::error::{Error, Result};
use crate::queue::{Queue, Sink, Target};
use crate::span::Span;
use crate::stream::Stream;

impl Stream {
    /// Makes a buffer of `len` elements, and queues setting each to `value`, as `vec![value; len]` does.
    pub fn filled<T: Copy>(&self, value: T, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(len, None)?;
        buffer.fill_on(self, value).map(|()| buffer)
    }
}

impl Device {
    /// [`Stream::filled`] on the default stream.
    pub fn filled<T: Copy>(&self, value: T, len: usize) -> Result<Buffer<T>> {
        self.default_stream().filled(value, len)
    }
}

impl<T: Copy> Span<T> {
    /// Waits for the work that writes these elements, and copies them to the host.
    ///
    /// It is an error if a kernel that panicked or faulted could have written them, or if they were computed from what
    /// it could have written. Each thread gets that error once, and overwriting the elements clears it.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut elements = with_capacity(self.len())?;
        let room = bytes::freeze(&mut elements.spare_capacity_mut()[..self.len()]);
        on_host(self.region(Mode::Read), |backend, address| backend.read(address, room))?;
        // SAFETY: that many were copied, and a span's elements are always valid.
        unsafe { elements.set_len(self.len()) };
        Ok(elements)
    }

    /// As [`to_vec`](Self::to_vec), into a slice of the same length.
    pub fn read(&self, into: &mut [T]) -> Result<()> {
        check_same_length(self.len(), into.len())?;
        let Some(&valid) = into.first() else { return Ok(()) };
        // SAFETY: it has the same layout. A span's elements are always valid, and what a failed copy leaves is
        // replaced.
        let into = unsafe { &mut *(std::ptr::from_mut(into) as *mut [MaybeUninit<T>]) };
        on_host(self.region(Mode::Read), |backend, address| {
            backend.read(address, bytes::freeze(into)).inspect_err(|_| into.fill(MaybeUninit::new(valid)))
        })
    }

    /// Waits for the work that uses these elements, and overwrites them from a slice of the same length.
    ///
    /// A panic or fault in this thread's share of that work is the error, and nothing is then written. To copy from
    /// the host without waiting, use [`Pinned`](crate::Pinned) memory.
    pub fn write(&mut self, from: &[T]) -> Result<()> {
        check_same_length(from.len(), self.len())?;
        on_host(self.region(Mode::Write), |backend, address| backend.write(address, bytes::of(from)))
    }

    /// Queues a copy from a span of the same length, on this span's device's default stream.
    ///
    /// The source may be on another device. Between GPUs it is queued like any copy, and goes directly where they have
    /// peer access. From a GPU to a simulator, it waits for the source.
    pub fn copy_from(&mut self, source: &Span<T>) -> Result<()> {
        self.copy(Target::default_of(self.region(Mode::Write).allocation), source)
    }

    /// Queues a copy from a span of the same length. Either may be [`Pinned`](crate::Pinned) memory.
    ///
    /// The queue must be on this span's device. Unless it is a graph's, the source may be on another.
    pub fn copy_from_on(&mut self, queue: &impl Queue, source: &Span<T>) -> Result<()> {
        self.copy(queue.target(), source)
    }

    fn copy(&self, target: Target<'_>, source: &Span<T>) -> Result<()> {
        check_same_length(source.len(), self.len())?;
        let (to, from) = (self.region(Mode::Write), source.region(Mode::Read));
        if !Arc::ptr_eq(&from.allocation.engine, &to.allocation.engine) {
            let (Sink::Stream(stream), true) = (target.sink, Arc::ptr_eq(&to.allocation.engine, target.engine)) else {
                return Err(Error::invalid(
                    "a copy from another device needs a stream of the destination's, and cannot be in a graph",
                ));
            };
            if to.access.bytes.is_empty() {
                return Ok(());
            }
            let reader = source.device().stream()?;
            return copy_between(end_of(&to, stream), end_of(&from, reader.id));
        }
        let copy = Transfer::Copy { to: to.address(), from: from.address(), bytes: to.access.bytes.len() };
        target.transfer(&[to, from], None, &[copy])
    }

    /// Queues setting every element to `value`, on the device's default stream.
    pub fn fill(&mut self, value: T) -> Result<()> {
        let region = self.region(Mode::Write);
        bytes::with(&value, |value| fill(Target::default_of(region.allocation), region, value))
    }

    /// Queues setting every element to `value`.
    pub fn fill_on(&mut self, queue: &impl Queue, value: T) -> Result<()> {
        bytes::with(&value, |value| fill(queue.target(), self.region(Mode::Write), value))
    }
}

fn end_of<'a>(region: &'a Region<'_>, stream: StreamId) -> CopyEnd<'a> {
    CopyEnd { engine: &region.allocation.engine, stream, access: &region.access, address: region.address() }
}

pub(crate) fn check_same_length(source: usize, destination: usize) -> Result<()> {
    if source == destination {
        return Ok(());
    }
    Err(Error::invalid(format!("the lengths differ: the source has {source} elements, the destination {destination}")))
}

/// Runs a synchronous copy once all conflicting work on the region has finished. The caller's borrow keeps later work
/// away meanwhile.
fn on_host(region: Region<'_>, copy: impl FnOnce(&dyn Backend, u64) -> Result<()>) -> Result<()> {
    if region.access.bytes.is_empty() {
        return Ok(());
    }
    let engine = &region.allocation.engine;
    let _no_replays = region.allocation.is_in_graph().then(|| engine.start_host_copy(&region.access));
    let host = if region.access.mode == Mode::Read { HostUse::Read } else { HostUse::Overwrite };
    engine.wait_for(&region.access, host)?;
    copy(&*engine.backend, region.address()).map_err(|error| engine.explain(error))
}

fn fill(target: Target<'_>, region: Region<'_>, value: &[u8]) -> Result<()> {
    let (to, bytes) = (region.address(), region.access.bytes.len());
    if let Some((word, size)) = repeated_word(value, to) {
        return target.transfer(&[region], None, &[Transfer::Memset { to, word, count: bytes / size }]);
    }
    // A memset takes at most 32 bits, so write one element and keep doubling it.
    let filled = std::iter::successors(Some(value.len()), |filled| Some(filled * 2));
    let doublings = filled.take_while(|&filled| filled < bytes);
    let copy = |filled: usize| Transfer::Copy { to: to + filled as u64, from: to, bytes: filled.min(bytes - filled) };
    target.transfer(&[region], Some((to, value)), &doublings.map(copy).collect::<Vec<_>>())
}

/// The word, and its size, of which `value` at `address` is a whole number of aligned copies.
fn repeated_word(value: &[u8], address: u64) -> Option<(MemsetValue, usize)> {
    let repeats = |size| address.is_multiple_of(size as u64) && value.chunks(size).all(|word| word == &value[..size]);
    match *value {
        [] => Some((MemsetValue::U8(0), 1)),
        [a, ..] if repeats(1) => Some((MemsetValue::U8(a), 1)),
        [a, b, ..] if repeats(2) => Some((MemsetValue::U16(u16::from_ne_bytes([a, b])), 2)),
        [a, b, c, d, ..] if repeats(4) => Some((MemsetValue::U32(u32::from_ne_bytes([a, b, c, d])), 4)),
        _ => None,
    }
}
