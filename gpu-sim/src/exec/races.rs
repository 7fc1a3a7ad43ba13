//! Passes each access to the race detector, and turns what it finds into faults.

use std::ops::Range;

use super::access::used_elements;
use super::view::{Action, Extent};
use super::{ClusterState, Outcome, Runner, Worker};
use crate::check::{Accessor, Completion, Conflict, Engine, Kind, Race, Releases, Stamp, WarpAccess};
use crate::lanes::{Lanes, Mask, first, lanes};
use crate::program::{Access, Scope, Space};
use crate::{Fault, FaultKind, Options};

/// One access, as a report would tell of it.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub extent: Extent,
    pub kind: Kind,
    pub stamp: Stamp,
    pub action: &'static str,
}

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
            (Action::Read, Some(ordering)) => Kind::AtomicRead(ordering.scope),
            (_, None) => Kind::Write,
            (_, Some(ordering)) => Kind::AtomicWrite(ordering.scope),
        };
        let (shared, mut unresolved) = (extent.space == Space::Shared, group);
        if extent.is_remote() {
            lanes(group).try_for_each(|lane| self.visit(extent.rank, action.name(access), lane))?;
        } else if access.ordering.is_none() && action != Action::Copy && access.is_whole() && access.bytes() >= 4 {
            let warp_access =
                WarpAccess { addresses, words: access.bytes() as usize / 4, kind, shared, stamp: self.stamp(0) };
            let shadow = if shared { &mut self.cluster.shared[extent.rank].shadow } else { &mut self.worker.shadow };
            unresolved = shadow.access_warp(&self.block.order, &warp_access, group);
            if unresolved == 0 {
                return Ok(());
            }
        }
        self.record(
            access,
            addresses,
            unresolved,
            action,
            Touch { extent, kind, stamp: self.stamp(0), action: action.name(access) },
        )?;
        self.check_shadow_size(action.name(access), first(group))
    }

    pub(super) fn check_shadow_size(&self, action: &'static str, lane: usize) -> Outcome {
        let limit = self.cx.options.memory_limit.max(Options::default().memory_limit);
        if self.worker.shadow.bytes() <= limit {
            return Ok(());
        }
        let detail = format!(
            "looking for races takes more than {limit} bytes (raise WARPLOOM_SIM_MEMORY, or set WARPLOOM_SIM_CHECKS=off)"
        );
        Err(self.fault(FaultKind::MemoryLimit, action, lane, detail))
    }

    #[inline(never)]
    fn record(&mut self, access: &Access, addresses: &Lanes, group: Mask, action: Action, touch: Touch) -> Outcome {
        let (reads, extent, site) = (matches!(action, Action::Read | Action::Update), touch.extent, self.site());
        for lane in lanes(group) {
            let (thread, address) = (self.thread(lane), addresses[lane]);
            // An atomic location has one key throughout the cluster.
            let key =
                extent.local(address) + if extent.space == Space::Shared { (extent.rank as u64) << 32 } else { 0 };
            if let Some(ordering) = access.ordering.filter(|_| reads) {
                self.block.order.observe(thread, key, ordering, &releases(self.worker, self.cluster, extent));
            }
            let stamp = self.block.order.stamp(site).by(thread);
            let touch = Touch { stamp: if action == Action::Copy { stamp.in_flight() } else { stamp }, ..touch };
            if access.is_whole() {
                self.touch(touch, std::iter::once(address..address + access.bytes()), reads)?;
            } else {
                let element = |(_, offset)| address + offset..address + offset + access.element_bytes();
                self.touch(touch, used_elements(access).map(element), reads)?;
            }
            if let Some(ordering) = access.ordering.filter(|_| action != Action::Read) {
                self.block.order.publish(
                    thread,
                    key,
                    ordering,
                    reads,
                    &mut releases(self.worker, self.cluster, extent),
                );
            }
        }
        Ok(())
    }

    /// The stamp of what `engine` does for the instruction of `lane`.
    pub(super) fn issue(&mut self, lane: usize, engine: Engine, completion: Completion) -> Stamp {
        let stamp = self.stamp(lane);
        if self.cx.options.checks { self.worker.completions.issue(stamp, engine, completion) } else { stamp }
    }

    /// Checks and records an access to `ranges`. If it `reads`, shared memory must have been written there.
    #[inline(always)]
    pub(super) fn touch(&mut self, touch: Touch, ranges: impl Iterator<Item = Range<u64>>, reads: bool) -> Outcome {
        if !self.cx.options.checks {
            return Ok(());
        }
        let (Touch { extent, kind, stamp, .. }, mut unwritten) = (touch, None);
        let shared = extent.space == Space::Shared;
        let shadow = if shared { &mut self.cluster.shared[extent.rank].shadow } else { &mut self.worker.shadow };
        let mut accessor = Accessor::new(&self.block.order, &self.worker.completions, shared, kind, stamp);
        for range in ranges {
            match shadow.access(&mut accessor, extent.local(range.start)..extent.local(range.end)) {
                Ok(found) => unwritten = unwritten.or(found),
                Err(race) => return Err(self.race(touch, race)),
            }
        }
        if let Some(address) = unwritten.filter(|_| shared && reads && self.block.uninitialised_read.is_none()) {
            let detail = format!("no thread of the block has written {}", self.describe_local(extent, address));
            let origin = self.cx.origin_of(touch.action, stamp);
            self.block.uninitialised_read = Some(self.cx.fault(FaultKind::UninitialisedRead, detail, origin, None));
        }
        Ok(())
    }

    /// For an address as the extent's own block has it.
    fn describe_local(&self, extent: Extent, address: u64) -> String {
        self.cx.describe(extent, address + (extent.start - extent.local(extent.start)))
    }

    #[cold]
    fn race(&self, touch: Touch, Race { earlier, kind, conflict, address }: Race) -> Box<Fault> {
        let earlier_action = match (self.worker.completions.engine(earlier), kind) {
            (Some(Engine::TensorCores), _) => "wgmma's read, not yet waited for,",
            (Some(Engine::Copy), Kind::Read) => "bulk copy's read, not yet waited for,",
            (Some(Engine::Copy), _) => "bulk copy's write, not yet waited for,",
            _ if earlier == earlier.in_flight() => "asynchronous copy, not yet waited for,",
            (None, Kind::Write) => "earlier write",
            (None, Kind::Read) => "earlier read",
            (None, Kind::AtomicWrite(_)) => "earlier atomic write",
            (None, Kind::AtomicRead(_)) => "earlier atomic read",
        };
        let place = self.describe_local(touch.extent, address);
        let detail = match conflict {
            Conflict::Unordered => format!("nothing orders two accesses to {place}"),
            Conflict::OutOfScope(scope) => {
                let scope = if scope == Scope::Block { "block" } else { "cluster" };
                format!("nothing orders two accesses to {place}, and one is atomic only at {scope} scope")
            }
            Conflict::Unfenced => format!(
                "no proxy fence (`tma::fence`) lies between a thread's write and an asynchronous access to {place}"
            ),
        };
        let (origin, other) =
            (self.cx.origin_of(touch.action, touch.stamp), self.cx.origin_of(earlier_action, earlier));
        self.cx.fault(FaultKind::DataRace, detail, origin, Some(other))
    }
}

fn releases<'a>(worker: &'a mut Worker, cluster: &'a mut ClusterState, extent: Extent) -> Releases<'a> {
    Releases {
        cluster: (cluster.shared.len() > 1).then_some(&mut cluster.published),
        device: (extent.space != Space::Shared).then_some(&mut worker.published),
    }
}
