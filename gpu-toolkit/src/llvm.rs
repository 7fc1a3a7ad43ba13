//! Finds the shared LLVM that compiles kernels, and loads it.
//!
//! The order is: the override in the environment, the library that rustc itself runs on, and then one of the same
//! major version in the toolchain or the system, for a rustc that has LLVM linked in.

mod file;

use crate::{Finding, rustc::Rustc};
use std::ffi::{CStr, c_uint, c_void};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{error::Error, fs, ptr::NonNull};

/// Names the shared LLVM to use.
pub const VARIABLE: &str = "WARPLOOM_LLVM";

/// The major versions that Warploom's tests have run on.
pub const KNOWN: RangeInclusive<u32> = 21..=23;

/// The library that the environment names, unchecked.
pub fn overridden() -> Option<PathBuf> {
    crate::variable(VARIABLE).map(|path| std::path::absolute(&path).unwrap_or(path))
}

/// The library to use with `rustc`. An override is returned unchecked, so that a wrong one is reported and not passed
/// over.
pub fn find(rustc: &Rustc) -> Result<PathBuf, Finding> {
    let major = rustc.llvm.max(*KNOWN.start());
    // The program may be only rustup's proxy, or a script.
    let programs = [rustc.program.clone(), rustc.sysroot.join("bin/rustc")];
    let own = || programs.iter().find_map(|program| linked_by(program)).filter(|_| rustc.llvm == major);
    overridden().or_else(own).or_else(|| installed(rustc, major)).ok_or_else(|| {
        Finding::new(
            format!("Warploom needs a shared library of LLVM {major}, and rustc {} comes with none", rustc.release),
            format!("install your distribution's (`libllvm{major}` on Debian), or set {VARIABLE} to the path of one"),
        )
    })
}

/// That the LLVM in use turns out to lack something, as `what` says.
pub fn unusable(what: String) -> Finding {
    let (oldest, newest) = KNOWN.into_inner();
    Finding::new(
        what,
        format!("update Warploom, or use LLVM {oldest} to {newest}, through the toolchain or {VARIABLE}"),
    )
}

/// The LLVM that the dynamic loader gives `program`. It lists the libraries as for `ldd`, and runs nothing.
fn linked_by(program: &Path) -> Option<PathBuf> {
    let mut loader = Command::new(program);
    let listing = loader.arg("-V").env("LD_TRACE_LOADED_OBJECTS", "1").stdin(Stdio::null()).output().ok()?.stdout;
    let listing = String::from_utf8_lossy(&listing);
    let line = listing.lines().find(|line| line.trim_start().starts_with("libLLVM"))?;
    fs::canonicalize(line.split_once(" => ")?.1.rsplit_once(" (")?.0).ok()
}

fn installed(rustc: &Rustc, major: u32) -> Option<PathBuf> {
    let toolchain = [rustc.sysroot.join("lib"), rustc.sysroot.join("lib/rustlib").join(&rustc.host).join("lib")];
    // Where Debian, Fedora, Alpine and Arch, and Gentoo keep each version, and then the usual folders.
    let system = [
        format!("/usr/lib/llvm-{major}/lib"),
        format!("/usr/lib64/llvm{major}/lib64"),
        format!("/usr/lib/llvm{major}/lib"),
        format!("/usr/lib/llvm/{major}/lib64"),
        format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH),
        "/usr/lib64".into(),
        "/usr/lib".into(),
    ];
    let soname = format!("libLLVM.so.{major}.");
    toolchain.into_iter().chain(system.map(PathBuf::from)).find_map(|folder| {
        let entries = fs::read_dir(folder).ok()?.flatten();
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&soname)).map(|entry| entry.path()).max()
    })
}

/// A loaded LLVM with the NVPTX back end. It is never unloaded.
pub struct Library {
    handle: &'static libloading::Library,
    /// Where it was loaded from.
    pub path: PathBuf,
    /// Its major version.
    pub major: u32,
}

impl Library {
    /// Loads `path`, which must be able to read the bitcode of LLVM `bitcode`.
    ///
    /// The process must hold no other LLVM: the loader would bind the two to each other's symbols.
    pub fn open(path: &Path, bitcode: u32) -> Result<Library, Finding> {
        let needed = bitcode.max(*KNOWN.start());
        let reject = |reason: &str| {
            let wanted = format!("the absolute path of a libLLVM.so file, version {needed} or later");
            let path = path.display();
            match overridden() {
                Some(_) => Finding::new(
                    format!("{VARIABLE} names {path}, which {reason}"),
                    format!("unset it, or set it to {wanted}"),
                ),
                None => Finding::new(
                    format!("the toolchain's LLVM, {path}, {reason}"),
                    format!("set {VARIABLE} to {wanted}"),
                ),
            }
        };
        file::check(path).map_err(|reason| reject(&reason))?;
        // SAFETY: LLVM's initialisers have no preconditions, and a user who names another library is responsible for
        // it.
        let handle = unsafe { libloading::Library::new(path) }.map_err(|error| {
            let why = error.source().map_or_else(|| error.to_string(), ToString::to_string);
            reject(&format!("does not load: {}", why.trim_start_matches(&format!("{}: ", path.display()))))
        })?;
        let mut library = Library { handle: Box::leak(Box::new(handle)), path: path.into(), major: 0 };
        let version = library.symbol(c"LLVMGetVersion").ok_or_else(|| reject("is not LLVM, or a very old one"))?;
        type GetVersion = unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint);
        // SAFETY: that is the function's signature in llvm-c/Core.h, and each pointer is to a live integer.
        unsafe { std::mem::transmute::<NonNull<c_void>, GetVersion>(version)(&mut library.major, &mut 0, &mut 0) };
        if library.major < needed {
            let other =
                if library.major < bitcode { format!("rustc's LLVM {bitcode}") } else { "Warploom supports".into() };
            return Err(reject(&format!("is LLVM {}, older than {other}", library.major)));
        }
        if library.symbol(c"LLVMInitializeNVPTXTarget").is_none() {
            return Err(reject("was built without the NVPTX back end"));
        }
        Ok(library)
    }

    /// The address of a function of LLVM's C interface.
    pub fn symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: only the address is read.
        NonNull::new(*unsafe { self.handle.get::<*mut c_void>(name) }.ok()?)
    }
}
