//! What decides a kernel's code besides the crate and rustc's options: variables, LLVM, ptxas and libdevice.
//!
//! Three caches depend on it: ours, cargo's, and that of a compiler wrapper such as sccache.

use crate::config;
use gpu_model::Arch;
use gpu_toolkit::{llvm, nvidia, targets};
use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The environment variables that change what is built.
pub fn variables() -> Vec<&'static str> {
    vec![
        config::DISABLE_VARIABLE,
        config::DEBUG_VARIABLE,
        config::DUMP_VARIABLE,
        config::LLVM_ARGS_VARIABLE,
        targets::VARIABLE,
        llvm::VARIABLE,
        nvidia::PTXAS_VARIABLE,
        nvidia::LIBDEVICE_VARIABLE,
        nvidia::CACHE_VARIABLE,
    ]
}

/// The files outside the toolchain that a kernel may be built with, whichever architectures it names.
pub fn tools() -> BTreeSet<PathBuf> {
    let targets = Arch::ALL.iter().copied().filter(|arch| arch.is_target());
    targets
        .flat_map(tools_for)
        .chain(llvm::overridden())
        .filter(|tool| tool.is_file() && fs::File::open(tool).is_ok())
        .collect()
}

/// Changes with NVIDIA's tools for `arch`, at the cost of a `stat` of each.
pub(crate) fn stamp(arch: Arch) -> String {
    tools_for(arch).map(|tool| file_stamp(&tool)).collect()
}

/// Changes whenever the file does. Unlike `mtime`, `ctime` cannot be set back.
pub(crate) fn file_stamp(path: &Path) -> String {
    let file = fs::metadata(path).ok();
    format!("{} {:?}", path.display(), file.map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec())))
}

fn tools_for(arch: Arch) -> impl Iterator<Item = PathBuf> {
    let found = [nvidia::find_libdevice(), nvidia::find_ptxas(arch).map(locate)];
    found.into_iter().flatten().flat_map(std::path::absolute)
}

/// The file that runs for `program`, which may be a bare name.
fn locate(program: PathBuf) -> PathBuf {
    let Some(folders) = env::var_os("PATH").filter(|_| program.components().count() == 1) else { return program };
    let is_executable =
        |path: &PathBuf| fs::metadata(path).is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0);
    env::split_paths(&folders).map(|folder| folder.join(&program)).find(is_executable).unwrap_or(program)
}
