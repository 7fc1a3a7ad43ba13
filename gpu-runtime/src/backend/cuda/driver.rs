//! Starting the NVIDIA driver, and putting its errors into words.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_int};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
use cudarc::driver::{CudaContext, DriverError};
use gpu_toolkit::driver::{Driver, Unusable};
use gpu_toolkit::faults::Release;

use super::deferred::Deferred;
use crate::{Error, ErrorKind, Properties, Result};

/// Turns the driver's status into our error.
pub(crate) trait Check<T> {
    fn check(self) -> Result<T>;
}

impl Check<()> for CUresult {
    #[inline]
    fn check(self) -> Result<()> {
        self.result().check()
    }
}

impl<T> Check<T> for Result<T, DriverError> {
    #[inline]
    fn check(self) -> Result<T> {
        self.map_err(describe)
    }
}

/// The errors after which cuda.h says that the process must restart. cudarc names some for new CUDA versions only.
const STICKY: [u32; 13] = [
    226, // CONTAINED
    700, // ILLEGAL_ADDRESS
    702, // LAUNCH_TIMEOUT
    710, // ASSERT
    714, // HARDWARE_STACK_ERROR
    715, // ILLEGAL_INSTRUCTION
    716, // MISALIGNED_ADDRESS
    717, // INVALID_ADDRESS_SPACE
    718, // INVALID_PC
    719, // LAUNCH_FAILED
    721, // TENSOR_MEMORY_LEAK
    810, // MPS_CLIENT_TERMINATED
    911, // EXTERNAL_DEVICE
];

#[cold]
fn describe(error: DriverError) -> Error {
    let code = error.0 as u32;
    let kind = match code {
        _ if STICKY.contains(&code) => ErrorKind::Fault,
        _ if code == CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32 => ErrorKind::OutOfMemory,
        _ if code == CUresult::CUDA_ERROR_NOT_SUPPORTED as u32 => ErrorKind::Unsupported,
        _ => ErrorKind::Driver,
    };
    let text = error.error_string().map_or("the driver failed".into(), CStr::to_string_lossy);
    // The driver may be newer than cudarc's enum, so the name comes from the driver too.
    let name = error.error_name().map_or_else(|_| format!("error {code}").into(), CStr::to_string_lossy);
    Error::new(kind, format!("{text} ({name})"))
}

/// Calls a driver function that answers through a pointer.
///
/// # Safety
///
/// `call` must write the value whenever it reports success.
pub(super) unsafe fn output<T>(call: impl FnOnce(*mut T) -> CUresult) -> Result<T> {
    let mut value = MaybeUninit::uninit();
    call(value.as_mut_ptr()).check()?;
    // SAFETY: the call succeeded, so by the caller's promise it wrote the value.
    Ok(unsafe { value.assume_init() })
}

fn no_device(why: Unusable) -> Error {
    Error::new(ErrorKind::NoDevice, why.to_string())
}

/// cudarc may be called only once this has succeeded, and [`Driver::check_functions`] too.
fn driver() -> Result<&'static Driver> {
    static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();
    let open = || {
        let driver = Driver::open().map_err(no_device)?;
        #[cfg(all(target_os = "linux", target_pointer_width = "64"))]
        super::alias::install(&driver)?;
        Ok(driver)
    };
    DRIVER.get_or_init(open).as_ref().map_err(Error::clone)
}

/// The CUDA release that the driver belongs to.
pub(super) fn release() -> Result<Release> {
    Ok(driver()?.release())
}

/// A driver function that cudarc has, or has with this signature, for some CUDA versions only.
///
/// # Safety
///
/// `F` must be the function's type.
pub(super) unsafe fn function<F: Copy>(name: &'static str) -> Result<F> {
    // SAFETY: the caller vouches for the type.
    let function = unsafe { driver()?.function(name) };
    function.map_err(|_| Error::unsupported(format!("the NVIDIA driver is too old to have {name}")))
}

pub(crate) fn count_gpus() -> Result<usize> {
    driver()?.count_gpus().map_err(no_device)
}

/// What all `Device`s on one GPU share. It lasts as long as the process, since a context takes long to start.
pub(super) struct Gpu {
    pub(super) context: Arc<CudaContext>,
    pub(super) properties: Properties,
    /// A `CUmemoryPool`, on the GPUs that have them.
    pool: Option<usize>,
    pub(super) deferred: Deferred,
}

