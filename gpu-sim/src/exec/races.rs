//! Passes each access to the race detector, and turns what it finds into faults.

use super::access::used_elements;
use super::view::{Action, Extent};
use super::{BlockState, Outcome, Runner, Worker};
use crate::check::{Kind, Stamp, WarpAccess};
use crate::lanes::{Lanes, Mask, WARP, first, lanes};
use crate::program::{Access, Space};
use crate::{FaultKind, Options};

impl Runner<'_> {
    pub(super) fn check_races(
        &mut self,
        access: &Access,
        addresses: &Lanes,
        extent: Extent,
        group: Mask,
        action: Action,
    ) -> Outcome {
        let kind = match (action, access.ordering) {
            (Action::Read, None) => Kind::Read,
            (Action::Read, Some(_)) => Kind::AtomicRead,
            (_, None) => Kind::Write,
            (_, Some(_)) => Kind::AtomicWrite,
        };
        let (shared, mut unresolved) = (extent.space == Space::Shared, group);
        if access.ordering.is_none() && action != Action::Copy && access.is_whole() && access.bytes() >= 4 {
            let stamp = self.block.order.stamp(self.site(), false).by(self.thread(0));
            let warp_access = WarpAccess { addresses, words: access.bytes() as usize / 4, kind, shared, stamp };
            let shadow = if shared { &mut self.block.shadow } else { &mut self.worker.shadow };
            unresolved = shadow.access_warp(&self.block.order, &warp_access, group);
            if unresolved == 0 {
                return Ok(());
            }
        }
        match self.record(access, addresses, unresolved, action, kind, shared) {
            Ok(0) => {}
            Ok(unwritten) => {
                self.note_uninitialised_read(access, addresses[first(unwritten)], extent, first(unwritten), action)
            }
            Err((lane, earlier, earlier_kind)) => {
                let earlier_action = match earlier_kind {
                    _ if earlier.is_in_flight() => "asynchronous copy, not yet waited for,",
                    Kind::Write => "earlier write",
                    Kind::Read => "earlier read",
                    Kind::AtomicWrite => "earlier atomic write",
                    Kind::AtomicRead => "earlier atomic read",
                };
                let other =
                    self.cx.origin(earlier_action, earlier.pc(), u64::from(earlier.block - 1), earlier.thread());
                let detail = format!("nothing orders two accesses to {}", extent.describe(addresses[lane]));
                let origin = self.origin(action.name(access), lane);
                return Err(self.cx.fault(FaultKind::DataRace, detail, origin, Some(other)));
            }
        }
        let limit = self.cx.options.memory_limit.max(Options::default().memory_limit);
        if self.worker.shadow.bytes() > limit {
            let detail = format!(
                "looking for races takes more than {limit} bytes (raise WARPLOOM_SIM_MEMORY, or set \
                 WARPLOOM_SIM_CHECKS=off)"
            );
            return Err(self.fault(FaultKind::MemoryLimit, action.name(access), first(group), detail));
        }
        Ok(())
    }

    /// Returns the lanes that read unwritten shared memory, or the first lane that races and the access that it races
    /// with.
    #[inline(never)]
    fn record(
        &mut self,
        access: &Access,
        addresses: &Lanes,
        group: Mask,
        action: Action,
        kind: Kind,
        shared: bool,
    ) -> Result<Mask, (usize, Stamp, Kind)> {
        let (site, first_thread) = (self.site(), self.warp.index * WARP);
        let BlockState { order, shadow: shared_shadow, .. } = &mut *self.block;
        let Worker { shadow: global_shadow, published, .. } = &mut *self.worker;
        let (shadow, mut published) = if shared { (shared_shadow, None) } else { (global_shadow, Some(published)) };
        let ordering = access.ordering;
        let reads = matches!(action, Action::Read | Action::Update);
        let whole = access.is_whole();
        let mut unwritten = 0;
        for lane in lanes(group) {
            let (thread, address) = (first_thread + lane, addresses[lane]);
            if let Some(ordering) = ordering.filter(|_| reads) {
                order.observe(thread, address, ordering, published.as_deref());
            }
            let stamp = order.stamp(site, ordering.is_some_and(|ordering| !ordering.device)).by(thread);
            let stamp = if action == Action::Copy { stamp.in_flight() } else { stamp };
            for (_, offset) in used_elements(access) {
                let bytes = if whole { access.bytes() } else { access.element_bytes() };
                match shadow.access(order, shared, address + offset, bytes, kind, stamp) {
                    Ok(written) => unwritten |= Mask::from(shared && reads && !written) << lane,
                    Err(race) => return Err((lane, race.earlier, race.kind)),
                }
                if whole {
                    break;
                }
            }
            if let Some(ordering) = ordering.filter(|_| action != Action::Read) {
                order.publish(thread, address, ordering, reads, published.as_deref_mut());
            }
        }
        Ok(unwritten)
    }

    #[cold]
    fn note_uninitialised_read(&mut self, access: &Access, address: u64, extent: Extent, lane: usize, action: Action) {
        if self.block.uninitialised_read.is_none() {
            let detail = format!("no thread of the block has written {}", extent.describe(address));
            self.block.uninitialised_read =
                Some(self.fault(FaultKind::UninitialisedRead, action.name(access), lane, detail));
        }
    }
}
