//! A GPU's streams and events.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use cudarc::driver::{CudaStream, sys};

use super::Cuda;
use super::driver::{Check, out_param};
use crate::backend::{EventHandle, StreamHandle, Streams};
use crate::error::Result;
use crate::sync::lock;

/// A device's streams as cudarc has them, each as many times as it is in use.
#[derive(Default)]
pub(super) struct StreamTable(Mutex<HashMap<StreamHandle, Vec<Arc<CudaStream>>>>);

impl StreamTable {
    /// Whether all are known to have no work. The GPU's context must be current.
    pub(super) fn is_idle(&self) -> bool {
        // A stream that cudarc shares may be in a capture, which a query or a free would break. The lock holds off
        // `export` meanwhile.
        lock(&self.0).values().flatten().all(|stream| {
            // SAFETY: the `Arc` keeps the stream alive.
            Arc::strong_count(stream) == 1 && unsafe { sys::cuStreamQuery(stream.cu_stream()) }.result().is_ok()
        })
    }
}

impl Cuda {
    /// Whether a stream of cudarc's works on the same memory as ours.
    pub(crate) fn shares_context_with(&self, stream: &CudaStream) -> bool {
        stream.context().cu_ctx() == self.gpu.context.cu_ctx()
    }

    /// Keeps a stream alive until it is passed to `destroy_stream`.
    pub(crate) fn adopt(&self, stream: Arc<CudaStream>) -> StreamHandle {
        let handle = StreamHandle::of(&stream);
        self.streams().entry(handle).or_default().push(stream);
        handle
    }

    pub(crate) fn export(&self, stream: StreamHandle) -> Option<Arc<CudaStream>> {
        self.streams().get(&stream)?.last().cloned()
    }

    fn streams(&self) -> MutexGuard<'_, HashMap<StreamHandle, Vec<Arc<CudaStream>>>> {
        lock(&self.streams.0)
    }

    /// Waits for what `queue` puts on a stream that has nothing else on it: no kernel, and no other thread's copy.
    pub(super) fn run_on_spare_stream<T>(&self, queue: impl FnOnce(sys::CUstream) -> Result<T>) -> Result<T> {
        self.gpu.bind()?;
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
        Ok(self.adopt(self.gpu.context.new_stream().check()?))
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

    fn record(&self, stream: StreamHandle, reuse: Option<EventHandle>) -> Result<EventHandle> {
        let Some(event) = reuse else { return self.record_new(stream, sys::CUevent_flags::CU_EVENT_DISABLE_TIMING) };
        self.gpu.bind()?;
        // SAFETY: both are live by the engine's rule.
        unsafe { sys::cuEventRecord(event.0 as _, stream.raw()) }.check()?;
        Ok(event)
    }

    fn wait_event(&self, stream: StreamHandle, event: EventHandle) -> Result<()> {
        self.gpu.bind()?;
        // SAFETY: both are live by the engine's rule.
        unsafe { sys::cuStreamWaitEvent(stream.raw(), event.0 as _, 0) }.check()
    }

    fn is_reached(&self, event: EventHandle) -> bool {
        // SAFETY: the event is live by the engine's rule.
        self.gpu.bind().is_ok() && unsafe { sys::cuEventQuery(event.0 as _) } == sys::CUresult::CUDA_SUCCESS
    }

    fn destroy_event(&self, event: EventHandle) {
        let _ = self.gpu.bind();
        // SAFETY: the event is not used again, and the driver keeps it for the waits that are queued.
        let _ = unsafe { sys::cuEventDestroy_v2(event.0 as _) };
    }
}
