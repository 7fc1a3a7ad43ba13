//! `cargo xtask arm`: the tests of kernels, the runtime and the simulator, built for aarch64 Linux and run by qemu.

use crate::cargo::{self, cargo, command, run, rustc, tool};
use anyhow::{Result, ensure};
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const TARGET: &str = "aarch64-unknown-linux-gnu";
const LINKER_VARIABLE: &str = "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER";
/// Where qemu looks first for a program's loader and libraries.
const LIBRARIES_VARIABLE: &str = "QEMU_LD_PREFIX";
const LOADER: &str = "lib/ld-linux-aarch64.so.1";

const PACKAGES: [&str; 5] = ["warploom", "crate-tests", "proof-tests", "gpu-runtime", "gpu-sim"];
/// With the packages' unit tests. Their other tests run cargo, and so test this machine's own target.
const TESTS: [&str; 6] = ["language", "behaviour", "crates", "proofs", "handmade", "sim"];

/// `arguments` go to `cargo test`.
pub(crate) fn test(arguments: &[&str]) -> Result<()> {
    let linker = env::var_os(LINKER_VARIABLE).unwrap_or("aarch64-linux-gnu-gcc".into());
    let libraries = env::var_os(LIBRARIES_VARIABLE).map_or("/usr/aarch64-linux-gnu".into(), PathBuf::from);
    check_tools(&linker, &libraries)?;
    run(tool()?.args(["setup", "--force"]))?;

    let mut test = cargo(&["test", "--no-fail-fast", "--target", TARGET]);
    test.args(PACKAGES.map(|package| format!("--package={package}")));
    if !arguments.iter().any(|word| *word == "--lib" || word.split('=').next() == Some("--test")) {
        test.arg("--lib").args(TESTS.map(|name| format!("--test={name}")));
    }
    // An emulated program cannot use this machine's driver.
    test.env("WARPLOOM_DEVICE", "sim").env(LINKER_VARIABLE, linker).env(LIBRARIES_VARIABLE, libraries);
    run(test.args(arguments))
}

/// Fails with a list of all that this machine lacks.
fn check_tools(linker: &OsStr, libraries: &Path) -> Result<()> {
    let folder = cargo::stdout(command(rustc()).args(["--print=target-libdir", "--target", TARGET]))?;
    let loader = libraries.join(LOADER);
    let mut missing = Vec::new();
    if !Path::new(folder.trim()).is_dir() {
        missing.push(format!("Rust's standard library for it: `rustup target add {TARGET}`"));
    }
    if !succeeds(Command::new(linker).arg("--version")) {
        let name = linker.display();
        missing.push(format!("the linker `{name}`: `apt install gcc-aarch64-linux-gnu`, or set {LINKER_VARIABLE}"));
    }
    if !loader.is_file() {
        let fix = format!("`apt install libc6-dev-arm64-cross`, or set {LIBRARIES_VARIABLE}");
        missing.push(format!("its C library, with {}: {fix}", loader.display()));
    }
    // Some tests start their own program again, which a runner of cargo's would not see. The loader is an aarch64
    // program that is already installed.
    let mut emulated = if loader.is_file() { Command::new(&loader) } else { Command::new("qemu-aarch64") };
    if !succeeds(emulated.arg("--version")) {
        missing.push("qemu, registered with the kernel to run aarch64 programs: `apt install qemu-user-binfmt`".into());
    }
    ensure!(missing.is_empty(), "to test for {TARGET}, this machine still needs\n  - {}", missing.join("\n  - "));
    Ok(())
}

fn succeeds(command: &mut Command) -> bool {
    command.stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}
