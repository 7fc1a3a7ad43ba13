//! Loads the child's LLVM, and gives it our options.

use crate::{ir, pipeline};
use gpu_toolkit::Finding;
use gpu_toolkit::llvm::Library;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The LLVM to load.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Llvm {
    pub(crate) path: PathBuf,
    /// The major version of rustc's LLVM, whose bitcode it must read.
    pub(crate) bitcode: u32,
}

impl Llvm {
    /// Returns its major version.
    pub(crate) fn load(&self) -> Result<u32, Finding> {
        let library = Library::open(&self.path, self.bitcode)?;
        let major = library.major;
        ir::bind(library);
        Ok(major)
    }
}

pub(super) fn set_options(extra: &str) {
    ir::set_options(&pipeline::llvm_options(ir::llvm_major(), extra));
}

/// Has LLVM report any bad value among our options, print all the options that it has, and end the process. Its C
/// interface has no other way to tell whether it knows one.
pub(super) fn list_options(extra: &str) {
    ir::set_options(&[pipeline::llvm_options(ir::llvm_major(), extra), vec!["--help-list-hidden".into()]].concat());
}

/// One of `options` that LLVM rejects, according to the `output` of [`list_options`]. It is the last, since the user's
/// come after ours and may repeat a name.
pub(crate) fn rejected_option<'a>(options: &'a [String], output: &str) -> Option<&'a str> {
    fn name(option: &str) -> Option<&str> {
        option.strip_prefix('-')?.trim_start_matches('-').split(['=', '[', ' ']).next()
    }
    let listed = Vec::from_iter(output.lines().filter_map(|line| name(line.trim_start())));
    let refused = Vec::from_iter(output.lines().filter_map(|line| name(line.strip_prefix("warploom: for the ")?)));
    let is_accepted =
        |option: &&str| name(option).is_some_and(|name| listed.contains(&name) && !refused.contains(&name));
    options.iter().map(String::as_str).rfind(|option| !is_accepted(option))
}
