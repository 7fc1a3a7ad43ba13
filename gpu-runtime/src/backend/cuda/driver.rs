//! Starting the NVIDIA driver, and translating its errors.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::OnceLock;

use cudarc::driver::DriverError;
use cudarc::driver::sys::{self, CUresult};
use gpu_toolkit::driver::{Driver, Unusable};
use gpu_toolkit::faults::Release;

use crate::error::{Error, ErrorKind, Result};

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

/// Calls a driver function that returns its result through an out-pointer.
///
/// # Safety
///
/// `call` must write the value whenever it reports success.
pub(super) unsafe fn out_param<T>(call: impl FnOnce(*mut T) -> CUresult) -> Result<T> {
    let mut value = MaybeUninit::uninit();
    call(value.as_mut_ptr()).check()?;
    // SAFETY: the call succeeded, so by the caller's guarantee it wrote the value.
    Ok(unsafe { value.assume_init() })
}

fn no_device(why: Unusable) -> Error {
    Error::new(ErrorKind::NoDevice, why.to_string())
}

/// cudarc may be called only once this has succeeded, and [`check_functions`] too.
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
    // SAFETY: the caller guarantees the type.
    let function = unsafe { driver()?.function(name) };
    function.map_err(|_| Error::unsupported(format!("the NVIDIA driver is too old to have {name}")))
}

pub(super) fn check_functions() -> Result<()> {
    driver()?.check_functions().map_err(no_device)
}

pub(crate) fn count_gpus() -> Result<usize> {
    driver()?.count_gpus().map_err(no_device)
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
