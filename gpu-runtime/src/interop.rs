//! Sharing streams and memory with cudarc. `warploom::interop` states the guarantees.

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::Pod;
#[doc(no_inline)]
pub use cudarc;
use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop};

use crate::allocation::{KeepAlive, Storage};
use crate::backend::cuda::{Check, StreamOwner};
use crate::backend::{Backend, StreamHandle};
use crate::buffer::Buffer;
use crate::device::Device;
use crate::engine::{Engine, Loan, Mode};
use crate::error::{Error, Result};
use crate::foreign::cuda;
use crate::queue::Queue;
use crate::span::Span;
use crate::stream::Stream;

fn check_stream(engine: &Engine, stream: &CudaStream) -> Result<()> {
    if !cuda(engine)?.shares_context_with(stream) {
        return Err(Error::invalid("cudarc's stream or memory belongs to another device, or to a context of its own"));
    }
    Ok(())
}

impl Device {
    /// Makes a stream that queues its work on one of cudarc's, on the same GPU.
    ///
    /// It may be the per-thread stream, or one that its owner captures into a graph, now or later.
    pub fn stream_from_cudarc(&self, stream: Arc<CudaStream>) -> Result<Stream> {
        let engine = self.engine().clone();
        check_stream(&engine, &stream)?;
        let handle = cuda(&engine)?.adopt(stream, StreamOwner::AnotherLibrary);
        let id = engine.open_foreign_stream(handle)?;
        Ok(Stream { engine, id })
    }
}

impl Stream {
    /// The same stream, as cudarc has it. [`Stream::sync`] also waits for what is queued through it.
    pub fn to_cudarc(&self) -> Result<Arc<CudaStream>> {
        let handle = self.engine.lock().schedule.handle(self.id);
        cuda(&self.engine)?.export(handle).ok_or_else(|| Error::internal("a live stream is unknown to its device"))
    }

    /// Lends a span for cudarc to read. Its work there counts as this stream's, once the loan is dropped.
    pub fn lend<'a, T: Pod>(&'a self, span: &'a Span<T>) -> Result<Lent<'a, T>> {
        Lent::new(self, span, Mode::Read)
    }

    /// Lends a span for cudarc to read and write. Its work there counts as this stream's, once the loan is dropped.
    pub fn lend_mut<'a, T: Pod>(&'a self, span: &'a mut Span<T>) -> Result<LentMut<'a, T>> {
        Lent::new(self, span, Mode::Write).map(LentMut)
    }

    /// Takes over a slice of cudarc's. The buffer is ready after the work that cudarc has queued on it.
    pub fn adopt<T: Pod>(&self, mut slice: CudaSlice<T>) -> Result<Buffer<T>> {
        let ours = self.wait_for_cudarc(slice.stream())?;
        let (address, _) = slice.device_ptr_mut(&ours);
        let (len, stream) = (slice.len(), StreamHandle::of(slice.stream()));
        let buffer = self.wrap_foreign(address, len, Storage::Adopted { stream, _owner: Box::new(slice) })?;
        self.engine.transfer(self.id, &[buffer.allocation().whole(Mode::Write).access], None, &[])?;
        Ok(buffer)
    }

    /// Lets `work` read memory of cudarc's as a span. cudarc's later work on it comes after what `work` queues.
    ///
    /// Like cudarc's own copies, this trusts `slice` to give its true address and length.
    pub fn borrow<T: Pod, R>(&self, slice: &impl DevicePtr<T>, work: impl FnOnce(&Span<T>) -> Result<R>) -> Result<R> {
        let ours = self.wait_for_cudarc(slice.stream())?;
        let (address, _recorded_at_drop) = slice.device_ptr(&ours);
        let _joined_at_drop = Rejoin { ours: &ours, theirs: slice.stream(), backend: &*self.engine.backend };
        work(&*self.borrow_raw(address, slice.len())?)
    }

