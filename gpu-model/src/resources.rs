//! What a compiled kernel uses.

use crate::Arch;
use serde::{Deserialize, Serialize};

/// What one kernel uses on one architecture, as ptxas measured it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Resources {
    /// The architecture that the figures are for.
    pub arch: Arch,
    /// Threads a block.
    pub threads: u32,
    /// Registers a thread.
    pub registers: u32,
    /// Bytes a thread spilled from registers, callees included.
    pub spill: u32,
    /// Bytes of local memory a thread, callees included.
    pub local: u32,
    /// Bytes of shared memory a block, with launch-sized memory at its declared maximum.
    pub shared: u32,
    /// Bytes of `#[constant]` statics.
    pub constant: u32,
}
