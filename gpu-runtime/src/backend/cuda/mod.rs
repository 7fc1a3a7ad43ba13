//! An NVIDIA GPU as a device.
//!
//! "By the engine's rule" below is the rule that the parent module states: handles and addresses are live.

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod alias;
mod deferred;
mod driver;
mod function;
mod gpu;
mod graph;
mod jit;
mod launch_config;
mod loaded;
mod per_thread;
mod streams;
mod tensor_map;
mod texture;

use std::any::Any;
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering, fence};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use cudarc::driver::CudaStream;
use cudarc::driver::sys::{self, CUresult};
use gpu_abi::manifest::Manifest;

use self::deferred::Garbage;
use self::driver::out_param;
pub(crate) use self::driver::{Check, count_gpus};
use self::gpu::Gpu;
pub(crate) use self::streams::StreamOwner;
use self::streams::StreamTable;
use super::{
    Backend, EventHandle, FreePolicy, Function, GraphHandle, LoadReason, MemsetValue, Node, StreamHandle,
    TextureHandle, Transfer,
};
use crate::bytes::Opaque;
use crate::error::{ErrorKind, Result};
use crate::properties::Properties;
use crate::texture_format::TextureDescriptor;

/// The stack that a thread gets once a kernel with recursion is loaded, memory permitting.
const RECURSION_STACK: usize = 16 << 10;

/// How long a GPU gets to become idle before preloading is abandoned. A `zeros` just before should not prevent it.
const IDLE_GRACE: Duration = Duration::from_millis(1);

pub(crate) struct Cuda {
    gpu: &'static Gpu,
    streams: Arc<StreamTable>,
    /// Those of `streams` that are free to carry a copy that the host waits for.
    spare_streams: Mutex<Vec<StreamHandle>>,
}

impl Cuda {
    pub(crate) fn open(ordinal: usize) -> Result<Self> {
        let gpu = Gpu::get(ordinal)?;
        let first = gpu.context.new_stream().check().map_err(|error| match error.kind() {
            ErrorKind::Fault => {
                error.during(format_args!("an earlier kernel left GPU {ordinal} unusable in this process"))
            }
            _ => error.during(format_args!("cannot open GPU {ordinal}")),
        })?;
        let mut cuda = Self { gpu, streams: Arc::default(), spare_streams: Mutex::default() };
        gpu.deferred.watch(&cuda.streams);
        cuda.spare_streams = Mutex::new(vec![cuda.adopt(first, StreamOwner::Us)]);
        Ok(cuda)
    }

    fn allocate_new_pinned(&self, bytes: usize) -> Result<u64> {
        let _relaxed = self.gpu.bind_relaxed()?;
        // SAFETY: the call writes the pointer. With unified addressing, which every 64-bit host has, the GPU reaches
        // the memory at that same address.
        let pointer =
            unsafe { out_param(|pointer| sys::cuMemHostAlloc(pointer, bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP))? };
        self.gpu.deferred.allocated(pointer as u64, bytes);
        Ok(pointer as u64)
    }

    /// # Safety
    ///
    /// Both ranges must be valid, and free of conflicting uses, until this returns.
    unsafe fn copy_and_wait(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller guarantees that the ranges are valid, and the copy is over when `run_on_spare_stream`
        // returns.
        self.run_on_spare_stream(|stream| unsafe { sys::cuMemcpyAsync(to, from, bytes, stream) }.check())
    }
}

impl Backend for Cuda {
    fn properties(&self) -> &Properties {
        &self.gpu.properties
    }

    fn free_memory(&self) -> Result<usize> {
        Ok(self.gpu.context.mem_get_info().check()?.0)
    }

    fn record_timed(&self, stream: StreamHandle) -> Result<EventHandle> {
        self.record_new(stream, sys::CUevent_flags::CU_EVENT_DEFAULT)
    }

    fn sync_event(&self, event: EventHandle) -> Result<()> {
        let _relaxed = self.gpu.bind_relaxed()?;
        // SAFETY: the event is live by the engine's rule.
        unsafe { sys::cuEventSynchronize(event.0 as _) }.check()
    }

    fn sync_all(&self) -> Result<()> {
        self.gpu.context.synchronize().check()
    }

