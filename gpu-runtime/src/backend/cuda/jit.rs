//! Loads PTX, which the driver compiles.
//!
//! The driver's compiler is the ptxas of its CUDA release, bugs included. Where its code needs a patch we must see
//! the cubin before it is loaded.

mod compiler;
mod linker;

use std::ffi::{CStr, CString, c_void};
use std::ptr;

use cudarc::driver::sys::{self, CUjit_option};
use gpu_model::Arch;
use gpu_toolkit::faults::{self, Release};
use gpu_toolkit::ptx_version;

use super::driver::{self, out_param};
use crate::error::{Error, Result};

/// Loads `ptx`, written for `arch`, into the current context, whose GPU has that compute capability.
pub(super) fn load(ptx: &str, arch: Arch, capability: (u32, u32)) -> Result<sys::CUmodule> {
    let release = driver::release()?;
    let mut ptx = faults::ptx_for(release, ptx).into_owned();
    loop {
        match compile_and_load(&CString::new(&*ptx).map_err(Error::internal)?, arch, capability, release) {
            // A build without ptxas could not learn which version the kernel's inline PTX needs.
            Err(error) if ptx_version::raise(&mut ptx, error.message()) => {}
            outcome => return outcome.map_err(|error| explain_version(error, &ptx, release)),
        }
    }
}

/// Says which driver would do, if this one is older than the version of `ptx`.
fn explain_version(error: Error, ptx: &str, release: Release) -> Error {
    let Some(version) = ptx_version::named_in(ptx) else { return error };
    let needed = ptx_version::first_release(version);
    if release >= needed {
        return error;
    }
    let [version, needed, release] = [version, needed, release].map(|(major, minor)| format!("{major}.{minor}"));
    error.with_line(format!("PTX {version} needs a driver for CUDA {needed} or later, and this one is for {release}"))
}

fn compile_and_load(ptx: &CStr, arch: Arch, capability: (u32, u32), release: Release) -> Result<sys::CUmodule> {
    if !faults::has_imad_wide_hazard(release, capability) {
        return with_error_log(|count, options, values| {
            // SAFETY: the text ends in a nul, both arrays have `count` elements, and the call writes the module.
            unsafe { out_param(|module| sys::cuModuleLoadDataEx(module, ptx.as_ptr().cast(), count, options, values)) }
        });
    }

    let mut cubin = match compiler::Compiler::open() {
        Some(compiler) => {
            compiler.compile(ptx, arch, capability).or_else(|error| linker::compile(ptx).or(Err(error)))?
        }
        None => linker::compile(ptx)?,
    };
    faults::patch_imad_wide_hazard(&mut cubin).ok_or_else(|| Error::internal("the driver wrote no cubin"))?;
    // SAFETY: the data is a whole cubin, and the call writes the module.
    unsafe { out_param(|module| sys::cuModuleLoadData(module, cubin.as_ptr().cast())) }
}

/// Gives `compile` the options that ask for an error log, and adds the log to its error.
fn with_error_log<T>(compile: impl FnOnce(u32, *mut CUjit_option, *mut *mut c_void) -> Result<T>) -> Result<T> {
    let mut log = [0u8; 4096];
    let mut options = [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
    compile(options.len() as u32, options.as_mut_ptr(), values.as_mut_ptr()).map_err(|error| add_log(error, &log))
}

fn add_log(error: Error, log: &[u8]) -> Error {
    match CStr::from_bytes_until_nul(log) {
        Ok(log) if !log.is_empty() => error.with_line(log.to_string_lossy()),
        _ => error,
    }
}
