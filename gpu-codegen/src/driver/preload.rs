//! Runs the child process outside rustc, for an LLVM that is not rustc's own.
//!
//! Two LLVMs in one process bind to each other's symbols, and may need different versions of libstdc++. But rustc is
//! the only program that can call into a macro library. So the library is preloaded into `env`, which links next to
//! nothing, and its constructor takes that process over before `main`.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::process::Command;
use std::{env, io};

/// Set only for such a process, to what `LD_PRELOAD` was before.
const VARIABLE: &str = "WARPLOOM_CHILD_PRELOAD";

/// A command that serves in the place of `rustc`. The file is `library`, and must stay open until it has started.
pub(super) fn command(rustc: &Path, library: &Path) -> io::Result<(Command, File)> {
    // `LD_PRELOAD` cannot hold a path with a space or a colon.
    let (file, process) = (File::open(library)?, fs::read_link("/proc/self")?);
    let earlier = env::var_os("LD_PRELOAD").unwrap_or_default();
    let mut preload = earlier.clone();
    preload.push(format!(" /proc/{}/fd/{}", process.display(), file.as_raw_fd()));
    let mut command = Command::new("/usr/bin/env");
    // An `env` that is linked statically goes on to rustc, which is then taken over.
    command.arg(rustc).env("LD_PRELOAD", preload).env(VARIABLE, earlier);
    Ok((command, file))
}

extern "C" fn take_over() {
    let Some(earlier) = env::var_os(VARIABLE) else { return };
    // SAFETY: the variable is set only for a process that is still starting, and so has one thread.
    unsafe {
        // Or ptxas would be taken over too.
        env::remove_var(VARIABLE);
        env::set_var("LD_PRELOAD", earlier);
    }
    crate::child::serve()
}

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = take_over;
