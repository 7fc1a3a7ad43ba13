//! Finds NVIDIA's driver and says whether Warploom can use it, for the runtime and for `doctor` alike.

mod functions;
mod unusable;

pub use functions::FUNCTIONS;
pub use unusable::Unusable;

use crate::faults::Release;
use libloading::Library;
use std::error::Error;
use std::ffi::{CStr, c_char, c_int, c_uint};
use std::ptr;

/// The driver's library, which the system's loader finds. `libcuda.so` is a name for linkers, and often a stub.
pub const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// The oldest driver that has all of [`FUNCTIONS`].
pub const OLDEST: Release = (11, 4);

/// A loaded driver, from [`OLDEST`] or later.
pub struct Driver {
    /// Once started, the driver has threads of its own, so it must never be unloaded.
    library: &'static Library,
    release: Release,
}

/// What the driver says of a GPU, without making a context on it.
pub struct Gpu {
    /// Its product name.
    pub name: String,
    /// Its compute capability.
    pub capability: (u32, u32),
}

/// Calls a function of the driver, and turns its status into a `Result`.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr => $type:ty),*)) => {
        $driver
            .function::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name))
            .and_then(|function| $driver.check(stringify!($name), function($($argument),*)))
    };
}

impl Driver {
    /// Loads the driver and checks its version.
    pub fn open() -> Result<Driver, Unusable> {
        // SAFETY: this is NVIDIA's driver, whose initialisers ask nothing of the process.
        let library = unsafe { Library::new(LIBRARY) }.map_err(|error| {
            let reason = error.source().map_or_else(|| error.to_string(), ToString::to_string);
            // The loader has no error codes. A library that is there but does not load is named by its path.
            let is_absent = !cfg!(target_os = "linux") || reason.starts_with(&format!("{LIBRARY}: cannot open"));
            if is_absent { Unusable::Absent } else { Unusable::Unloadable(reason) }
        })?;
        let mut driver = Driver { library: Box::leak(Box::new(library)), release: (0, 0) };
        let mut version = 0;
        // SAFETY: the signature is that of cuda.h, and the pointer is to a live integer.
        unsafe { call!(driver, cuDriverGetVersion(&mut version => *mut c_int)) }?;
        let version = version.cast_unsigned();
        driver.release = (version / 1000, version % 1000 / 10);
        if driver.release < OLDEST { Err(Unusable::TooOld(driver.release)) } else { Ok(driver) }
    }

    /// The newest CUDA release that it supports.
    pub fn release(&self) -> Release {
        self.release
    }

    /// Checks that it has all that the runtime needs to open a GPU and use it.
    pub fn check_functions(&self) -> Result<(), Unusable> {
        // SAFETY: every symbol is an address, and this one is not used.
        FUNCTIONS.iter().try_for_each(|name| unsafe { self.function::<*const ()>(name) }.map(drop))
    }

    /// Starts the driver, and counts its GPUs. There is at least one.
    pub fn count_gpus(&self) -> Result<usize, Unusable> {
        let mut count = 0;
        // SAFETY: the signatures are those of cuda.h, and the pointer is to a live integer.
        unsafe {
            call!(self, cuInit(0 => c_uint))?;
            call!(self, cuDeviceGetCount(&mut count => *mut c_int))?;
        }
        if count > 0 { Ok(count as usize) } else { Err(Unusable::NoGpu) }
    }

    /// Starts the driver, and describes its GPUs. There is at least one.
    pub fn gpus(&self) -> Result<Vec<Gpu>, Unusable> {
        (0..self.count_gpus()?).map(|ordinal| self.describe(ordinal as c_int)).collect()
    }

    /// One of its functions.
    ///
    /// # Safety
    ///
    /// `F` must be the function's type.
    pub unsafe fn function<F: Copy>(&self, name: &'static str) -> Result<F, Unusable> {
        // SAFETY: the caller guarantees the type, and the library is never unloaded.
        unsafe { self.library.get::<F>(name) }.map(|symbol| *symbol).map_err(|_| Unusable::Lacks(name))
    }

    fn describe(&self, ordinal: c_int) -> Result<Gpu, Unusable> {
        const CAPABILITY_MAJOR: c_int = 75;
        const CAPABILITY_MINOR: c_int = 76;
        let (mut device, mut major, mut minor, mut name) = (0, 0, 0, [0u8; 256]);
        // SAFETY: the signatures are those of cuda.h, the integers are live, and `name` has room for 255 bytes.
        unsafe {
            call!(self, cuDeviceGet(&mut device => *mut c_int, ordinal => c_int))?;
            call!(self, cuDeviceGetName(name.as_mut_ptr().cast() => *mut c_char, 255 => c_int, device => c_int))?;
            for (value, key) in [(&mut major, CAPABILITY_MAJOR), (&mut minor, CAPABILITY_MINOR)] {
                call!(self, cuDeviceGetAttribute(value => *mut c_int, key => c_int, device => c_int))?;
            }
        }
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
        Ok(Gpu { name, capability: (major.cast_unsigned(), minor.cast_unsigned()) })
    }

    fn check(&self, function: &'static str, status: c_int) -> Result<(), Unusable> {
        const STUB_LIBRARY: c_int = 34;
        const NO_DEVICE: c_int = 100;
        const SYSTEM_DRIVER_MISMATCH: c_int = 803;
        const COMPAT_NOT_SUPPORTED_ON_DEVICE: c_int = 804;
        Err(match status {
            0 => return Ok(()),
            STUB_LIBRARY => Unusable::Stub,
            NO_DEVICE => Unusable::NoGpu,
            SYSTEM_DRIVER_MISMATCH | COMPAT_NOT_SUPPORTED_ON_DEVICE => Unusable::Mismatched,
            _ => {
                Unusable::Failed { function, error: self.error_name(status).unwrap_or(format!("CUDA error {status}")) }
            }
        })
    }

    fn error_name(&self, status: c_int) -> Option<String> {
        type GetName = unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int;
        let mut name = ptr::null();
        // SAFETY: the signature is that of cuda.h, and a name that the driver gives is a static C string.
        unsafe {
            let is_known = self.function::<GetName>("cuGetErrorName").ok()?(status, &mut name) == 0 && !name.is_null();
            is_known.then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        }
    }
}
