//! The counters of one mbarrier, and when its phases end.

use super::Context;
use crate::Origin;
use crate::check::{Agent, Completion, Completions, Past, Stamp};

pub(super) struct Mbarrier {
    pub initialised: Stamp,
    /// The block's number, and the address.
    pub place: (u64, u64),
    /// The arrivals that each phase takes, and those that this one still lacks.
    pub count: u32,
    pub pending: u32,
    pub phase: u32,
    /// The phases that it and earlier mbarriers at its address have ended.
    pub time: u32,
    /// This phase's bytes.
    pub expected: u64,
    pub copied: u64,
    pub expectation: Option<Stamp>,
    pub in_flight: Vec<(Stamp, u64)>,
    /// By all arrivals so far, and by those of the phases that have ended.
    pub released: Released,
    pub acquirable: Released,
}

#[derive(Clone, Default)]
pub(super) struct Released {
    pub block: Past,
    pub cluster: Past,
}

impl Mbarrier {
    fn completion(&self) -> Completion {
        Completion::new(self.place.0, Agent::Mbarrier(self.place.1), self.time + 1)
    }

    pub(super) fn end_phase_if_due(&mut self) {
        if self.pending == 0 && self.expected == self.copied {
            self.released.block.complete(self.completion());
            self.acquirable = self.released.clone();
            (self.phase, self.time, self.pending) = (self.phase + 1, self.time + 1, self.count);
            (self.expected, self.copied, self.expectation) = (0, 0, None);
        }
    }

    pub(super) fn start_copy(&mut self, stamp: Stamp, bytes: u64) {
        self.in_flight.push((stamp, bytes));
    }

    pub(super) fn land_copies(&mut self, completions: &mut Completions) {
        if !self.in_flight.is_empty() {
            for (stamp, bytes) in std::mem::take(&mut self.in_flight) {
                completions.resolve(stamp, self.completion());
                self.copied += bytes;
            }
            self.end_phase_if_due();
        }
    }

    pub(super) fn has_wrong_byte_count(&self) -> bool {
        self.pending == 0 && self.expected != self.copied
    }

    /// Why the present phase has not ended.
    pub(super) fn describe_phase(&self, name: &str) -> String {
        let Self { phase, count, pending, expected, copied, .. } = self;
        let mut text = format!(
            "phase {phase} of {name}, which has had {} of its {count} arrivals",
            count.saturating_sub(*pending)
        );
        if expected != copied {
            text += &format!(", and expects {expected} bytes where copies bring {copied}");
        } else if *phase > 0 && pending == count {
            text += &format!(" (phase {} has ended)", phase - 1);
        }
        if *phase > 1 {
            text += &format!("; a wait knows only a phase's parity, so it may have missed phase {}", phase - 2);
        }
        text
    }

    /// The line that set what the present phase needs.
    pub(super) fn origin(&self, cx: &Context<'_>) -> Origin {
        match self.expectation.filter(|_| self.expected != self.copied) {
            Some(stamp) => cx.origin_of("bytes expected", stamp),
            None => cx.origin_of("mbarrier initialised", self.initialised),
        }
    }
}
