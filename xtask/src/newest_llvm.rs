//! A short run of the tests through the newest LLVM that Warploom knows, for a toolchain that has an older one.

use crate::cargo::{command, executables, root, run, rustc};
use crate::gate::debug_tests;
use anyhow::{Context, Result};
use gpu_toolkit::{llvm, nvidia, rustc::Rustc};
use std::fs;
use std::path::PathBuf;

const MAJOR: u32 = *llvm::KNOWN.end();

pub(crate) fn test() -> Result<()> {
    let rustc = Rustc::examine(&rustc());
    if rustc.is_ok_and(|rustc| rustc.llvm >= MAJOR) || llvm::overridden().is_some() {
        return Ok(());
    }
    let Some(library) = fetch()? else {
        println!("Not run: the tests through LLVM {MAJOR}. Install micromamba, which fetches it from conda-forge.");
        return Ok(());
    };
    let suites = ["--test=behaviour", "--test=language", "--test=proofs", "--bin=random-tests"];
    let mut tests = debug_tests();
    // The compiler's own tests find LLVM as they run.
    let built = executables(debug_tests().args(["--lib", "--no-run"]))?;
    let compiler = built.iter().find(|program| program.name == "gpu_codegen").context("the compiler has no tests")?;
    run(command(&compiler.path).current_dir(root().join("gpu-codegen")).env(llvm::VARIABLE, &library))?;
    run(tests.arg("--no-fail-fast").args(suites).env(llvm::VARIABLE, library).env("WARPLOOM_ARCH", "sm_80,sm_90"))
}

/// The library in Warploom's cache. `None` if it is not there, and there is no micromamba to fetch it.
fn fetch() -> Result<Option<PathBuf>> {
    let prefix = nvidia::cache_dir().context("there is no folder for the cache")?.join(format!("llvm-{MAJOR}"));
    let (library, done) = (prefix.join(format!("lib/libLLVM-{MAJOR}.so")), prefix.join("complete"));
    if !done.exists() {
        if command("micromamba").arg("--version").output().is_err() {
            return Ok(None);
        }
        // What an interrupted run left.
        let _ = fs::remove_dir_all(&prefix);
        let mut create = command("micromamba");
        create.args(["create", "--yes", "--quiet", "--override-channels", "--channel=conda-forge", "--prefix"]);
        run(create.arg(&prefix).arg(format!("libllvm{MAJOR}")))?;
        fs::write(done, "")?;
    }
    Ok(Some(library))
}
