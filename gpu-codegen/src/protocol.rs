//! What the compiler tells the macros.

use crate::problem::Problem;
use gpu_abi::manifest::SourceLine;
use gpu_toolkit::Finding;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// What the compiler made for a crate.
#[derive(Serialize, Deserialize)]
pub struct Reply {
    /// Each instance.
    pub kernels: Vec<Compiled>,
    /// Of the listing, if one was asked for.
    pub listing_hash: Option<String>,
    /// Warnings about the tools, and not about any one kernel.
    pub(crate) notices: BTreeSet<String>,
}

/// The outcome for one kernel instance.
#[derive(Debug, Serialize, Deserialize)]
pub struct Compiled {
    /// The bits of the `TypeId` that stands for it.
    pub key: u128,
    /// As in its descriptor.
    pub origin: u64,
    /// The module that defines it, crate first.
    pub module: String,
    /// Its name, with generics.
    pub name: String,
    /// Its definition.
    pub at: SourceLine,
    /// What to embed; empty if there are errors.
    #[serde(with = "serde_bytes")]
    pub manifest: Vec<u8>,
    /// Reasons to fail the build.
    pub errors: Vec<Problem>,
    /// Warnings for the author, which do not fail the build.
    pub warnings: Vec<Problem>,
}

/// Why no kernel of the crate was compiled.
#[derive(Debug, Serialize, Deserialize)]
pub enum Failure {
    /// rustc refused the crate, and said this.
    Rust(String),
    /// Anything else, in words for the user.
    Setup(String),
}

impl From<Finding> for Failure {
    fn from(finding: Finding) -> Failure {
        Failure::Setup(finding.to_string())
    }
}
