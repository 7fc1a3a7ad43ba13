//! Everything besides a kernel's IR that decides what the compiler makes of it.

use crate::instance::Instance;
use gpu_model::Arch;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

/// The optional passes and variants to leave out, by name, with commas.
pub(crate) const DISABLE_VARIABLE: &str = "WARPLOOM_DISABLE";
/// Any of `verify`, `time` and `trace`, with commas.
pub(crate) const DEBUG_VARIABLE: &str = "WARPLOOM_DEBUG";
/// A folder that gets each kernel's IR after every stage, its PTX and its cubin.
pub(crate) const DUMP_VARIABLE: &str = "WARPLOOM_DUMP";
/// More options for LLVM.
pub(crate) const LLVM_ARGS_VARIABLE: &str = "WARPLOOM_LLVM_ARGS";

/// The configuration of one instance's compilation. Nothing but this and the IR may change the result.
pub(crate) struct Config {
    pub(crate) instance: Instance,
    pub(crate) options: Options,
    /// The architectures to build, each with what identifies the compiler, LLVM, its ptxas and libdevice.
    pub(crate) tools: BTreeMap<Arch, String>,
}

/// What is the same for all of a crate's kernels. The driver reads it from rustc's arguments and the environment.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Options {
    /// Whether the profile asks for speed over build time: for variants, and for the optional architectures.
    pub(crate) optimised: bool,
    /// Whether the crate is one that the user is building, and not a dependency.
    pub(crate) primary_package: bool,
    /// Whether `core` lays out `fmt::Arguments` and `Location` as the compiler expects.
    pub(crate) known_panic_layouts: bool,
    /// Names of optional passes and variants.
    pub(crate) disabled: BTreeSet<String>,
    /// Run LLVM's verifier after each pass.
    pub(crate) verify: bool,
    /// Print the time that each pass took.
    pub(crate) time: bool,
    /// Dump the IR after each pass.
    pub(crate) trace: bool,
    pub(crate) dump: Option<OsString>,
    pub(crate) llvm_args: String,
}

impl Config {
    /// The cache key of the code for `arch`, which does not depend on what other architectures are built.
    pub(crate) fn key(&self, ir: &blake3::Hash, arch: Arch) -> Option<blake3::Hash> {
        let Config { instance, options, tools } = self;
        Some(blake3::keyed_hash(
            ir.as_bytes(),
            &postcard::to_allocvec(&(instance, options, arch, tools.get(&arch)?)).ok()?,
        ))
    }
}

impl Options {
    /// Whether the user wants to watch the compiler at work, so that a cached result would not do.
    pub(crate) fn is_observed(&self) -> bool {
        self.time || self.dump.is_some()
    }
}
