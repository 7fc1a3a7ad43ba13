//! The instructions on mbarriers.
//!
//! A copy's bytes are counted only when a thread waits, the latest that they could be. So a phase that expects too few
//! never ends, rather than ending between two copies. A first try fails rather than wait, in case the kernel ignores
//! its result. The next blocks its lanes until the phase ends, and times out only when nothing else can run.

use super::phases::{Mbarrier, Released};
use super::races::Touch;
use super::step::Flow;
use super::view::Region;
use super::warp::Wait;
use super::{Context, Outcome, Runner};
use crate::FaultKind;
use crate::check::{Kind, Past};
use crate::lanes::{Lanes, Mask, WARP, assign, first, lanes, select};
use crate::memory::SHARED_WINDOW;
use crate::program::{Access, Instr, MbarrierOp, Ordering, Scope, Space};

const ACTION: &str = "mbarrier operation";
/// What an initialised mbarrier holds in memory, which shows whether it has been overwritten since.
const LIVE: [u8; 8] = *b"mbarrier";
/// Both counters have 20 bits.
const LIMIT: u32 = 1 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct MbarrierId {
    pub rank: usize,
    /// In its block's shared memory.
    pub address: u64,
}

impl MbarrierId {
    pub(super) fn name(self, cx: &Context<'_>) -> String {
        cx.names
            .in_shared(self.address as i64)
            .unwrap_or_else(|| format!("the mbarrier at shared address {}", self.address))
    }
}

/// The lanes of `mask`, in groups that have the same address.
fn by_address(addresses: &Lanes, mut mask: Mask) -> impl Iterator<Item = (u64, Mask)> {
    std::iter::from_fn(move || {
        let address = (mask != 0).then(|| addresses[first(mask)])?;
        let group = mask & select(addresses, |other| other == address);
        mask &= !group;
        Some((address, group))
    })
}

