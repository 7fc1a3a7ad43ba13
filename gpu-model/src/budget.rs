//! What a kernel declares that it may use.

use serde::{Deserialize, Serialize};

/// The budget keys of `#[kernel]`. `None` is a key that was not given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Budget {
    /// Registers a thread.
    pub max_registers: Option<u32>,
    /// Bytes of shared memory a block.
    pub max_shared: Option<u32>,
    /// Bytes a thread that ptxas may spill.
    pub max_spill: Option<u32>,
    /// Bytes of local memory a thread.
    pub max_local: Option<u32>,
    /// Blocks that must fit on one SM.
    pub min_blocks_per_sm: Option<u32>,
    /// The share of an SM's warp slots that must be filled, from 0 to 1.
    pub min_occupancy: Option<f64>,
}
