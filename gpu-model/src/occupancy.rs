//! How many blocks of a kernel an SM holds at once.

use crate::{Resources, WARP_SIZE};
use core::fmt;
use serde::{Deserialize, Serialize};

/// How full a kernel keeps an SM.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Occupancy {
    /// Resident blocks. Zero where the block cannot run at all.
    pub blocks_per_sm: u32,
    /// Resident warps.
    pub warps_per_sm: u32,
    /// The share of the SM's warp slots that they fill, from 0 to 1.
    pub fraction: f64,
    /// What prevents one more resident block. Of several, it is the first in [`Limiter::ALL`].
    pub limiter: Limiter,
    limits: [u32; Limiter::ALL.len()],
}

/// Something that an SM runs out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Limiter {
    /// Warp slots. Also named for a block with more threads than any block may have.
    Warps,
    /// Block slots.
    Blocks,
    /// The register file.
    Registers,
    /// Shared memory.
    Shared,
}

impl Limiter {
    /// Every limiter. Those that no change to the kernel's body can lift come first.
    pub const ALL: &[Limiter] = &[Limiter::Warps, Limiter::Blocks, Limiter::Registers, Limiter::Shared];
}

impl Occupancy {
    pub(crate) fn of(kernel: &Resources) -> Occupancy {
        let sm = kernel.arch.sm();
        let limits = [
            sm.blocks_by_warps(kernel.threads),
            sm.blocks,
            sm.blocks_by_registers(kernel.threads, kernel.registers),
            sm.blocks_by_shared(kernel.shared, kernel.carveout),
        ];
        let tightest = Limiter::ALL.iter().copied().min_by_key(|&limiter| limits[limiter as usize]);
        let limiter = tightest.unwrap_or(Limiter::Warps);
        let blocks_per_sm = limits[limiter as usize];
        let warps_per_sm = blocks_per_sm * kernel.threads.div_ceil(WARP_SIZE);
        let fraction = f64::from(warps_per_sm) / f64::from(sm.warps);
        Occupancy { blocks_per_sm, warps_per_sm, fraction, limiter, limits }
    }

    /// The blocks that would fit if `limiter` were the only limit. `None` if the kernel takes none of it.
    pub fn blocks_by(&self, limiter: Limiter) -> Option<u32> {
        Some(self.limits[limiter as usize]).filter(|&blocks| blocks != u32::MAX)
    }
}

impl fmt::Display for Limiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Limiter::Warps => "warp slots",
            Limiter::Blocks => "block slots",
            Limiter::Registers => "registers",
            Limiter::Shared => "shared memory",
        })
    }
}

impl fmt::Display for Occupancy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Occupancy { blocks_per_sm, fraction, limiter, .. } = self;
        let blocks = if *blocks_per_sm == 1 { "block" } else { "blocks" };
        let percent = f64::from((fraction * 1000.0 + 0.5) as u32) / 10.0;
        write!(f, "{blocks_per_sm} {blocks} per SM, {percent}% occupancy, limited by {limiter}")
    }
}
