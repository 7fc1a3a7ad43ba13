//! What a backward jump shows: that a loop waits for another thread, or that it may never end.
//!
//! A loop that waits on a plain load races with the write that it waits for, and may not even repeat the load. So one
//! that does not end is *overdue* rather than stopped at once, and the other threads get their turn to make that write.

use std::sync::atomic::Ordering::Relaxed;

use super::step::Flow;
use super::warp::PathState;
use super::{Outcome, Runner};
use crate::FaultKind;
use crate::lanes::{first, mix};
use crate::program::Pc;

/// How many steps a warp may take in a loop that reads atomics, before it yields to others.
pub(super) const POLLING_SLICE: u64 = 1 << 14;
/// The same for any loop. Only a racy one can be waiting, so this is rare enough to leave convergence alone.
const MAX_SLICE: u64 = 1 << 22;
/// The same once a loop is overdue.
const OVERDUE_SLICE: u64 = 1 << 8;

/// Distinguishes a spin loop from one that makes progress.
#[derive(Default)]
pub(super) struct Polls {
    /// A hash of what atomic reads have seen since the last backward jump; zero if there were none.
    pub current: u64,
    pub previous: u64,
    /// The worker's steps when this time slice began.
    pub slice_start: u64,
    /// How far into the slice the warp's state is next compared with that of the following iteration.
    next_sample: u64,
    sample: Option<u64>,
}

impl Polls {
    pub(super) fn start_slice(&mut self, steps: u64) {
        (self.slice_start, self.next_sample, self.sample) = (steps, 4 * POLLING_SLICE, None);
    }
}

impl Runner<'_> {
    pub(super) fn jump_back(&mut self, target: Pc) -> Outcome<Flow> {
        self.check_limit("loop")?;
        let taken = self.worker.steps - self.warp.polls.slice_start;
        if taken > self.warp.polls.next_sample && self.repeats_itself() {
            let detail = "this loop changes nothing, so it never ends";
            self.become_overdue(self.fault(FaultKind::StepLimit, "loop", first(self.path.mask), detail))?;
        }
        self.path.frame.pc = target;
        let polls = &mut self.warp.polls;
        let seen = std::mem::take(&mut polls.current);
        let waits = seen != 0 && (seen == std::mem::replace(&mut polls.previous, seen) || taken > POLLING_SLICE)
            || taken > OVERDUE_SLICE && self.worker.overdue.is_some();
        if waits || taken > MAX_SLICE || self.warp.trapped {
            self.warp.waited |= waits;
            self.path.state = PathState::Spinning;
            return Ok(Flow::Stopped);
        }
        Ok(Flow::Moved)
    }

    /// Whether the iteration since the last call changed neither memory nor the warp.
    #[cold]
    fn repeats_itself(&mut self) -> bool {
        let state = mix(mix(self.warp.fingerprint(), self.path.frame.pc.into()), self.path.mask.into());
        let polls = &mut self.warp.polls;
        let Some(earlier) = polls.sample.take() else {
            polls.sample = Some(state);
            return false;
        };
        polls.next_sample *= 4;
        earlier == state && polls.current == 0 && !self.worker.changed
    }

    fn become_overdue(&mut self, fault: Box<crate::Fault>) -> Outcome {
        if !self.cx.options.checks || self.worker.overdue.is_some() {
            return Err(fault);
        }
        // The others get a quarter of the limit, counted anew when a block finishes.
        (self.worker.overdue, self.worker.last_finish) = (Some(fault), self.worker.steps);
        Ok(())
    }

    /// Only loops and calls can run for ever, so they check the limit.
    pub(super) fn check_limit(&mut self, action: &'static str) -> Outcome {
        let limit = self.cx.options.step_limit / if self.worker.overdue.is_some() { 4 } else { 1 };
        if self.worker.steps - self.worker.last_finish <= limit && !self.cx.abandoned.load(Relaxed) {
            return Ok(());
        }
        let cause = match self.warp.polls.current {
            0 => "the kernel may never end",
            _ => "this loop polls memory, so it may be a deadlock",
        };
        let detail = format!(
            "no block finished in {limit} warp instructions; {cause} (set WARPLOOM_SIM_STEPS to change the limit)"
        );
        self.become_overdue(self.fault(FaultKind::StepLimit, action, first(self.path.mask), detail))
    }
}
