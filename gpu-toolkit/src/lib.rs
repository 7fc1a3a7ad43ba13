//! Finds and judges the tools that Warploom builds with: rustc, LLVM, ptxas and libdevice.
//!
//! The build and `cargo warploom doctor` both ask here, so they agree. Depend on `warploom`: this crate may change in
//! any release.

pub mod driver;
pub mod faults;
pub mod llvm;
pub mod nvidia;
pub mod ptx_version;
pub mod rustc;
pub mod targets;

use serde::{Deserialize, Serialize};
use std::{env, fmt, path::PathBuf};

/// Something about the tools that the user should know, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// What was found.
    pub what: String,
    /// What to do, as a command to the reader.
    pub fix: String,
}

impl Finding {
    /// A finding with its fix.
    pub fn new(what: impl Into<String>, fix: impl Into<String>) -> Finding {
        Finding { what: what.into(), fix: fix.into() }
    }
}

/// As a compiler's diagnostic.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n= help: {}", self.what, self.fix)
    }
}

/// The path in the environment variable `name`, unless it is empty.
fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
