//! Has the driver compile PTX to a cubin.
//!
//! The driver could load the PTX in one step, but its compiler is ptxas, and the code needs the same mending.

use std::ffi::{CStr, CString};
use std::ptr;

use cudarc::driver::sys::{self, CUjit_option, CUjitInputType};

use super::Check;
use super::driver::output;
use crate::{Error, Result};

struct Linker(sys::CUlinkState);

/// The current context's GPU has that compute capability.
pub(super) fn compile(ptx: &str, capability: (u32, u32)) -> Result<Vec<u8>> {
    let mut log = [0u8; 4096];
    let compiled = link(&CString::new(ptx).map_err(Error::internal)?, &mut log);
    let mut cubin = compiled.map_err(|error| match CStr::from_bytes_until_nul(&log) {
        Ok(log) if !log.is_empty() => error.with_line(log.to_string_lossy()),
        _ => error,
    })?;
    gpu_model::stalls::mend(&mut cubin, capability).ok_or_else(|| Error::internal("the driver wrote no cubin"))?;
    Ok(cubin)
}

fn link(ptx: &CStr, log: &mut [u8]) -> Result<Vec<u8>> {
    let mut options = [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
    let (text, length) = (ptx.as_ptr().cast_mut().cast(), ptx.count_bytes() + 1);
    // SAFETY: the log is as long as stated, and it and the options outlive the linker. The driver only reads the text.
    // The cubin has the size that the driver gives, and is copied while the linker that owns it lives.
    unsafe {
        let linker = Linker(output(|state| sys::cuLinkCreate_v2(2, options.as_mut_ptr(), values.as_mut_ptr(), state))?);
        let (kind, name) = (CUjitInputType::CU_JIT_INPUT_PTX, c"kernel.ptx".as_ptr());
        sys::cuLinkAddData_v2(linker.0, kind, text, length, name, 0, ptr::null_mut(), ptr::null_mut()).check()?;
        let mut size = 0;
        let cubin = output(|cubin| sys::cuLinkComplete(linker.0, cubin, &mut size))?;
        Ok(std::slice::from_raw_parts(cubin.cast::<u8>(), size).to_vec())
    }
}

impl Drop for Linker {
    fn drop(&mut self) {
        // SAFETY: the state is live, and nothing refers to its cubin any more.
        let _ = unsafe { sys::cuLinkDestroy(self.0) };
    }
}
