//! A GPU's streams and events.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use cudarc::driver::{CudaStream, sys};

use super::driver::{Check, out_param};
use super::{Cuda, per_thread};
use crate::backend::{EventHandle, StreamHandle, Streams};
use crate::error::{Error, Result};
use crate::sync::lock;

/// A device's streams as cudarc has them, each as many times as it is in use.
#[derive(Default)]
pub(super) struct StreamTable(Mutex<HashMap<StreamHandle, Vec<Held>>>);

struct Held {
    stream: Arc<CudaStream>,
    owner: StreamOwner,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StreamOwner {
    Us,
    AnotherLibrary,
}

impl StreamTable {
    /// Whether all are known to have no work. The GPU's context must be current.
    pub(super) fn is_idle(&self) -> bool {
        // A stream that another library has may be in a capture, which a query or a free would break. The lock holds
        // off `export` meanwhile.
        lock(&self.0).values().flatten().all(|Held { stream, owner }| {
            let is_private = *owner == StreamOwner::Us && Arc::strong_count(stream) == 1;
            // SAFETY: the `Arc` keeps the stream alive.
            is_private && unsafe { sys::cuStreamQuery(stream.cu_stream()) }.result().is_ok()
        })
    }
}

impl Cuda {
    /// Whether a stream of cudarc's works on the same memory as ours.
    pub(crate) fn shares_context_with(&self, stream: &CudaStream) -> bool {
        stream.context().cu_ctx() == self.gpu.context.cu_ctx()
    }

    /// # Safety
    ///
    /// `handle` must be a stream for as long as the result is used.
    pub(crate) unsafe fn wrap(&self, handle: StreamHandle) -> Result<Arc<CudaStream>> {
        // The default streams are those of whichever context is current.
        self.gpu.bind()?;
        // SAFETY: the caller guarantees the handle, and the first call writes the context.
        unsafe {
            if out_param(|context| sys::cuStreamGetCtx(handle.raw(), context))? != self.gpu.context.cu_ctx() {
                return Err(Error::invalid("the stream belongs to another device, or to a context of its own"));
            }
            Ok(self.gpu.context.wrap_borrowed_stream(handle.raw()))
        }
    }

    /// Keeps a stream alive until it is passed to `destroy_stream`.
    pub(crate) fn adopt(&self, stream: Arc<CudaStream>, owner: StreamOwner) -> StreamHandle {
        let handle = StreamHandle::of(&stream);
        self.streams().entry(handle).or_default().push(Held { stream, owner });
        handle
    }

    pub(crate) fn export(&self, stream: StreamHandle) -> Option<Arc<CudaStream>> {
        self.streams().get(&stream)?.last().map(|held| held.stream.clone())
    }

    fn streams(&self) -> MutexGuard<'_, HashMap<StreamHandle, Vec<Held>>> {
        lock(&self.streams.0)
    }

    /// Waits for what `queue` puts on a stream that has nothing else on it: no kernel, and no other thread's copy.
    pub(super) fn run_on_spare_stream<T>(&self, queue: impl FnOnce(sys::CUstream) -> Result<T>) -> Result<T> {
        let _relaxed = self.gpu.bind_relaxed()?;
        let spare = lock(&self.spare_streams).pop();
        let stream = spare.map_or_else(|| self.create_stream(), Ok)?;
        let result = queue(stream.raw()).and_then(|value| self.sync_stream(stream).map(|()| value));
        lock(&self.spare_streams).push(stream);
        result
    }

    pub(super) fn record_new(&self, stream: StreamHandle, flags: sys::CUevent_flags) -> Result<EventHandle> {
        self.gpu.bind()?;
        // SAFETY: the call writes the event.
        let event = EventHandle(unsafe { out_param(|event| sys::cuEventCreate(event, flags as u32))? } as usize);
        self.record(stream, Some(event)).inspect_err(|_| self.destroy_event(event))
    }
}

impl Streams for Cuda {
    fn create_stream(&self) -> Result<StreamHandle> {
        Ok(self.adopt(self.gpu.context.new_stream().check()?, StreamOwner::Us))
    }

    fn destroy_stream(&self, stream: StreamHandle) {
        let mut streams = self.streams();
        if streams.get_mut(&stream).is_some_and(|holders| holders.pop().is_some() && holders.is_empty()) {
            streams.remove(&stream);
        }
    }

    fn sync_stream(&self, stream: StreamHandle) -> Result<()> {
        self.gpu.bind()?;
        // SAFETY: the stream is live by the engine's rule.
        unsafe { sys::cuStreamSynchronize(stream.raw()) }.check()
    }

    fn note_per_thread_use(&self) {
        per_thread::note_use(self.gpu);
    }

    fn is_capturing(&self, stream: StreamHandle) -> bool {
        // The legacy stream, by either of its handles, cannot be captured.
        stream.0 > 1
            && self.gpu.bind().is_ok()
            // SAFETY: the stream is live by the engine's rule, and the call writes the status.
            && unsafe { out_param(|status| sys::cuStreamIsCapturing(stream.raw(), status)) }
                .is_ok_and(|status| status != sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE)
    }

    fn record(&self, stream: StreamHandle, reuse: Option<EventHandle>) -> Result<EventHandle> {
        let Some(event) = reuse else { return self.record_new(stream, sys::CUevent_flags::CU_EVENT_DISABLE_TIMING) };
        self.gpu.bind()?;
        // SAFETY: both are live by the engine's rule.
        unsafe { sys::cuEventRecord(event.0 as _, stream.raw()) }.check()?;
        Ok(event)
    }

    fn wait_event(&self, stream: StreamHandle, event: EventHandle) -> Result<()> {
        if stream == StreamHandle::PER_THREAD {
            self.note_per_thread_use();
        }
        self.gpu.bind()?;
        // SAFETY: both are live by the engine's rule.
        unsafe { sys::cuStreamWaitEvent(stream.raw(), event.0 as _, 0) }.check()
    }

    fn is_reached(&self, event: EventHandle) -> bool {
        // SAFETY: the event is live by the engine's rule.
        self.gpu.bind_relaxed().is_ok_and(|_relaxed| unsafe { sys::cuEventQuery(event.0 as _) }.result().is_ok())
    }

    fn destroy_event(&self, event: EventHandle) {
        let _ = self.gpu.bind();
        // SAFETY: the event is not used again, and the driver keeps it for the waits that are queued.
        let _ = unsafe { sys::cuEventDestroy_v2(event.0 as _) };
    }
}
