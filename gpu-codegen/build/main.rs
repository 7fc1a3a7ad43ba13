//! Links the LLVM that ships inside the Rust toolchain, so that it always reads rustc's bitcode, and checks once that
//! this rustc does what the device pass asks of it.

#[path = "../src/driver/flags.rs"]
mod flags;
mod self_check;
mod toolchain;

use std::path::{Path, PathBuf};
use std::{env, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=build");
    if let Err(message) = prepare() {
        println!("cargo::error={}", message.replace('\n', " "));
    }
}

fn prepare() -> Result<(), String> {
    let rustc = PathBuf::from(env::var_os("RUSTC").unwrap_or("rustc".into()));
    let ask = |flag| match Command::new(&rustc).arg(flag).output() {
        Ok(output) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Err(error) => Err(format!("could not run rustc: {error}")),
    };
    let version = ask("-vV")?;
    toolchain::check(&version)?;
    let folder = Path::new(ask("--print=sysroot")?.trim()).join("lib");
    println!("cargo::rustc-link-lib=dylib={}", toolchain::shared_llvm(&folder)?);
    println!("cargo::rustc-link-search=native={}", folder.display());

    self_check::run(&rustc, &flags::for_device).map_err(|fault| {
        let name = version.lines().next().unwrap_or("rustc");
        format!("{name} cannot build correct kernels: {fault}. Use {}, or a newer Warploom", toolchain::RUST)
    })
}