    /// As [`borrow`](Self::borrow), for `work` to write too.
    pub fn borrow_mut<T: Pod, R>(
        &self,
        slice: &mut impl DevicePtrMut<T>,
        work: impl FnOnce(&mut Span<T>) -> Result<R>,
    ) -> Result<R> {
        let (len, theirs) = (slice.len(), slice.stream().clone());
        let ours = self.wait_for_cudarc(&theirs)?;
        let (address, _recorded_at_drop) = slice.device_ptr_mut(&ours);
        let _joined_at_drop = Rejoin { ours: &ours, theirs: &theirs, backend: &*self.engine.backend };
        work(&mut *self.borrow_raw(address, len)?)
    }

    /// Orders this stream after one of cudarc's, which keeps no events of its own while it knows of only one stream.
    fn wait_for_cudarc(&self, theirs: &CudaStream) -> Result<Arc<CudaStream>> {
        check_stream(&self.engine, theirs)?;
        let ours = self.to_cudarc()?;
        if ours.cu_stream() != theirs.cu_stream() {
            // The wait would pull this stream into the capture.
            let is_captured = |stream| self.engine.backend.is_capturing(StreamHandle::of(stream));
            if is_captured(theirs) && !is_captured(&ours) {
                return Err(Error::invalid(
                    "the slice's stream is being captured; borrow it on that stream, from `stream_from_cudarc`",
                ));
            }
            // A capture cannot wait for work outside it. Its owner has done so before it began.
            if is_captured(theirs) == is_captured(&ours) {
                ours.join(theirs).check().map_err(|error| self.engine.explain(error))?;
            }
        }
        Ok(ours)
    }
}

/// Orders cudarc's stream after ours when it is dropped, which a panic or an early return cannot skip.
struct Rejoin<'a> {
    ours: &'a CudaStream,
    theirs: &'a CudaStream,
    backend: &'a dyn Backend,
}

impl Drop for Rejoin<'_> {
    fn drop(&mut self) {
        let [ours, theirs] = [self.ours, self.theirs].map(StreamHandle::of);
        if ours != theirs && self.backend.is_capturing(ours) == self.backend.is_capturing(theirs) {
            // This fails only if the context is lost, and with it all work.
            let _ = self.theirs.join(self.ours);
        }
    }
}

/// A span that cudarc may read, from [`Stream::lend`]. It is a [`DevicePtr`].
///
/// Work on it is in program order on any stream, unless you have turned off cudarc's event tracking. That on a
/// [`view`](Self::view) is so on the stream that lent it, on the default streams, and wherever cudarc records events.
pub struct Lent<'a, T> {
    /// Never dropped as such, which would free the memory.
    slice: ManuallyDrop<CudaSlice<T>>,
    stream: &'a Stream,
    loan: Loan,
    /// Whether the legacy stream has been ordered after the start of the loan.
    has_joined_legacy: AtomicBool,
    /// If the loan is forgotten, the memory leaks and is not freed under cudarc's work.
    _held: KeepAlive,
    span: PhantomData<&'a Span<T>>,
}

/// A span that cudarc may write, from [`Stream::lend_mut`]. It is a [`DevicePtrMut`], ordered like a [`Lent`].
pub struct LentMut<'a, T>(Lent<'a, T>);

impl<'a, T> Lent<'a, T> {
    fn new(stream: &'a Stream, span: &'a Span<T>, mode: Mode) -> Result<Self> {
        let (ours, region) = (stream.to_cudarc()?, span.region(mode));
        stream.target().check_owns(std::slice::from_ref(&region))?;
        // A replay either comes first, and is waited for, or sees that the memory is held.
        let _held = KeepAlive::by_loan(region.allocation);
        // cudarc panics below if it cannot make an event, as after a fault.
        ours.context().new_event(None).check().map_err(|error| stream.engine.explain(error))?;
        let loan = stream.engine.queue(stream.id, |state| state.start_loan(stream.id, region.access.clone()))?;
        // SAFETY: the span has these elements, the loan keeps them alive, and the slice is never dropped or given away.
        let mut slice = ManuallyDrop::new(unsafe { ours.upgrade_device_ptr(region.address(), span.len()) });
        // Tells cudarc that the elements are ready once our stream gets here, in case it uses them on another.
        drop(slice.device_ptr_mut(&ours));
        Ok(Self { slice, stream, _held, loan, has_joined_legacy: AtomicBool::new(false), span: PhantomData })
    }