impl Gpu {
    pub(super) fn get(ordinal: usize) -> Result<&'static Gpu> {
        static GPUS: Mutex<BTreeMap<usize, &'static Gpu>> = Mutex::new(BTreeMap::new());
        let count = count_gpus().map_err(|error| error.during(format_args!("there is no GPU {ordinal}")))?;
        if ordinal >= count {
            let message = format!("there is no GPU {ordinal}: this machine has {count}, numbered from 0");
            return Err(Error::new(ErrorKind::NoDevice, message));
        }
        let mut gpus = GPUS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(gpu) = gpus.get(&ordinal) {
            return Ok(gpu);
        }
        let gpu = Gpu::start(ordinal).map_err(|error| error.during(format_args!("cannot open GPU {ordinal}")))?;
        Ok(gpus.entry(ordinal).or_insert(Box::leak(Box::new(gpu))))
    }

    fn start(ordinal: usize) -> Result<Gpu> {
        driver()?.check_functions().map_err(no_device)?;
        let context = CudaContext::new(ordinal).check()?;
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
        Ok(Gpu { context, properties, pool, deferred: Deferred::default() })
    }

    pub(super) fn pool(&self) -> Option<sys::CUmemoryPool> {
        self.pool.map(|pool| pool as _)
    }

    /// Refuses a large allocation that cannot fit. The pool would first take all that is free, and starve other threads.
    pub(super) fn check_room(&self, bytes: usize) -> Result<()> {
        const LARGE: usize = 256 << 20;
        let Some(pool) = self.pool().filter(|_| bytes >= LARGE) else { return Ok(()) };
        // SAFETY: the pool is never destroyed, and the call writes either attribute as a `u64`.
        let get =
            |attribute| unsafe { output::<usize>(|size| sys::cuMemPoolGetAttribute(pool, attribute, size.cast())) };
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
            if output(|current| sys::cuCtxGetCurrent(current))? != self.context.cu_ctx() {
                sys::cuCtxSetCurrent(self.context.cu_ctx()).check()?;
            }
        }
        Ok(())
    }
}

/// A pool of our own, so that its setting does not touch other libraries.
fn create_pool(device: sys::CUdevice, mut kept: u64) -> Result<usize> {
    /// `CUmemPoolProps`, whose fields cudarc spells differently for each CUDA version.
    #[repr(C)]
    struct PoolProperties {
        allocation_type: sys::CUmemAllocationType,
        handle_types: u32,
        location_type: sys::CUmemLocationType,
        location: c_int,
        defaults: [u64; 9],
    }
    const { assert!(size_of::<PoolProperties>() == size_of::<sys::CUmemPoolProps>()) };

    let properties = PoolProperties {
        allocation_type: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
        handle_types: 0,
        location_type: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
        location: device,
        defaults: [0; 9],
    };
    let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
    // SAFETY: the struct has the driver's layout, the first call writes the pool, and the threshold is a `u64`.
    unsafe {
        let pool = output(|pool| sys::cuMemPoolCreate(pool, (&raw const properties).cast()))?;
        sys::cuMemPoolSetAttribute(pool, threshold, (&raw mut kept).cast()).check()?;
        Ok(pool as usize)
    }
}

/// A copy of one row of bytes, in the form that graphs and textures take.
pub(super) fn describe_copy(to: u64, from: u64, bytes: usize) -> sys::CUDA_MEMCPY3D {
    sys::CUDA_MEMCPY3D {
        srcXInBytes: 0,
        srcY: 0,
        srcZ: 0,
        srcLOD: 0,
        srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_UNIFIED,
        srcHost: ptr::null(),
        srcDevice: from,
        srcArray: ptr::null_mut(),
        reserved0: ptr::null_mut(),
        srcPitch: bytes,
        srcHeight: 1,
        dstXInBytes: 0,
        dstY: 0,
        dstZ: 0,
        dstLOD: 0,
        dstMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_UNIFIED,
        dstHost: ptr::null_mut(),
        dstDevice: to,
        dstArray: ptr::null_mut(),
        reserved1: ptr::null_mut(),
        dstPitch: bytes,
        dstHeight: 1,
        WidthInBytes: bytes,
        Height: 1,
        Depth: 1,
    }
}
