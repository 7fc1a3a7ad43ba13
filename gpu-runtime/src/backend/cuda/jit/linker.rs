//! Compiles PTX to a cubin with the driver's linker, which every driver has.
//!
//! The code is relocatable: it may spill where ptxas would not, and ignores `setmaxnreg`.

use std::ffi::CStr;
use std::ptr;

use cudarc::driver::sys::{self, CUjitInputType};

use crate::backend::cuda::driver::{Check, out_param};
use crate::error::Result;

struct Linker(sys::CUlinkState);

pub(super) fn compile(ptx: &CStr) -> Result<Vec<u8>> {
    let (text, length) = (ptx.as_ptr().cast_mut().cast(), ptx.count_bytes() + 1);
    // SAFETY: the options outlive the linker, and the driver only reads the text. The cubin has the size that the
    // driver gives, and is copied while the linker that owns it lives.
    super::with_error_log(|count, options, values| unsafe {
        let linker = Linker(out_param(|state| sys::cuLinkCreate_v2(count, options, values, state))?);
        let (kind, name) = (CUjitInputType::CU_JIT_INPUT_PTX, c"kernel.ptx".as_ptr());
        sys::cuLinkAddData_v2(linker.0, kind, text, length, name, 0, ptr::null_mut(), ptr::null_mut()).check()?;
        let mut size = 0;
        let cubin = out_param(|cubin| sys::cuLinkComplete(linker.0, cubin, &mut size))?;
        Ok(std::slice::from_raw_parts(cubin.cast::<u8>(), size).to_vec())
    })
}

impl Drop for Linker {
    fn drop(&mut self) {
        // SAFETY: the state is live, and nothing refers to its cubin any more.
        let _ = unsafe { sys::cuLinkDestroy(self.0) };
    }
}