    fn elapsed(&self, start: EventHandle, end: EventHandle) -> Result<Duration> {
        type Elapsed = unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> CUresult;
        self.gpu.bind()?;
        // SAFETY: that is the function's type in cuda.h; it writes the time; the events are live.
        let milliseconds = unsafe {
            let elapsed = driver::function::<Elapsed>("cuEventElapsedTime")?;
            out_param(|time| elapsed(time, start.0 as _, end.0 as _))?
        };
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    fn allocate(&self, bytes: usize, stream: Option<StreamHandle>) -> Result<u64> {
        let _relaxed = self.gpu.bind_relaxed()?;
        self.gpu.check_fits(bytes)?;
        let Some(pool) = self.gpu.pool() else {
            // Without a pool, dropped buffers are deferred too.
            self.gpu.deferred.free(FreePolicy::IfLarge);
            // SAFETY: the call writes the address.
            let address = unsafe { out_param(|address| sys::cuMemAlloc_v2(address, bytes))? };
            self.gpu.deferred.allocated(address, bytes);
            return Ok(address);
        };
        // SAFETY: the call writes the address; the pool is never destroyed, and the stream is live.
        let allocate =
            |stream| unsafe { out_param(|address| sys::cuMemAllocFromPoolAsync(address, bytes, pool, stream)) };
        stream.map_or_else(|| self.run_on_spare_stream(allocate), |stream| allocate(stream.raw()))
    }

    fn free(&self, address: u64, stream: StreamHandle) {
        if self.gpu.pool().is_none() {
            return self.gpu.deferred.add(Garbage::Memory(address));
        }
        // These fail only once a fault has corrupted the context, and its memory is then gone anyway.
        let _relaxed = self.gpu.bind_relaxed();
        // SAFETY: the engine has ordered `stream` after every use of the memory.
        let _ = unsafe { sys::cuMemFreeAsync(address, stream.raw()) };
    }

    fn trim(&self) -> Result<()> {
        self.gpu.bind()?;
        // SAFETY: the pool is never destroyed.
        self.gpu.pool().map_or(Ok(()), |pool| unsafe { sys::cuMemPoolTrimTo(pool, 0) }.check())
    }

    fn free_deferred(&self, policy: FreePolicy) {
        if self.gpu.bind().is_ok() {
            self.gpu.deferred.free(policy);
        }
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<u64> {
        let address = self.gpu.deferred.reuse_pinned(bytes).map_or_else(|| self.allocate_new_pinned(bytes), Ok)?;
        self.clear_pinned(address, bytes);
        Ok(address)
    }

    fn free_pinned(&self, address: u64) {
        self.gpu.deferred.add(Garbage::Pinned(address));
    }

    fn shares_addresses(&self) -> bool {
        true
    }

    fn read_pinned(&self, address: u64, into: &mut [u8]) {
        for (offset, byte) in into.iter_mut().enumerate() {
            // SAFETY: pinned memory is the host's and is live; the read is volatile as the GPU may be writing.
            *byte = unsafe { (address as *const u8).add(offset).read_volatile() };
        }
        fence(Ordering::Acquire);
    }

    fn read_pinned_word(&self, address: u64) -> u32 {
        // SAFETY: pinned memory is the host's and is live, and the word is aligned.
        unsafe { AtomicU32::from_ptr(address as *mut u32) }.load(Ordering::Acquire)
    }

    fn clear_pinned(&self, address: u64, bytes: usize) {
        // SAFETY: pinned memory is the host's, and by the engine's rule no kernel is writing it.
        unsafe { (address as *mut u8).write_bytes(0, bytes) };
    }

    fn read(&self, address: u64, into: &mut [u8]) -> Result<()> {
        // SAFETY: one side is borrowed for the call, and the other is live by the engine's rule.
        unsafe { self.copy_and_wait(into.as_mut_ptr() as u64, address, into.len()) }
    }

    fn write(&self, address: u64, from: &Opaque) -> Result<()> {
        // SAFETY: one side is borrowed for the call, and the other is live by the engine's rule.
        unsafe { self.copy_and_wait(address, from.as_ptr() as u64, from.len()) }
    }

    fn write_async(&self, stream: StreamHandle, address: u64, from: &[u8]) -> Result<()> {
        self.gpu.bind()?;
        // The driver has read pageable memory by the time it returns, but reads pinned memory later. `from` could be
        // either, and a fresh copy is pageable.
        let pageable = from.to_vec();
        // SAFETY: as just said for the source; the target is live by the engine's rule.
        unsafe { sys::cuMemcpyHtoDAsync_v2(address, pageable.as_ptr().cast(), pageable.len(), stream.raw()) }.check()
    }

    fn transfer(&self, stream: StreamHandle, transfer: &Transfer) -> Result<()> {
        self.gpu.bind()?;
        let stream = stream.raw();
        // SAFETY: the memory is live by the engine's rule, and a word's address is aligned as `MemsetValue` demands.
        let status = unsafe {
            match *transfer {
                Transfer::Copy { to, from, bytes } => sys::cuMemcpyAsync(to, from, bytes, stream),
                Transfer::Memset { to, word: MemsetValue::U8(word), count } => {
                    sys::cuMemsetD8Async(to, word, count, stream)
                }
                Transfer::Memset { to, word: MemsetValue::U16(word), count } => {
                    sys::cuMemsetD16Async(to, word, count, stream)
                }
                Transfer::Memset { to, word: MemsetValue::U32(word), count } => {
                    sys::cuMemsetD32Async(to, word, count, stream)
                }
                Transfer::ToTexture { to, layout, from } => {
                    sys::cuMemcpy3DAsync_v2(&texture::describe_upload(to, &layout, from), stream)
                }
            }
        };
        status.check()
    }

    fn connect(&self, source: &dyn Backend) -> bool {
        (source as &dyn Any).downcast_ref::<Self>().inspect(|source| self.gpu.open_peer(source.gpu)).is_some()
    }

    fn texture_limit(&self, axes: usize) -> Result<[usize; 3]> {
        texture::limit(self.gpu, axes)
    }

    fn create_texture(&self, layout: &TextureDescriptor) -> Result<TextureHandle> {
        self.gpu.bind()?;
        texture::create(layout)
    }

    fn destroy_texture(&self, texture: TextureHandle) {
        self.gpu.deferred.add(Garbage::Texture(texture));
    }

    fn can_preload(&self) -> bool {
        let deadline = Instant::now() + IDLE_GRACE;
        if self.gpu.bind().is_err() {
            return false;
        }
        while !self.gpu.deferred.is_idle() {
            if Instant::now() >= deadline {
                return false;
            }
            std::thread::yield_now();
        }
        true
    }

    fn load(&self, kernel: &'static Manifest, reason: LoadReason) -> Result<Box<dyn Function>> {
        let _relaxed = self.gpu.bind_relaxed()?;
        let module = function::load(self.gpu, kernel, reason)?;
        // Its first launch would otherwise grow the stack, and wait for the whole GPU under the engine's lock.
        self.reserve_stack(Some(module.local_bytes()? as usize))?;
        Ok(Box::new(module))
    }

    fn reserve_stack(&self, bytes: Option<usize>) -> Result<()> {
        // The limit is the whole context's: two devices that raise it at once must not lower it.
        static RAISING: Mutex<()> = Mutex::new(());
        let _raising = RAISING.lock().unwrap_or_else(PoisonError::into_inner);
        let (context, gpu) = (&self.gpu.context, &self.gpu.properties);
        // The driver sets the stack aside for every thread that could be resident.
        let affordable = gpu.memory / 16 / (gpu.multiprocessors * gpu.threads_per_multiprocessor);
        let bytes = bytes.unwrap_or(RECURSION_STACK.min(affordable));
        if context.get_limit(sys::CUlimit::CU_LIMIT_STACK_SIZE).check()? >= bytes {
            return Ok(());
        }
        let raised = context.set_limit(sys::CUlimit::CU_LIMIT_STACK_SIZE, bytes).check();
        raised.map_err(|error| error.during(format_args!("cannot give each thread {bytes} bytes of stack")))
    }

    fn create_graph(&self, nodes: &[Node<'_>]) -> Result<Option<GraphHandle>> {
        self.gpu.bind()?;
        graph::create(self.gpu, nodes).map(Some)
    }

    fn launch_graph(&self, stream: StreamHandle, graph: GraphHandle) -> Result<()> {
        self.gpu.bind()?;
        // SAFETY: the graph, the stream and all that the graph names are live by the engine's rule.
        unsafe { sys::cuGraphLaunch(graph.0 as _, stream.raw()) }.check()
    }

    fn destroy_graph(&self, graph: GraphHandle) {
        let _ = self.gpu.bind();
        // SAFETY: the graph is not launched again, and the driver keeps it until its queued launches end.
        let _ = unsafe { sys::cuGraphExecDestroy(graph.0 as _) };
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        self.free_deferred(FreePolicy::IfIdle);
    }
}

impl StreamHandle {
    pub(crate) fn of(stream: &CudaStream) -> Self {
        Self(stream.cu_stream() as usize)
    }

    pub(crate) fn raw(self) -> sys::CUstream {
        ptr::with_exposed_provenance_mut(self.0)
    }
}