impl Runner<'_> {
    pub(super) fn mbarrier(&mut self, instr: &Instr, op: MbarrierOp, access: &Access, mask: Mask) -> Outcome<Flow> {
        let (addresses, operands) = (self.addresses(instr.inputs[0], access), *self.read(instr.inputs[1]));
        if let MbarrierOp::Init = op {
            lanes(mask)
                .try_for_each(|lane| self.initialise(access.space, addresses[lane], operands[lane] as u32, lane))?;
            return Ok(Flow::Next);
        }
        let mut groups = Vec::new();
        for (address, group) in by_address(&addresses, mask) {
            match self.find_mbarrier(access.space, address, group)? {
                Ok(id) => groups.push((id, group)),
                Err(wait) => return Ok(self.block_on(wait, mask)),
            }
        }
        if let MbarrierOp::Wait(ordering) = op {
            return self.wait_for_phases(instr, ordering, &groups, &operands, mask);
        }
        self.worker.changed = true;
        for (id, lane) in groups.into_iter().flat_map(|(id, group)| lanes(group).map(move |lane| (id, lane))) {
            self.visit(id.rank, ACTION, lane)?;
            self.row(instr.outputs[0])[lane] = self.update_mbarrier(id, op, operands[lane] as u32, lane)?;
        }
        // A producer that ran on would refill a stage before any consumer had read it, and the report would say less.
        Ok(if let MbarrierOp::Arrive { expects: true, .. } = op { self.yield_warp() } else { Flow::Next })
    }

    fn locate_mbarrier(&self, space: Space, address: u64, lane: usize) -> Outcome<(MbarrierId, super::view::Extent)> {
        let space = if space == Space::Generic { Space::Cluster } else { space };
        let extent = self.locate_region(Region { space, address, bytes: 8, align: 8 }, true, ACTION, lane)?;
        Ok((MbarrierId { rank: extent.rank, address: extent.local(address) - SHARED_WINDOW }, extent))
    }

    fn initialise(&mut self, space: Space, address: u64, count: u32, lane: usize) -> Outcome {
        let ((id, extent), stamp) = (self.locate_mbarrier(space, address, lane)?, self.stamp(lane));
        if !(1..LIMIT).contains(&count) {
            return Err(self.fault(
                FaultKind::IllegalOperand,
                ACTION,
                lane,
                format!("an mbarrier cannot count {count} arrivals"),
            ));
        }
        let touch = Touch { extent, kind: Kind::Write, stamp, action: "mbarrier initialised" };
        self.touch(touch, std::iter::once(address..address + 8), false)?;
        Self::view(self.cx, self.cluster, &[], extent).write(address, &LIVE);
        let place = (self.block_number(id.rank), id.address);
        let mbarriers = &mut self.cluster.shared[id.rank].mbarriers;
        let barrier = Mbarrier {
            initialised: stamp,
            place,
            count,
            pending: count,
            phase: 0,
            time: mbarriers.get(&id.address).map_or(0, |earlier| earlier.time),
            expected: 0,
            copied: 0,
            expectation: None,
            in_flight: Vec::new(),
            released: Released::default(),
            acquirable: Released::default(),
        };
        mbarriers.insert(id.address, barrier);
        self.worker.changed = true;
        Ok(())
    }

    /// The mbarrier that the lanes of `group` use. If it is not initialised they wait, so that a report has both lines.
    pub(super) fn find_mbarrier(&self, space: Space, address: u64, group: Mask) -> Outcome<Result<MbarrierId, Wait>> {
        let ((id, extent), mut held) = (self.locate_mbarrier(space, address, first(group))?, [0; 8]);
        Self::view(self.cx, self.cluster, &[], extent).read(address, &mut held);
        let Some(barrier) = self.cluster.shared[id.rank].mbarriers.get(&id.address).filter(|_| held == LIVE) else {
            return Ok(Err(Wait::Initialisation(id)));
        };
        let is_early = |&lane: &usize| !self.block.order.follows_initialisation(barrier.initialised, self.stamp(lane));
        if let Some(lane) = lanes(if self.cx.options.checks { group } else { 0 }).find(is_early) {
            let detail =
                format!("nothing orders the initialisation of {}{} before its use", id.name(self.cx), extent.whose());
            let other = self.cx.origin_of("mbarrier initialised", barrier.initialised);
            return Err(self.cx.fault(FaultKind::DataRace, detail, self.origin(ACTION, lane), Some(other)));
        }
        Ok(Ok(id))
    }

    /// Returns the state that an arrival gives.
    fn update_mbarrier(&mut self, id: MbarrierId, op: MbarrierOp, operand: u32, lane: usize) -> Outcome<u64> {
        let stamp = self.stamp(lane);
        let (arrivals, expected, ordering) = match op {
            MbarrierOp::Arrive { ordering, expects: true, .. } => (1, operand, Some(ordering)),
            MbarrierOp::Arrive { ordering, .. } => (operand, 0, Some(ordering)),
            MbarrierOp::ArriveAfterCopies { increments } => {
                self.finish_copies(None, 1 << lane);
                (u32::from(!increments), 0, Some(Ordering { acquire: false, release: true, scope: Scope::Block }))
            }
            MbarrierOp::Expect => (0, operand, None),
            _ => (0, 0, None),
        };
        let released = ordering.filter(|_| self.cx.options.checks).map(|ordering| self.release(id, ordering, lane));
        let memory = &mut self.cluster.shared[id.rank];
        let Some(barrier) = memory.mbarriers.get_mut(&id.address) else { return Ok(0) };
        if barrier.pending < arrivals {
            barrier.land_copies(&mut self.worker.completions);
        }
        if barrier.pending < arrivals {
            let (detail, other) = (
                format!("too many arrivals at {}", barrier.describe_phase(&id.name(self.cx))),
                barrier.origin(self.cx),
            );
            return Err(self.cx.fault(FaultKind::IllegalOperand, detail, self.origin(ACTION, lane), Some(other)));
        }
        let state = u64::from(barrier.pending) << 32 | u64::from(barrier.phase);
        if let Some(Released { block, cluster }) = released {
            barrier.released.block.join(&block);
            barrier.released.cluster.join(&cluster);
        }
        if expected != 0 {
            (barrier.expected, barrier.expectation) = (barrier.expected + u64::from(expected), Some(stamp));
        }
        barrier.pending -= arrivals;
        match op {
            MbarrierOp::Arrive { drops: true, .. } => barrier.count = barrier.count.saturating_sub(arrivals),
            MbarrierOp::Complete => barrier.copied += u64::from(operand),
            MbarrierOp::Invalidate => crate::memory::write_bytes(&memory.words, id.address as usize, &[0; 8]),
            _ => {}
        }
        barrier.end_phase_if_due();
        Ok(state)
    }

    /// What an arrival by `lane` releases.
    fn release(&mut self, id: MbarrierId, ordering: Ordering, lane: usize) -> Released {
        let (thread, order) = (self.thread(lane), &mut self.block.order);
        let past = order.past(self.warp.index, 1 << lane);
        let at = |scope| {
            if ordering.release && ordering.scope >= scope { past.clone() } else { order.released(thread, scope) }
        };
        let mut block = if id.rank == self.block.rank { at(Scope::Block) } else { Past::default() };
        // PTX promises nothing for less, but pipelines free a stage in another block this way, NVIDIA's among them.
        if id.rank != self.block.rank || !ordering.release {
            block.join_finished(&past);
        }
        Released { block, cluster: at(Scope::Cluster) }
    }

    fn wait_for_phases(
        &mut self,
        instr: &Instr,
        ordering: Ordering,
        groups: &[(MbarrierId, Mask)],
        phases: &Lanes,
        mask: Mask,
    ) -> Outcome<Flow> {
        let (mut passed, mut failed) = (0, None);
        let is_first_try = self.cx.options.checks && self.warp.has_tried & mask == 0;
        for &(id, group) in groups {
            if id.rank != self.block.rank {
                let detail = "a thread cannot wait at another block's mbarrier";
                return Err(self.fault(FaultKind::IllegalOperand, ACTION, first(group), detail));
            }
            let Some(barrier) = self.cluster.shared[id.rank].mbarriers.get_mut(&id.address) else { continue };
            let ended = |barrier: &Mbarrier| group & select(phases, |phase| phase % 2 != u64::from(barrier.phase % 2));
            if !is_first_try || ended(barrier) != 0 {
                barrier.land_copies(&mut self.worker.completions);
            }
            let ended = ended(barrier);
            passed |= ended;
            failed = failed.or((ended != group).then_some(id));
        }
        let timed_out = is_first_try || self.warp.timed_out & mask != 0;
        self.warp.timed_out &= !mask;
        if let Some(id) = failed.filter(|_| !timed_out) {
            return Ok(self.block_on(Wait::Phase(id), mask));
        }
        self.warp.has_tried = (self.warp.has_tried | mask) & !passed;
        for &(id, group) in groups.iter().filter(|&&(_, group)| group & passed != 0 && self.cx.options.checks) {
            let Released { block, cluster } = &self.cluster.shared[id.rank].mbarriers[&id.address].acquirable;
            let (warp, group) = (self.warp.index, group & passed);
            for (scope, past) in [(Scope::Block, block), (Scope::Cluster, cluster)] {
                if ordering.acquire && ordering.scope >= scope {
                    self.block.order.acquire(warp, group, past);
                } else {
                    lanes(group).for_each(|lane| self.block.order.see(warp * WARP + lane, scope, past));
                }
            }
        }
        assign(self.row(instr.outputs[0]), &std::array::from_fn(|lane| u64::from(passed >> lane & 1)), mask);
        Ok(Flow::Next)
    }
}
