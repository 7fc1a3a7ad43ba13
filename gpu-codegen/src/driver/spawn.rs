//! Starts the child process: a rustc that does nothing but load the macro library, and with it the toolchain's LLVM.

use super::folder::cannot_write;
use super::{Compiled, Failure};
use crate::child::{self, Reproducer, Request};
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{fs, mem::MaybeUninit};

pub(super) fn run(mut request: Request) -> Result<Vec<Compiled>, Failure> {
    let mut log = String::new();
    // After a crash, a second run takes one kernel at a time, and says which before it starts.
    for careful in [false, true] {
        request.careful = careful;
        log = start(&request)?;
        let reply = fs::read(request.reply_path()).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
        if let Some(reply) = reply {
            return reply;
        }
    }
    Err(Failure::Setup(Reproducer::in_hand(&request).save(&request, &log)))
}

/// Returns what the child printed.
fn start(request: &Request) -> Result<String, Failure> {
    let (source, path) = (request.scratch.join("child.rs"), request.scratch.join("request"));
    let encoded = postcard::to_allocvec(request).map_err(std::io::Error::other);
    let written = encoded.and_then(|bytes| fs::write(&path, bytes));
    written
        .and_then(|()| fs::write(&source, "#![no_std] macros::serve!();"))
        .map_err(|error| cannot_write(&path, &error))?;

    let mut rustc = Command::new(super::INVOCATION.rustc());
    rustc
        .arg(&source)
        .args(["--edition=2021", "--crate-type=lib", "--emit=metadata", "--out-dir"])
        .arg(&request.scratch);
    rustc.arg("--extern").arg(format!("macros={}", request.compiler.display()));
    rustc.arg(format!("-Cllvm-args={}", crate::pipeline::llvm_options()));
    rustc.env(child::VARIABLE, &path).stdin(Stdio::null());
    share_jobserver(&mut rustc);
    let output = rustc.output().map_err(|error| Failure::Setup(format!("could not run rustc again: {error}")))?;
    if std::env::var_os(crate::pipeline::DUMP_VARIABLE).is_some() {
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
    }
    Ok(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr)))
}

/// Lets `command` take jobs from cargo, as this process can.
pub(super) fn share_jobserver(command: &mut Command) {
    match child::jobserver() {
        Some(client) => client.configure(command),
        None => drop(command.env_remove("CARGO_MAKEFLAGS").env_remove("MAKEFLAGS").env_remove("MFLAGS")),
    }
}

/// The shared library that holds this code.
pub(super) fn macro_library() -> Result<PathBuf, Failure> {
    let mut found = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: the address is in a loaded library, whose name lasts as long as it does. Zero is a valid `Dl_info`.
    let name = unsafe {
        libc::dladdr(macro_library as *const libc::c_void, found.as_mut_ptr());
        found.assume_init().dli_fname.as_ref().map(|name| CStr::from_ptr(name))
    };
    let name = name.ok_or_else(|| Failure::Setup("could not find the library that holds Warploom's macros".into()))?;
    Ok(OsStr::from_bytes(name.to_bytes()).into())
}
