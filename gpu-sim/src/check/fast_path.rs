//! The race detector's fast path: a whole warp's plain accesses, a page at a time.
//!
//! It never reports. What it cannot cheaply prove race-free, it leaves to [`Shadow::access`].

use super::shadow::{PAGE_BYTES, Page, READS, WRITES};
use super::{Kind, Order, Shadow, Stamp};
use crate::lanes::{Lanes, Mask, WARP, first, is_uniform, lanes, select};

const PAGE_WORDS: usize = PAGE_BYTES as usize / 4;

/// One instruction's accesses.
pub(crate) struct WarpAccess<'a> {
    pub addresses: &'a Lanes,
    pub words: usize,
    pub kind: Kind,
    pub shared: bool,
    /// Lane 0's.
    pub stamp: Stamp,
}

impl Shadow {
    /// Records the plain, whole-word accesses of a warp that trivially race with nothing, which are nearly all of them.
    /// Returns the lanes that [`Self::access`] must look at.
    pub(crate) fn access_warp(&mut self, order: &Order, access: &WarpAccess<'_>, mut left: Mask) -> Mask {
        let mut unresolved = 0;
        while left != 0 {
            let number = access.addresses[first(left)] / PAGE_BYTES;
            let here = match is_uniform(access.addresses, !(PAGE_BYTES - 1)) {
                true => left,
                false => left & select(access.addresses, |address| address / PAGE_BYTES == number),
            };
            left &= !here;
            let index = self.page(number);
            let page = &mut self.pages[index];
            let usual = 1 << WRITES | 3 << READS;
            unresolved |= match (page.shift, page.present & !usual, access.kind, access.shared) {
                (2, 0, Kind::Read, true) => page.record_reads::<true>(order, access, here),
                (2, 0, Kind::Read, false) => page.record_reads::<false>(order, access, here),
                (2, 0, Kind::Write, _) => page.record_writes(order, access, here),
                _ => here,
            };
        }
        unresolved
    }
}

/// A plane of a page of words, if it is allocated.
fn words(plane: &mut [Stamp]) -> Option<&mut [Stamp; PAGE_WORDS]> {
    plane.try_into().ok()
}

impl WarpAccess<'_> {
    /// Calls `record` with each word and stamp, and returns the lanes for which it failed.
    #[inline(always)]
    fn each(&self, mask: Mask, mut record: impl FnMut(usize, Stamp) -> bool) -> Mask {
        let mut failed = 0;
        for word in 0..self.words {
            for lane in lanes(mask & !failed) {
                if !record(((self.addresses[lane] as usize / 4) | word) % PAGE_WORDS, self.stamp.by(lane)) {
                    failed |= 1 << lane;
                }
            }
        }
        failed
    }
}

impl Page {
    #[inline(never)]
    fn record_reads<const SHARED: bool>(&mut self, order: &Order, access: &WarpAccess<'_>, mask: Mask) -> Mask {
        let Ok([writes, firsts, seconds]) = self.planes.get_disjoint_mut([WRITES, READS, READS + 1]) else {
            return mask;
        };
        let (writes, Some(firsts), mut seconds) = (words(writes), words(firsts), words(seconds)) else { return mask };
        let (last_syncs, oldest) = (order.last_syncs(access.stamp.thread() / WARP), order.oldest_block(access.shared));
        access.each(mask, |cell, stamp| {
            let absent = |other: Stamp| other.block < oldest;
            let write = writes.as_ref().map_or(Stamp::default(), |writes| writes[cell]);
            if !(last_syncs.covers(write, stamp) || !SHARED && absent(write)) {
                return false;
            }
            let first = &mut firsts[cell];
            if absent(*first) || last_syncs.covers(*first, stamp) {
                *first = stamp;
            } else if let Some(second) =
                seconds.as_mut().map(|seconds| &mut seconds[cell]).filter(|_| last_syncs.is_complete)
            {
                if absent(*second)
                    || first.distance(stamp) >= first.distance(*second)
                    || last_syncs.covers(*second, stamp)
                {
                    *second = stamp;
                }
            } else {
                return false;
            }
            true
        })
    }

    fn record_writes(&mut self, order: &Order, access: &WarpAccess<'_>, mask: Mask) -> Mask {
        let Ok([writes, firsts, seconds]) = self.planes.get_disjoint_mut([WRITES, READS, READS + 1]) else {
            return mask;
        };
        let (Some(writes), reads) = (words(writes), [words(firsts), words(seconds)]) else { return mask };
        let (last_syncs, oldest) = (order.last_syncs(access.stamp.thread() / WARP), order.oldest_block(access.shared));
        access.each(mask, |cell, stamp| {
            let absent = |other: Stamp| other.block < oldest;
            let harmless = |other: Stamp| absent(other) || last_syncs.covers(other, stamp);
            let clean = harmless(writes[cell]) && reads.iter().flatten().all(|reads| harmless(reads[cell]));
            if clean {
                writes[cell] = stamp;
            }
            clean
        })
    }
}
