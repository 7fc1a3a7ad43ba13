//! Which toolchains Warploom can drive. `cargo warploom doctor` links to this file, so that it agrees with the build.

use std::{fs, ops::RangeInclusive, path::Path};

/// The releases that have been tried.
pub(crate) const RUST: &str = "Rust 1.91 to 1.96";
const LLVM: RangeInclusive<u32> = 21..=22;
const HOST: &str = "x86_64-unknown-linux-gnu";

/// Judges the output of `rustc -vV`.
pub(crate) fn check(version: &str) -> Result<(), String> {
    let field = |name| version.lines().find_map(|line| line.strip_prefix(name));
    let host = field("host: ").unwrap_or("an unknown host");
    if host != HOST {
        return Err(format!("Warploom builds kernels on {HOST}, and this toolchain is for {host}"));
    }
    let llvm = field("LLVM version: ").and_then(|number| number.split('.').next()?.parse().ok());
    if !llvm.is_some_and(|major| LLVM.contains(&major)) {
        let (name, (oldest, newest)) = (version.lines().next().unwrap_or("rustc"), LLVM.into_inner());
        let found = llvm.map_or("no LLVM".into(), |major| format!("LLVM {major}"));
        return Err(format!("Warploom drives LLVM {oldest} to {newest} ({RUST}), and {name} has {found}"));
    }
    Ok(())
}

/// The name by which to link the LLVM in `folder`.
pub(crate) fn shared_llvm(folder: &Path) -> Result<String, String> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().flat_map(|file| file.file_name().into_string());
    // A folder such as /usr/lib may hold other LLVMs than rustc's.
    let mut names = files.filter(|file| file.starts_with("libLLVM-") && file.contains("-rust-"));
    names.find_map(|file| Some(file.strip_prefix("lib")?.strip_suffix(".so")?.to_owned())).ok_or_else(|| {
        let folder = folder.display();
        format!("Warploom needs the toolchain's own shared LLVM, and {folder} has none; install Rust with rustup")
    })
}
