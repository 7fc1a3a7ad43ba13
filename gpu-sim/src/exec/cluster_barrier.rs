//! The cluster's barrier. It counts threads, not warps, and leaves out those that have exited.

use super::block::Block;
use super::step::Flow;
use super::warp::Wait;
use super::{Outcome, Runner};
use crate::FaultKind;
use crate::check::Past;
use crate::lanes::{Mask, first, lanes};
use crate::program::Scope;

#[derive(Default)]
pub(super) struct ClusterBarrier {
    has_arrivals: bool,
    /// By all arrivals so far, and by those before it last opened.
    released: Past,
    acquirable: Past,
}

/// The lanes of one warp that have arrived and not yet waited.
#[derive(Default)]
pub(super) struct ClusterArrivals {
    pub before_opening: Mask,
    after_opening: Mask,
}

impl ClusterBarrier {
    /// Returns whether it opened.
    pub(super) fn open(&mut self, blocks: &mut [Block]) -> bool {
        let mut warps = blocks.iter().flat_map(|block| &block.warps);
        if !self.has_arrivals || warps.any(|warp| warp.live & !warp.cluster_arrivals.before_opening != 0) {
            return false;
        }
        (self.has_arrivals, self.acquirable) = (false, self.released.clone());
        for arrivals in blocks.iter_mut().flat_map(|block| &mut block.warps).map(|warp| &mut warp.cluster_arrivals) {
            arrivals.after_opening = std::mem::take(&mut arrivals.before_opening);
        }
        true
    }
}

impl Runner<'_> {
    pub(super) fn arrive_in_cluster(&mut self, releases: bool, mask: Mask) -> Outcome {
        let arrivals = &mut self.warp.cluster_arrivals;
        if let again @ 1.. = mask & (arrivals.before_opening | arrivals.after_opening) {
            let detail = "a thread arrives at the cluster's barrier again, with no wait since it last did";
            return Err(self.fault(FaultKind::DivergentBarrier, "cluster barrier", first(again), detail));
        }
        arrivals.before_opening |= mask;
        (self.cluster.barrier.has_arrivals, self.worker.changed) = (true, true);
        if self.cx.options.checks {
            let past = self.block.order.past(self.warp.index, mask);
            if releases {
                self.cluster.barrier.released.join(&past);
            } else {
                self.cluster.barrier.released.join_finished(&past);
                for lane in lanes(mask) {
                    let fenced = self.block.order.released(self.thread(lane), Scope::Cluster);
                    self.cluster.barrier.released.join(&fenced);
                }
            }
        }
        Ok(())
    }

    pub(super) fn wait_for_cluster(&mut self, mask: Mask) -> Flow {
        if mask & !self.warp.cluster_arrivals.after_opening != 0 {
            return self.block_on(Wait::Cluster, mask);
        }
        self.warp.cluster_arrivals.after_opening &= !mask;
        if self.cx.options.checks {
            self.block.order.acquire(self.warp.index, mask, &self.cluster.barrier.acquirable);
        }
        Flow::Next
    }
}
