//! Checks that this rustc and its LLVM can build correct kernels, before the first kernel that they compile.
//!
//! A toolchain that passes is remembered beside the macro library, so the check runs once for a target folder. It is
//! not in a build script, since `cargo check` must work where kernels cannot be built.

mod flags;
mod trial;

use super::{BuildFolder, spawn};
use crate::child::{self, Llvm};
use crate::invocation::Invocation;
use crate::protocol::Failure;
use crate::{config::LLVM_ARGS_VARIABLE, environment, pipeline, record};
use gpu_toolkit::rustc::{Familiarity, Rustc};
use gpu_toolkit::{Finding, llvm};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// A toolchain that has passed.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Toolchain {
    pub(super) llvm: Llvm,
    /// Whether `core` lays out `fmt::Arguments` and `Location` as the compiler expects.
    pub(super) known_panic_layouts: bool,
    /// For a toolchain that is newer than we know, or whose panics cannot be read.
    pub(super) warning: Option<String>,
    llvm_stamp: String,
}

/// `rlibs` are those of the crate, or `None` if rustc refused it. Then only what could explain that is checked.
pub(super) fn run(
    invocation: &Invocation,
    folder: &BuildFolder,
    llvm_args: &str,
    rlibs: Option<&[PathBuf]>,
) -> Result<Toolchain, Failure> {
    let key = key(invocation, llvm_args)?;
    let path = spawn::macro_library()?.with_extension(format!("{}.checked", &key.to_hex()[..16]));
    let is_current = |toolchain: &Toolchain| toolchain.llvm_stamp == environment::file_stamp(&toolchain.llvm.path);
    if let Some(toolchain) = record::read(&path, &key).filter(is_current) {
        return Ok(toolchain);
    }
    let rustc = Rustc::examine(&invocation.rustc())?;
    flags::check(&invocation.rustc(), folder.scratch(), &super::flags::for_device)
        .map_err(|fault| rustc.cannot_build(&fault))?;
    let llvm = Llvm { path: llvm::find(&rustc)?, bitcode: rustc.llvm };
    let llvm_stamp = environment::file_stamp(&llvm.path);
    let familiarity = rustc.familiarity(check_llvm(&llvm, llvm_args, folder)?);

    let mut toolchain = Toolchain { llvm, known_panic_layouts: true, warning: None, llvm_stamp };
    if familiarity != Familiarity::Tested || llvm::overridden().is_some() {
        let Some(rlibs) = rlibs else { return Ok(toolchain) };
        toolchain.known_panic_layouts = trial::run(invocation, folder, &toolchain, rlibs).map_err(|fault| {
            rustc.cannot_build(&format!("with {}, a trial kernel {fault}", toolchain.llvm.path.display()))
        })?;
    }
    toolchain.warning = warning(&rustc, familiarity, toolchain.known_panic_layouts);
    // If this fails, the next crate checks again.
    record::write(&path, &key, &toolchain);
    Ok(toolchain)
}

fn warning(rustc: &Rustc, familiarity: Familiarity, known_panic_layouts: bool) -> Option<String> {
    const LOSS: &str = "kernels' panics will not show their values";
    match (familiarity, known_panic_layouts) {
        (Familiarity::Newer(Finding { what, fix }), _) => {
            let loss = if known_panic_layouts { String::new() } else { format!(", but {LOSS}") };
            Some(format!("{what}\n= note: it passed Warploom's self-check{loss}\n= help: {fix}"))
        }
        (_, true) => None,
        (_, false) => {
            let what = format!("Rust {} formats panics in a way that Warploom does not know, so {LOSS}", rustc.release);
            Some(Finding::new(what, "update Warploom").to_string())
        }
    }
}

/// Returns its major version.
fn check_llvm(llvm: &Llvm, llvm_args: &str, folder: &BuildFolder) -> Result<u32, Failure> {
    let folder = folder.within("llvm")?;
    let (major, listing) = spawn::Child::start(folder.scratch())?.describe(llvm, llvm_args, folder.scratch())?;
    let options = pipeline::llvm_options(major, llvm_args);
    let Some(option) = child::rejected_option(&options, &listing) else { return Ok(major) };
    let what = format!("LLVM {major} ({}) rejects the option `{option}`", llvm.path.display());
    let is_from_user = llvm_args.split_whitespace().any(|word| word == option);
    Err(if is_from_user { Finding::new(what, format!("correct {LLVM_ARGS_VARIABLE}")) } else { llvm::unusable(what) }
        .into())
}

/// Of everything that the result depends on, apart from the LLVM that was found.
fn key(invocation: &Invocation, llvm_args: &str) -> Result<blake3::Hash, Failure> {
    let stamps = [&spawn::macro_library()?, &invocation.rustc()].map(|file| environment::file_stamp(file));
    let inputs = (stamps, llvm::overridden(), llvm_args, invocation.values("--target").last());
    Ok(blake3::hash(format!("{inputs:?}").as_bytes()))
}
