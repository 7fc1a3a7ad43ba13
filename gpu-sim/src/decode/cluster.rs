//! The cluster's barrier, and the addresses of distributed shared memory.

use super::function::{Decoded, Decoder};
use crate::lanes::Compute;
use crate::memory::RANK_STRIDE;
use crate::program::{Op, Special};

/// The bits of a shared address that hold one more than a rank, or zero for the block's own memory.
const RANK_BITS: u64 = 0xff * RANK_STRIDE;

impl Decoder<'_, '_> {
    pub(super) fn cluster_barrier(&mut self) -> Decoded {
        let [] = self.exactly()?;
        self.modifiers.take("aligned");
        let releases = self.semantics() != Some("relaxed");
        let arrives = self.modifiers.require(&["arrive", "wait"])? == "arrive";
        self.emit(if arrives { Op::ArriveInCluster { releases } } else { Op::WaitForCluster }, &[], &[]);
        Ok(())
    }

    /// `mapa` if it `maps`, or `getctarank`.
    pub(super) fn cluster_address(&mut self, maps: bool) -> Decoded {
        self.modifiers.take("shared::cluster");
        let ty = self.modifiers.ty()?;
        let (output, mut inputs) = self.signature(ty, 1 + usize::from(maps))?;
        inputs.insert(0, self.special(Special::Rank));
        let compute = if maps {
            Compute::per_lane(|[own, address, rank, _]| {
                let rank = u64::from(rank as u32).min(0xf0);
                address & !RANK_BITS | if rank == own { 0 } else { (rank + 1) * RANK_STRIDE }
            })
        } else {
            Compute::per_lane(|[own, address, ..]| ((address & RANK_BITS) / RANK_STRIDE).checked_sub(1).unwrap_or(own))
        };
        self.emit_compute(compute, output, &inputs);
        Ok(())
    }
}
