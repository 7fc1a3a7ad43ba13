//! One GPU's context and memory pool.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_int;
use std::sync::{Arc, Mutex};

use cudarc::driver::CudaContext;
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};

use super::deferred::Deferred;
use super::driver::{self, Check, count_gpus, out_param};
use crate::error::{Error, ErrorKind, Result};
use crate::properties::Properties;
use crate::sync::lock;

/// What all `Device`s on one GPU share. It lasts as long as the process, since a context takes long to start.
pub(super) struct Gpu {
    pub(super) context: Arc<CudaContext>,
    pub(super) properties: Properties,
    /// A `CUmemoryPool`, on the GPUs that have them.
    pool: Option<usize>,
    pub(super) deferred: Deferred,
    /// The GPUs that it has copied from.
    peers: Mutex<BTreeSet<sys::CUdevice>>,
}

impl Gpu {
    pub(super) fn get(ordinal: usize) -> Result<&'static Gpu> {
        static GPUS: Mutex<BTreeMap<usize, &'static Gpu>> = Mutex::new(BTreeMap::new());
        let count = count_gpus().map_err(|error| error.during(format_args!("there is no GPU {ordinal}")))?;
        if ordinal >= count {
            let message = format!("there is no GPU {ordinal}: this machine has {count}, numbered from 0");
            return Err(Error::new(ErrorKind::NoDevice, message));
        }
        let mut gpus = lock(&GPUS);
        if let Some(gpu) = gpus.get(&ordinal) {
            return Ok(gpu);
        }
        let gpu = Gpu::start(ordinal).map_err(|error| error.during(format_args!("cannot open GPU {ordinal}")))?;
        Ok(gpus.entry(ordinal).or_insert(Box::leak(Box::new(gpu))))
    }

    fn start(ordinal: usize) -> Result<Gpu> {
        driver::check_functions()?;
        let context = CudaContext::new(ordinal).check()?;
        let _relaxed = Relaxed::new();
        // cudarc waits for the whole GPU when a context gets its first stream, which would ruin another library's
        // capture.
        // SAFETY: nothing has been made from the context yet. The stream stays, so that no other is its first.
        unsafe {
            context.disable_event_tracking();
            std::mem::forget(context.new_stream().check()?);
            context.enable_event_tracking();
        }
        let attribute = |attribute| Ok::<_, Error>(context.attribute(attribute).check()? as usize);
        let (major, minor) = context.compute_capability().check()?;
        let properties = Properties {
            name: context.name().check()?,
            ordinal: Some(ordinal),
            compute_capability: (major as u32, minor as u32),
            multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            threads_per_multiprocessor: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
            shared_per_block: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
            memory: context.total_mem().check()?,
            l2_cache: attribute(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
            clock_khz: attribute(Attribute::CU_DEVICE_ATTRIBUTE_CLOCK_RATE)? as u32,
        };
        // Memory that the pool keeps is lost to other processes.
        let kept = properties.memory as u64 / 4;
        let pool = context.has_async_alloc().then(|| create_pool(context.cu_device(), kept)).transpose()?;
        Ok(Gpu { context, properties, pool, deferred: Deferred::default(), peers: Mutex::default() })
    }

    pub(super) fn pool(&self) -> Option<sys::CUmemoryPool> {
        self.pool.map(|pool| pool as _)
    }

    /// Rejects a large allocation that cannot fit. The pool would first take all that is free, and starve other
    /// threads.
    pub(super) fn check_fits(&self, bytes: usize) -> Result<()> {
        const LARGE: usize = 256 << 20;
        let Some(pool) = self.pool().filter(|_| bytes >= LARGE) else { return Ok(()) };
        // SAFETY: the pool is never destroyed, and the call writes either attribute as a `u64`.
        let get =
            |attribute| unsafe { out_param::<usize>(|size| sys::cuMemPoolGetAttribute(pool, attribute, size.cast())) };
        let reserved = get(sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)?;
        let spare = reserved.saturating_sub(get(sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_USED_MEM_CURRENT)?);
        let room = if bytes <= spare { spare } else { spare + self.context.mem_get_info().check()?.0 };
        if bytes > room {
            return Err(Error::new(ErrorKind::OutOfMemory, format!("out of memory: the GPU has {room} bytes free")));
        }
        Ok(())
    }

    /// Makes this GPU the calling thread's current one.
    #[inline]
    pub(super) fn bind(&self) -> Result<()> {
        // SAFETY: the first call writes the context, and ours is never released.
        unsafe {
            if out_param(|current| sys::cuCtxGetCurrent(current))? != self.context.cu_ctx() {
                sys::cuCtxSetCurrent(self.context.cu_ctx()).check()?;
            }
        }
        Ok(())
    }

    /// Also lets the thread allocate, query and wait while another library captures a stream. The driver would refuse,
    /// and ruin that capture, in case the call was meant to be part of it.
    pub(super) fn bind_relaxed(&self) -> Result<Relaxed> {
        self.bind().map(|()| Relaxed::new())
    }

    /// Lets this GPU reach the memory of `source` directly, if it can. Otherwise the driver copies through the host, so
    /// a failure costs only time.
    pub(super) fn open_peer(&self, source: &Gpu) {
        /// `CUmemAccessDesc`.
        #[repr(C)]
        struct Access(Location, sys::CUmemAccess_flags);
        const { assert!(size_of::<Access>() == size_of::<sys::CUmemAccessDesc>()) };

        let (device, peer) = (self.context.cu_device(), source.context.cu_device());
        if device == peer || !lock(&self.peers).insert(peer) {
            return;
        }
        let access = Access(Location::of(device), sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
        // SAFETY: the first call writes the answer, the struct has the driver's layout, and neither the pool nor the
        // context is ever destroyed.
        unsafe {
            if self
                .bind()
                .and_then(|()| out_param(|can| sys::cuDeviceCanAccessPeer(can, device, peer)))
                .is_ok_and(|can| can != 0)
            {
                let _ = sys::cuCtxEnablePeerAccess(source.context.cu_ctx(), 0);
                let _ = source.pool().map(|pool| sys::cuMemPoolSetAccess(pool, (&raw const access).cast(), 1));
            }
        }
    }
}

/// Holds the thread's earlier capture mode, which it restores when it is dropped.
pub(super) struct Relaxed(sys::CUstreamCaptureMode);

impl Relaxed {
    fn new() -> Self {
        let mut mode = Self(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED);
        mode.exchange();
        mode
    }

    fn exchange(&mut self) {
        // SAFETY: the call reads and writes one mode. It fails only if the driver has shut down.
        let _ = unsafe { sys::cuThreadExchangeStreamCaptureMode(&raw mut self.0) };
    }
}

impl Drop for Relaxed {
    fn drop(&mut self) {
        self.exchange();
    }
}

/// `CUmemLocation`, whose fields cudarc spells differently for each CUDA version.
#[repr(C)]
struct Location(sys::CUmemLocationType, c_int);

impl Location {
    fn of(device: sys::CUdevice) -> Self {
        Self(sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE, device)
    }
}

/// A pool of our own, so that its setting does not touch other libraries.
fn create_pool(device: sys::CUdevice, mut kept: u64) -> Result<usize> {
    /// `CUmemPoolProps`, whose fields cudarc spells differently for each CUDA version.
    #[repr(C)]
    struct PoolProperties {
        allocation_type: sys::CUmemAllocationType,
        handle_types: u32,
        location: Location,
        defaults: [u64; 9],
    }
    const { assert!(size_of::<PoolProperties>() == size_of::<sys::CUmemPoolProps>()) };

    let properties = PoolProperties {
        allocation_type: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
        handle_types: 0,
        location: Location::of(device),
        defaults: [0; 9],
    };
    let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
    // SAFETY: the struct has the driver's layout, the first call writes the pool, and the threshold is a `u64`.
    unsafe {
        let pool = out_param(|pool| sys::cuMemPoolCreate(pool, (&raw const properties).cast()))?;
        sys::cuMemPoolSetAttribute(pool, threshold, (&raw mut kept).cast()).check()?;
        Ok(pool as usize)
    }
}
