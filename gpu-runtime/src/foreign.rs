//! Streams and memory of another library, by their raw handles.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use crate::allocation::{Allocation, Storage, size_of_array};
use crate::backend::cuda::{Cuda, StreamOwner};
use crate::backend::{ALIGNMENT, StreamHandle};
use crate::buffer::Buffer;
use crate::device::Device;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::span::Span;
use crate::stream::Stream;

pub(crate) fn cuda(engine: &Engine) -> Result<&Cuda> {
    engine
        .backend_as()
        .ok_or_else(|| Error::unsupported("sharing a stream needs a GPU, and this device is the simulator"))
}

impl Device {
    /// Makes a stream that queues its work on a `CUstream` or `cudaStream_t` of this GPU's primary context.
    ///
    /// It may be the legacy stream (null, or 1), the per-thread stream (2), or one that its owner captures into a
    /// graph, now or later. Make one for each handle and keep it, as that takes longer than a launch.
    ///
    /// # Safety
    ///
    /// `handle` must be a stream, and must not be destroyed until this device has closed.
    pub unsafe fn stream_from_raw(&self, handle: *mut c_void) -> Result<Stream> {
        let (engine, cuda) = (self.engine().clone(), cuda(self.engine())?);
        // SAFETY: the caller guarantees the handle for as long as the engine has it.
        let stream = unsafe { cuda.wrap(StreamHandle(handle.expose_provenance())) }.map_err(|it| engine.explain(it))?;
        Ok(Stream { id: engine.open_foreign_stream(cuda.adopt(stream, StreamOwner::AnotherLibrary))?, engine })
    }
}

impl Stream {
    /// Its `CUstream`, which stays valid until the stream is dropped.
    pub fn to_raw(&self) -> Result<*mut c_void> {
        cuda(&self.engine).map(|_| self.engine.lock().schedule.handle(self.id).raw().cast())
    }

    /// Takes `len` elements of another library's, at `address` on the device, as a span.
    ///
    /// Work on the span, on any stream, comes after what this stream has now. Once the span is dropped, this stream's
    /// later work comes after all of that. Dropping it does not wait.
    ///
    /// # Safety
    ///
    /// - The elements must be memory that this device can reach, and must stay allocated until this stream has passed
    ///   the point at which the span is dropped. Forgetting the span leaves no such point.
    /// - Until then, no other work may write them. If the span is used mutably, they must be writable, and no other
    ///   work or span may read them.
    /// - If the stream is being captured, the span must be used on no other, and all this must hold at each replay.
    pub unsafe fn span_from_raw<T: Pod>(&self, address: u64, len: usize) -> Result<ForeignSpan<'_, T>> {
        self.borrow_raw(address, len)
    }

    pub(crate) fn borrow_raw<T: Pod>(&self, address: u64, len: usize) -> Result<ForeignSpan<'_, T>> {
        let (address, bytes) = check_foreign::<T>(address, len)?;
        let buffer = Buffer::new(Allocation::borrowed(&self.engine, self.id, address, bytes)?, len);
        Ok(ForeignSpan { buffer, stream: self, thread: PhantomData })
    }

    pub(crate) fn wrap_foreign<T: Pod>(&self, address: u64, len: usize, storage: Storage) -> Result<Buffer<T>> {
        let (address, bytes) = check_foreign::<T>(address, len)?;
        Ok(Buffer::new(Allocation::new(&self.engine, address, bytes, storage)?, len))
    }
}

/// Returns the address to use for `len` elements, and their size.
fn check_foreign<T>(address: u64, len: usize) -> Result<(u64, usize)> {
    let (bytes, align) = (size_of_array::<T>(len)?, align_of::<T>());
    // Empty memory is often null, which a kernel's slice must not be. Aligned like any buffer, it can be cast.
    let address = if bytes == 0 { ALIGNMENT as u64 } else { address };
    if address == 0 || !address.is_multiple_of(align as u64) {
        return Err(Error::invalid(format!("the address {address:#x} is null, or is not aligned to {align} bytes")));
    }
    Ok((address, bytes))
}

/// Memory of another library's, from [`Stream::span_from_raw`]. It dereferences to a [`Span`].
pub struct ForeignSpan<'a, T> {
    buffer: Buffer<T>,
    stream: &'a Stream,
    /// It is given back on the thread that took it, whose per-thread stream its owner means.
    thread: PhantomData<*const ()>,
}

impl<T> Deref for ForeignSpan<'_, T> {
    type Target = Span<T>;

    fn deref(&self) -> &Span<T> {
        &self.buffer
    }
}

impl<T> DerefMut for ForeignSpan<'_, T> {
    fn deref_mut(&mut self) -> &mut Span<T> {
        &mut self.buffer
    }
}

impl<T> AsRef<Span<T>> for ForeignSpan<'_, T> {
    fn as_ref(&self) -> &Span<T> {
        self
    }
}

impl<T> AsMut<Span<T>> for ForeignSpan<'_, T> {
    fn as_mut(&mut self) -> &mut Span<T> {
        self
    }
}

impl<T> Drop for ForeignSpan<'_, T> {
    fn drop(&mut self) {
        let (engine, history) = (&self.stream.engine, self.buffer.allocation().history);
        let ordered = engine.lock().schedule.end_borrow(self.stream.id, history);
        if ordered.is_err() {
            // A capture has begun on the stream, so the host waits in its place.
            engine.wait_for_uses(history);
        }
    }
}

impl<T> fmt::Debug for ForeignSpan<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ForeignSpan<{}>({} elements)", std::any::type_name::<T>(), self.len())
    }
}
