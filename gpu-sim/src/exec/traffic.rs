//! The profile's model of the memory system: 32-byte sectors in global memory, 32 banks of words in shared memory.

use super::Runner;
use super::view::Action;
use crate::lanes::{Lanes, Mask, WARP, lanes};
use crate::program::{Access, Space};

const SECTOR_BYTES: u64 = 32;
const BANKS: usize = 32;
/// What shared memory moves in one pass.
const PASS_BYTES: u64 = 128;

impl Runner<'_> {
    #[inline(always)]
    pub(super) fn count_traffic(&mut self, access: &Access, addresses: &Lanes, mask: Mask, action: Action) {
        if !self.worker.counts.is_empty() {
            self.count(access, addresses, mask, action);
        }
    }

    #[inline(never)]
    fn count(&mut self, access: &Access, addresses: &Lanes, mask: Mask, action: Action) {
        let [global, shared] = [Space::Global, Space::Shared].map(|space| {
            let inside = |&lane: &usize| self.extent(addresses[lane]).is_some_and(|extent| extent.space == space);
            lanes(mask).filter(inside).fold(0, |mask, lane| mask | 1 << lane)
        });
        let (bytes, Some(counts)) = (access.bytes(), self.counts()) else { return };
        if global != 0 {
            counts.global_requests += 1;
            counts.sectors_moved += distinct(addresses, global, SECTOR_BYTES).len() as u64;
            counts.sectors_needed += (distinct(addresses, global, 1).len() as u64 * bytes).div_ceil(SECTOR_BYTES);
        }
        if shared != 0 {
            let mut width = (PASS_BYTES / bytes).min(WARP as u64) as usize;
            if action == Action::Read && width < WARP && is_paired(addresses, shared) {
                width *= 2;
            }
            let phases = (0..WARP).step_by(width).map(|start| shared & (Mask::MAX >> (WARP - width)) << start);
            counts.shared_requests += 1;
            counts.bank_conflicts += phases.map(|phase| extra_passes(addresses, phase)).sum::<u64>();
        }
    }
}

/// The different units of `unit` bytes in which the lanes' addresses lie.
fn distinct(addresses: &Lanes, mask: Mask, unit: u64) -> Vec<u64> {
    let mut units: Vec<u64> = lanes(mask).map(|lane| addresses[lane] / unit).collect();
    units.sort_unstable();
    units.dedup();
    units
}

/// Whether neighbours read the same address two by two, which lets a wide load serve twice the lanes in a pass.
fn is_paired(addresses: &Lanes, mask: Mask) -> bool {
    let agrees = |lane: usize, other: usize| mask >> other & 1 == 0 || addresses[lane] == addresses[other];
    [1, 2].iter().any(|distance| lanes(mask).all(|lane| agrees(lane, lane ^ distance)))
}

/// Accesses are aligned, so two wide ones conflict in all their banks or in none: the first word represents each.
fn extra_passes(addresses: &Lanes, mask: Mask) -> u64 {
    let mut words = [0u64; BANKS];
    distinct(addresses, mask, 4).into_iter().for_each(|word| words[word as usize % BANKS] += 1);
    words.into_iter().max().unwrap_or(0).saturating_sub(1)
}
