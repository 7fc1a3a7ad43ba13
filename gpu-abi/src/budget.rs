//! What a kernel declares that it may use.

use gpu_model::WARP_SIZE;
use serde::{Deserialize, Serialize};

/// The budget keys of `#[kernel]`. `None` is a key that was not given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    /// Registers per thread.
    pub max_registers: Option<u32>,
    /// Bytes of shared memory per block.
    pub max_shared: Option<u32>,
    /// Bytes per thread that ptxas may spill.
    pub max_spill: Option<u32>,
    /// Bytes of local memory per thread.
    pub max_local: Option<u32>,
    /// Blocks that must fit on one SM.
    pub min_blocks_per_sm: Option<u32>,
    /// The share of an SM's warp slots that must be filled, from 0 to 1.
    pub min_occupancy: Option<f64>,
}

impl Budget {
    /// Whether it limits registers, by number or through occupancy. The assembler then has a reason to spill.
    pub fn caps_registers(&self) -> bool {
        self.max_registers.is_some() || self.min_blocks_per_sm.is_some() || self.min_occupancy.is_some()
    }

    /// The bytes that may be spilled: `max_spill`, or else none where registers are capped, since any cap can be met
    /// by spilling.
    pub fn allowed_spill(&self) -> Option<u32> {
        self.max_spill.or(self.caps_registers().then_some(0))
    }

    /// The fewest blocks of `threads` threads that reach `min_occupancy` on an SM with `warp_slots` warps.
    pub fn blocks_for_occupancy(&self, threads: u32, warp_slots: u32) -> Option<u32> {
        // A target such as 2.0 / 3.0 must not be missed by a rounding error.
        const SLACK: f64 = 1e-9;
        let wanted = self.min_occupancy? * f64::from(warp_slots) - SLACK;
        let warps = (0..=warp_slots).find(|&warps| f64::from(warps) >= wanted).unwrap_or(u32::MAX);
        Some(warps.div_ceil(threads.div_ceil(WARP_SIZE).max(1)))
    }
}

#[test]
fn an_occupancy_target_is_a_number_of_blocks() {
    for (target, warp_slots, blocks) in [(0.0, 64, 0), (0.5, 64, 4), (0.51, 64, 5), (2.0 / 3.0, 48, 4), (1.0, 32, 4)] {
        let budget = Budget { min_occupancy: Some(target), ..Budget::default() };
        assert_eq!(budget.blocks_for_occupancy(256, warp_slots), Some(blocks), "{target}");
    }
}
