//! A block's shared memory exists only while the block runs.
//!
//! So its start must happen before any use by another block, and every such use, and every bulk copy that involves the
//! block, must happen before its end.

use std::collections::BTreeMap;

use super::{Context, Outcome, Runner};
use crate::check::{Completions, Past, Stamp};
use crate::{FaultKind, Origin};

#[derive(Default)]
pub(super) struct Lifetime {
    /// The last access by each thread of another block.
    visits: BTreeMap<(u64, usize), (Stamp, &'static str)>,
    copies: Vec<Stamp>,
    end: Option<Origin>,
}

impl Lifetime {
    pub(super) fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    /// The block ends at `end`, after `past`.
    pub(super) fn end(
        &mut self,
        cx: &Context<'_>,
        end: Origin,
        past: impl FnOnce() -> Past,
        completions: &Completions,
    ) -> Outcome {
        if !self.copies.is_empty() || !self.visits.is_empty() {
            let past = past();
            let copies = self.copies.iter().map(|&stamp| {
                (stamp, "bulk copy", "a block ends with a copy in flight: no wait for it comes before the end")
            });
            let visits = self.visits.values().map(|&(stamp, action)| (stamp, action, ENDS_TOO_SOON));
            if let Some((stamp, action, detail)) =
                copies.chain(visits).find(|&(stamp, ..)| !past.has_finished(stamp, completions))
            {
                return Err(cx.fault(FaultKind::BlockLifetime, detail, end, Some(cx.origin_of(action, stamp))));
            }
        }
        self.end = Some(end);
        Ok(())
    }
}

const ENDS_TOO_SOON: &str = "nothing keeps a block from ending before another block accesses its shared memory";

impl Runner<'_> {
    /// Checks that the block of `rank` runs, as far as `lane` can know.
    pub(super) fn check_running(&self, rank: usize, action: &'static str, lane: usize) -> Outcome {
        if !self.cx.options.checks || rank == self.block.rank {
            return Ok(());
        }
        if !self.block.order.follows_start(self.thread(lane), self.block_number(rank)) {
            let detail = format!(
                "nothing makes the cluster's block {rank} start before another accesses its shared memory; `cluster::sync` would"
            );
            return Err(self.fault(FaultKind::BlockLifetime, action, lane, detail));
        }
        match &self.cluster.shared[rank].lifetime.end {
            Some(end) => Err(self.cx.fault(
                FaultKind::BlockLifetime,
                ENDS_TOO_SOON,
                self.origin(action, lane),
                Some(end.clone()),
            )),
            None => Ok(()),
        }
    }

    /// `lane` accesses the shared memory of `rank`.
    pub(super) fn visit(&mut self, rank: usize, action: &'static str, lane: usize) -> Outcome {
        if self.cx.options.checks && rank != self.block.rank {
            self.check_running(rank, action, lane)?;
            let (visitor, stamp) = ((self.block.number, self.thread(lane)), self.stamp(lane));
            self.cluster.shared[rank].lifetime.visits.insert(visitor, (stamp, action));
        }
        Ok(())
    }

    /// The block of `rank` must not end before the bulk copy `stamp` does.
    pub(super) fn must_outlive(&mut self, rank: usize, stamp: Stamp) {
        if self.cx.options.checks {
            self.cluster.shared[rank].lifetime.copies.push(stamp);
        }
    }
}
