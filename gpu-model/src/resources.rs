//! What a compiled kernel uses.

use crate::{Arch, Occupancy};
use serde::{Deserialize, Serialize};

/// What one kernel uses on one architecture, as ptxas measured it.
///
/// Its serialised form, like that of [`Arch`], may change with any release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Resources {
    /// The architecture that the figures are for.
    pub arch: Arch,
    /// Threads per block.
    pub threads: u32,
    /// Registers per thread.
    pub registers: u32,
    /// Registers per thread in the fastest variant, for launches whose sizes fit in 31 bits. Only optimised builds have
    /// one. It meets the same budgets, and its occupancy, spills and local memory are no worse.
    pub fastest_registers: Option<u32>,
    /// Bytes per thread spilled from registers, callees included.
    pub spill: u32,
    /// Bytes of local memory per thread, callees included.
    pub local: u32,
    /// Bytes of shared memory per block, with launch-sized memory at its declared maximum.
    pub shared: u32,
    /// Bytes of `#[constant]` statics.
    pub constant: u32,
    /// The preferred share of the SM's maximum shared memory, in percent. `None` leaves it to the driver.
    pub carveout: Option<u32>,
}

impl Resources {
    /// A kernel that uses nothing. Set the fields to ask what another would achieve.
    ///
    /// ```
    /// # use gpu_model::{Arch, Limiter, Resources};
    /// let mut kernel = Resources::new(Arch::Sm90, 256);
    /// kernel.registers = 40;
    /// assert_eq!(kernel.occupancy().blocks_per_sm, 6);
    /// assert_eq!(kernel.occupancy().limiter, Limiter::Registers);
    /// ```
    pub const fn new(arch: Arch, threads: u32) -> Resources {
        Resources {
            arch,
            threads,
            registers: 0,
            fastest_registers: None,
            spill: 0,
            local: 0,
            shared: 0,
            constant: 0,
            carveout: None,
        }
    }

    /// How many of its blocks an SM holds at once, and what stops it from holding more.
    pub fn occupancy(&self) -> Occupancy {
        Occupancy::of(self)
    }

    /// The maximum registers per thread with which the register file holds `blocks` blocks. `None` if no number does.
    pub fn most_registers_for(&self, blocks: u32) -> Option<u32> {
        let sm = self.arch.sm();
        (1..=sm.registers_per_thread).rev().find(|&each| sm.blocks_by_registers(self.threads, each) >= blocks)
    }

    /// The maximum bytes per block with which shared memory holds `blocks` blocks. `None` if no number does.
    pub fn most_shared_for(&self, blocks: u32) -> Option<u32> {
        let sm = self.arch.sm();
        let mut sizes = (0..=sm.shared_per_block / sm.shared_unit).rev().map(|units| units * sm.shared_unit);
        sizes.find(|&bytes| sm.blocks_by_shared(bytes, self.carveout) >= blocks)
    }
}

impl core::fmt::Display for Resources {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let Resources { arch, registers, spill, local, shared, constant, .. } = self;
        write!(f, "{arch}: {registers} registers")?;
        for (bytes, kind) in [(spill, "spilled"), (local, "local"), (shared, "shared"), (constant, "constant")] {
            if *bytes > 0 {
                write!(f, ", {bytes} B {kind}")?;
            }
        }
        write!(f, "; {}", self.occupancy())
    }
}
