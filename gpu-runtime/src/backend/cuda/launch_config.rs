//! Launches with attributes, which cudarc lacks for CUDA before 11.8.

use std::ffi::c_int;
use std::ptr;
use std::sync::OnceLock;

use cudarc::driver::sys::{CUfunction, CUresult, CUstream};

use super::driver;
use crate::backend::LaunchConfig;

/// `CUlaunchConfig`
#[repr(C)]
pub(super) struct DriverConfig {
    pub(super) grid: [u32; 3],
    pub(super) block: [u32; 3],
    pub(super) shared: u32,
    pub(super) stream: usize,
    pub(super) attributes: *const LaunchAttribute,
    pub(super) attribute_count: u32,
}

/// `CUlaunchAttribute`
#[repr(C)]
pub(super) struct LaunchAttribute {
    id: c_int,
    value: [u64; 8],
}

const PROGRAMMATIC_STREAM_SERIALIZATION: LaunchAttribute = LaunchAttribute { id: 6, value: [1, 0, 0, 0, 0, 0, 0, 0] };

/// Launches a kernel that may start before the one before it has ended.
///
/// # Safety
///
/// As for `cuLaunchKernel`.
pub(super) unsafe fn launch_dependent(
    function: CUfunction,
    LaunchConfig { blocks: grid, shared }: LaunchConfig,
    block: [u32; 3],
    stream: CUstream,
    parameters: *mut *const u8,
) -> CUresult {
    type Launch = unsafe extern "C" fn(&DriverConfig, CUfunction, *mut *const u8, *mut *const u8) -> CUresult;
    static LAUNCH: OnceLock<Option<Launch>> = OnceLock::new();
    // SAFETY: that is the function's type in cuda.h. Every driver for `sm_90` has it.
    let Some(launch) = LAUNCH.get_or_init(|| unsafe { driver::function("cuLaunchKernelEx") }.ok()) else {
        return CUresult::CUDA_ERROR_NOT_SUPPORTED;
    };
    let (stream, attributes) = (stream.expose_provenance(), &PROGRAMMATIC_STREAM_SERIALIZATION);
    let config = DriverConfig { grid, block, shared, stream, attributes, attribute_count: 1 };
    // SAFETY: the caller's guarantee.
    unsafe { launch(&config, function, parameters, ptr::null_mut()) }
}
