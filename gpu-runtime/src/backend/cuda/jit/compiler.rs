//! Compiles PTX to a cubin with the driver's compiler library, through NVIDIA's PTX Compiler API.
//!
//! It compiles a whole program, as ptxas does, so the code keeps to the same budgets.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr;
use std::sync::OnceLock;

use gpu_model::Arch;
use libloading::Library;

use crate::error::{Error, ErrorKind, Result};

type Handle = *mut c_void;
type Status = c_int;
const SUCCESS: Status = 0;

/// The two calls that fetch one of a compilation's results.
struct Getter {
    size: unsafe extern "C" fn(Handle, *mut usize) -> Status,
    copy: unsafe extern "C" fn(Handle, *mut u8) -> Status,
}

pub(super) struct Compiler {
    create: unsafe extern "C" fn(*mut Handle, usize, *const c_char) -> Status,
    compile: unsafe extern "C" fn(Handle, c_int, *const *const c_char) -> Status,
    destroy: unsafe extern "C" fn(*mut Handle) -> Status,
    program: Getter,
    error_log: Getter,
    _library: Library,
}

impl Compiler {
    /// `None` if this driver's library does not export the API.
    pub(super) fn open() -> Option<&'static Compiler> {
        static COMPILER: OnceLock<Option<Compiler>> = OnceLock::new();
        COMPILER.get_or_init(|| Compiler::load().ok()).as_ref()
    }

    fn load() -> Result<Compiler, libloading::Error> {
        // SAFETY: the driver loads this library too, so its initialisers ask nothing of the process. The types are
        // those of nvPTXCompiler.h, and the library lives as long as the pointers into it.
        unsafe {
            let library = Library::new("libnvidia-ptxjitcompiler.so.1")?;
            Ok(Compiler {
                create: *library.get("nvPTXCompilerCreate")?,
                compile: *library.get("nvPTXCompilerCompile")?,
                destroy: *library.get("nvPTXCompilerDestroy")?,
                program: Getter {
                    size: *library.get("nvPTXCompilerGetCompiledProgramSize")?,
                    copy: *library.get("nvPTXCompilerGetCompiledProgram")?,
                },
                error_log: Getter {
                    size: *library.get("nvPTXCompilerGetErrorLogSize")?,
                    copy: *library.get("nvPTXCompilerGetErrorLog")?,
                },
                _library: library,
            })
        }
    }

    /// The cubin of `ptx`, written for `arch`, for a GPU of that compute capability.
    pub(super) fn compile(&self, ptx: &CStr, arch: Arch, (major, minor): (u32, u32)) -> Result<Vec<u8>> {
        let suffix = if arch.name().ends_with('a') { "a" } else { "" };
        let target = CString::new(format!("--gpu-name=sm_{major}{minor}{suffix}")).map_err(Error::internal)?;
        let mut handle = ptr::null_mut();
        // SAFETY: the text has the stated length and there is one option. The handle is used only between its creation
        // and its destruction.
        unsafe {
            check((self.create)(&mut handle, ptx.count_bytes(), ptx.as_ptr()))?;
            let cubin = match check((self.compile)(handle, 1, &target.as_ptr())) {
                Ok(()) => self.program.fetch(handle),
                Err(error) => Err(super::add_log(error, &self.error_log.fetch(handle).unwrap_or_default())),
            };
            (self.destroy)(&mut handle);
            cubin
        }
    }
}

impl Getter {
    /// The bytes, and a nul after them.
    ///
    /// # Safety
    ///
    /// `handle` must be live.
    unsafe fn fetch(&self, handle: Handle) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the handle is live, and the buffer has room for the size that it gives and for a log's nul.
        unsafe {
            check((self.size)(handle, &mut size))?;
            let mut bytes = vec![0; size + 1];
            check((self.copy)(handle, bytes.as_mut_ptr()))?;
            Ok(bytes)
        }
    }
}

fn check(status: Status) -> Result<()> {
    match status {
        SUCCESS => Ok(()),
        _ => Err(Error::new(ErrorKind::Driver, format!("its compiler failed with nvPTXCompileResult {status}"))),
    }
}
