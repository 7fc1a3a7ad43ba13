//! The accesses that happen before some point of a program.

use super::clock::Clock;
use super::{Agent, Completion, Completions, Stamp};
use crate::lanes::WARP;

#[derive(Clone, Default)]
pub(crate) struct Past {
    pub(super) ordered: Clock,
    /// Accesses that are over, though what threads wrote may not be visible: the result of a relaxed cluster barrier,
    /// or of an arrival at another block's mbarrier. It orders only reads and the engines' accesses.
    pub(super) finished: Clock,
    /// The accesses that a proxy fence follows, in shared memory and in global memory.
    pub(super) fenced: [Clock; 2],
}

impl Past {
    pub(super) fn is_empty(&self) -> bool {
        self.is_same(&Self::default())
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.ordered.is_same(&other.ordered)
            && self.finished.is_same(&other.finished)
            && self.fenced.iter().zip(&other.fenced).all(|(a, b)| a.is_same(b))
    }

    pub(crate) fn join(&mut self, other: &Self) {
        self.ordered.join(&other.ordered);
        self.finished.join(&other.finished);
        self.fenced.iter_mut().zip(&other.fenced).for_each(|(own, other)| own.join(other));
    }

    /// Takes all of `other` as finished, and none of it as visible.
    pub(crate) fn join_finished(&mut self, other: &Self) {
        self.finished.join(&other.ordered);
        self.finished.join(&other.finished);
    }

    pub(crate) fn complete(&mut self, Completion { key, time }: Completion) {
        self.ordered.raise(key, time);
    }

    /// Whether the access `stamp` is over.
    pub(crate) fn has_finished(&self, stamp: Stamp, completions: &Completions) -> bool {
        [&self.ordered, &self.finished].into_iter().any(|clock| match stamp.completion() {
            Some(index) => clock.reaches(&[completions.get(index).key], completions.get(index).time),
            None => clock.covers(stamp),
        })
    }
}

/// Those whose times can cover a thread's own access.
fn keys(stamp: Stamp) -> [u64; 3] {
    [Agent::Block, Agent::Warp(stamp.thread() / WARP), Agent::Thread(stamp.thread())]
        .map(|agent| agent.key(stamp.block))
}

impl Clock {
    /// It is false for an engine's access.
    pub(super) fn covers(&self, stamp: Stamp) -> bool {
        stamp.completion().is_none() && self.reaches(&keys(stamp), stamp.time + 1)
    }

    pub(super) fn covers_at_a_glance(&self, stamp: Stamp) -> bool {
        stamp.completion().is_none() && self.reaches_at_a_glance(&keys(stamp), stamp.time + 1)
    }

    pub(super) fn covers_as(&self, agent: Agent, stamp: Stamp) -> bool {
        self.reaches(&[agent.key(stamp.block)], stamp.time + 1)
    }
}