    /// A `CudaContext` records no events while it has only its default streams, so the loan must order those itself.
    /// The per-thread streams all synchronise with the legacy one.
    fn join_legacy(&self) {
        let ours = self.slice.stream();
        if !self.is_capturing(ours) {
            // This fails only if the context is lost, and with it all work.
            let _ = ours.context().default_stream().join(ours);
            self.has_joined_legacy.store(true, Relaxed);
        }
    }

    fn is_capturing(&self, stream: &CudaStream) -> bool {
        self.stream.engine.backend.is_capturing(StreamHandle::of(stream))
    }

    /// Orders `stream` where cudarc's events do not. Returns what must then follow its work, in place of theirs.
    fn prepare<'s>(&self, stream: &'s CudaStream) -> Option<SyncOnDrop<'s>> {
        let both = [&**self.slice.stream(), stream];
        let is_ordered = both[0].cu_stream() == stream.cu_stream()
            || both.iter().all(|each| each.context().is_managing_stream_synchronization())
            || both.iter().any(|each| !each.context().is_event_tracking() || self.is_capturing(each));
        if is_ordered {
            return None;
        }
        if StreamHandle::of(stream).0 <= StreamHandle::PER_THREAD.0 {
            self.join_legacy();
            return None;
        }
        // We cannot keep this stream until the loan ends, so the host waits for it.
        stream.context().record_err(stream.join(both[0]));
        Some(SyncOnDrop::sync_stream(stream))
    }

    /// The view that cudarc's own kernel launches take.
    pub fn view(&self) -> CudaView<'_, T> {
        self.join_legacy();
        self.slice.as_view()
    }
}

impl<T> LentMut<'_, T> {
    /// The view that cudarc's own kernel launches take.
    pub fn view_mut(&mut self) -> CudaViewMut<'_, T> {
        self.0.join_legacy();
        self.0.slice.as_view_mut()
    }
}

impl<T> Drop for Lent<'_, T> {
    fn drop(&mut self) {
        if *self.has_joined_legacy.get_mut() {
            let ours = self.slice.stream();
            let _ = ours.join(&ours.context().default_stream());
        }
        // SAFETY: the slice is not used again. Leaking it orders our stream after what cudarc has queued on it.
        unsafe { ManuallyDrop::take(&mut self.slice) }.leak();
        self.stream.engine.lock().end_loan(&self.loan);
    }
}

impl<T> fmt::Debug for Lent<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Lent<{}>({} elements)", std::any::type_name::<T>(), self.len())
    }
}

impl<T> fmt::Debug for LentMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LentMut<{}>({} elements)", std::any::type_name::<T>(), self.len())
    }
}

impl<T> DeviceSlice<T> for Lent<'_, T> {
    fn len(&self) -> usize {
        self.slice.len()
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.slice.stream()
    }
}

impl<T> DevicePtr<T> for Lent<'_, T> {
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        let (wait, (address, record)) = (self.prepare(stream), self.slice.device_ptr(stream));
        (address, wait.unwrap_or(record))
    }
}

impl<T> DeviceSlice<T> for LentMut<'_, T> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.0.stream()
    }
}

impl<T> DevicePtr<T> for LentMut<'_, T> {
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.0.device_ptr(stream)
    }
}

impl<T> DevicePtrMut<T> for LentMut<'_, T> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        let (wait, (address, record)) = (self.0.prepare(stream), self.0.slice.device_ptr_mut(stream));
        (address, wait.unwrap_or(record))
    }
}
