//! Sharing streams and memory with cudarc. `warploom::interop` states the guarantees.

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use bytemuck::Pod;
#[doc(no_inline)]
pub use cudarc;
use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop};

use crate::allocation::{Allocation, KeepAlive, Storage, size_of_array};
use crate::backend::cuda::{Check, Cuda};
use crate::backend::{ALIGNMENT, StreamHandle};
use crate::buffer::Buffer;
use crate::device::Device;
use crate::engine::{Engine, Loan, Mode};
use crate::error::{Error, Result};
use crate::queue::Queue;
use crate::span::Span;
use crate::stream::Stream;

/// `CU_STREAM_PER_THREAD`, which is a different stream on each thread.
const PER_THREAD: StreamHandle = StreamHandle(2);

fn cuda(engine: &Engine) -> Result<&Cuda> {
    engine.backend_as().ok_or_else(|| Error::unsupported("cudarc needs a GPU, and this device is the simulator"))
}

fn check_stream(engine: &Engine, stream: &CudaStream) -> Result<()> {
    if !cuda(engine)?.shares_context_with(stream) {
        return Err(Error::invalid("cudarc's stream or memory belongs to another device, or to a context of its own"));
    }
    if StreamHandle::of(stream) == PER_THREAD {
        return Err(Error::invalid("the per-thread stream cannot be shared, as it differs on each thread"));
    }
    Ok(())
}

impl Device {
    /// Makes a stream that queues its work on one of cudarc's, on the same GPU.
    pub fn stream_from_cudarc(&self, stream: Arc<CudaStream>) -> Result<Stream> {
        let engine = self.engine().clone();
        check_stream(&engine, &stream)?;
        let handle = cuda(&engine)?.adopt(stream);
        let id = engine.open_stream(handle)?;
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
        self.wrap_foreign(address, len, Storage::Adopted { stream, _owner: Box::new(slice) })
    }

    /// Lets `work` read memory of cudarc's as a span. cudarc's later work on it comes after what `work` queues.
    ///
    /// Like cudarc's own copies, this trusts `slice` to give its true address and length.
    pub fn borrow<T: Pod, R>(&self, slice: &impl DevicePtr<T>, work: impl FnOnce(&Span<T>) -> Result<R>) -> Result<R> {
        let ours = self.wait_for_cudarc(slice.stream())?;
        let (address, _recorded_at_drop) = slice.device_ptr(&ours);
        let buffer = self.wrap_foreign(address, slice.len(), Storage::Borrowed)?;
        work(&Borrowed { buffer, ours: &ours, theirs: slice.stream() }.buffer)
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
        let mut borrowed =
            Borrowed { buffer: self.wrap_foreign(address, len, Storage::Borrowed)?, ours: &ours, theirs: &theirs };
        work(&mut borrowed.buffer)
    }

    /// Orders this stream after one of cudarc's, which keeps no events of its own while it knows of only one stream.
    fn wait_for_cudarc(&self, theirs: &CudaStream) -> Result<Arc<CudaStream>> {
        check_stream(&self.engine, theirs)?;
        let ours = self.to_cudarc()?;
        ours.join(theirs).check().map_err(|error| self.engine.explain(error))?;
        Ok(ours)
    }

    /// A buffer of memory that is ready once this stream gets to where it is now.
    fn wrap_foreign<T: Pod>(&self, address: u64, len: usize, storage: Storage) -> Result<Buffer<T>> {
        let bytes = size_of_array::<T>(len)?;
        // cudarc's empty slices are null, which a kernel's slice must not be. Aligned like any buffer, it can be cast.
        let address = if bytes == 0 { ALIGNMENT as u64 } else { address };
        if !address.is_multiple_of(align_of::<T>() as u64) {
            return Err(Error::invalid(format!("cudarc's memory is not aligned to {} bytes", align_of::<T>())));
        }
        let allocation = Allocation::new(&self.engine, address, bytes, storage)?;
        self.engine.lock().schedule.commit(self.id, [allocation.whole(Mode::Write).access].iter());
        Ok(Buffer::new(allocation, len))
    }
}

/// Hands borrowed memory back when it is dropped, which a panic or an early return cannot skip.
struct Borrowed<'a, T> {
    buffer: Buffer<T>,
    ours: &'a CudaStream,
    theirs: &'a CudaStream,
}

impl<T> Drop for Borrowed<'_, T> {
    fn drop(&mut self) {
        let allocation = self.buffer.allocation();
        // These fail only if the context is lost, and with it all work.
        let _ = allocation.engine.lock().schedule.order_after_uses(allocation.history, StreamHandle::of(self.ours));
        let _ = self.theirs.join(self.ours);
    }
}

/// A span that cudarc may read, from [`Stream::lend`]. It is a [`DevicePtr`].
///
/// Work on it is ordered if it is queued on the stream that lent it. Other streams rely on cudarc's events, which a
/// `CudaContext` that you made yourself does not use while it has only its default stream. For that stream, lend from
/// [`Device::stream_from_cudarc`].
pub struct Lent<'a, T> {
    /// Never dropped as such, which would free the memory.
    slice: ManuallyDrop<CudaSlice<T>>,
    stream: &'a Stream,
    loan: Loan,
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
        Ok(Self { slice, stream, _held, loan, span: PhantomData })
    }

    /// The view that cudarc's own kernel launches take.
    pub fn view(&self) -> CudaView<'_, T> {
        self.slice.as_view()
    }
}

impl<T> LentMut<'_, T> {
    /// The view that cudarc's own kernel launches take.
    pub fn view_mut(&mut self) -> CudaViewMut<'_, T> {
        self.0.slice.as_view_mut()
    }
}

impl<T> Drop for Lent<'_, T> {
    fn drop(&mut self) {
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
        self.slice.device_ptr(stream)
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
        self.0.slice.device_ptr_mut(stream)
    }
}
