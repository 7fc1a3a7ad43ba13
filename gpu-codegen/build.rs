//! Links the LLVM that ships inside the Rust toolchain, so that it always reads rustc's bitcode.

use std::{env, fs, ops::RangeInclusive, path::Path, process::Command};

const LLVM_VERSIONS: RangeInclusive<u32> = 21..=22;
const HOST: &str = "x86_64-unknown-linux-gnu";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Err(message) = link_llvm() {
        println!("cargo::error={message}");
    }
}

fn link_llvm() -> Result<(), String> {
    let host = env::var("TARGET").unwrap_or_default();
    if host != HOST {
        return Err(format!("Warploom builds kernels on {HOST}, and this toolchain is for {host}"));
    }
    let version = ask_rustc("-vV")?;
    let llvm = version.lines().find_map(|line| line.strip_prefix("LLVM version: ")?.split('.').next()?.parse().ok());
    if !llvm.is_some_and(|major| LLVM_VERSIONS.contains(&major)) {
        let (name, (oldest, newest)) = (version.lines().next().unwrap_or("rustc"), LLVM_VERSIONS.into_inner());
        let found = llvm.map_or("no LLVM".into(), |major| format!("LLVM {major}"));
        return Err(format!("Warploom drives LLVM {oldest} to {newest} (Rust 1.91 to 1.97), and {name} has {found}"));
    }
    let folder = Path::new(ask_rustc("--print=sysroot")?.trim()).join("lib");
    let mut files =
        fs::read_dir(&folder).into_iter().flatten().flatten().flat_map(|file| file.file_name().into_string());
    let library = files.find_map(|file| Some(file.strip_prefix("libLLVM-")?.strip_suffix(".so")?.to_owned()));
    let library = library.ok_or_else(|| {
        format!(
            "Warploom needs the toolchain's shared LLVM, and {} has none; install Rust with rustup",
            folder.display()
        )
    })?;
    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rustc-link-lib=dylib=LLVM-{library}");
    Ok(())
}

fn ask_rustc(flag: &str) -> Result<String, String> {
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into())).arg(flag).output();
    let output = output.map_err(|error| format!("could not run rustc: {error}"))?;
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
