//! The operations of a stream that are in flight, kept until it is known which of them failed.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use super::failures::SharedFailure;
use super::history::{Access, HistoryId, Point};
use super::host_thread::HostThread;
use super::panic_slots::PanicSlot;
use crate::error::Error;
use crate::kernel::KernelId;

/// How what an operation writes depends on what it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Each byte is replaced: by the same byte of the one range that is read, or else by the host's.
    Overwrite,
    /// Any byte may stay, or may depend on any byte that is read or written.
    Compute,
}

/// The operations of a graph.
pub(super) type Operations = Arc<[(Effect, Box<[Access]>)]>;

pub(super) enum Work {
    /// One operation, with this many of the journal's accesses.
    Single(Effect, usize),
    /// Consecutive graph replays with no event between them, which are indistinguishable.
    Replays(Operations, u32),
    /// The stream waits for this point of another.
    Wait(Point),
    /// An allocation was dropped, and earlier entries still name its history.
    Release(HistoryId),
}

/// Where the failure of a launch, or of a graph replay, is recorded.
#[derive(Default)]
pub(super) struct Outcome {
    /// The last kernel that it runs.
    pub(super) kernel: Option<KernelId>,
    pub(super) slot: Option<PanicSlot>,
    /// What the simulator found.
    pub(super) fault: Option<Error>,
    /// For a copy between devices, the failures that taint its source. The source's device sets it, if there are any.
    pub(super) peer_taint: Option<Arc<OnceLock<Vec<SharedFailure>>>>,
}

pub(super) struct JournalEntry {
    /// Its position in the program order of the whole device.
    pub(super) order: u64,
    /// It has finished once this step of its stream has.
    pub(super) step: u64,
    pub(super) thread: HostThread,
    pub(super) work: Work,
    pub(super) outcome: Outcome,
}

/// Oldest first.
#[derive(Default)]
pub(super) struct Journal {
    pub(super) entries: VecDeque<JournalEntry>,
    /// The accesses of all entries, concatenated, so that a launch does not allocate.
    pub(super) accesses: VecDeque<Access>,
}

impl Journal {
    /// One that a typical stream does not outgrow.
    pub(super) fn preallocated() -> Self {
        Self { entries: VecDeque::with_capacity(1024), accesses: VecDeque::with_capacity(4096) }
    }

    /// The order of the oldest entry, if it is within the steps that have `finished`.
    pub(super) fn next_finished(&self, finished: u64) -> Option<u64> {
        self.entries.front().filter(|entry| entry.step <= finished).map(|entry| entry.order)
    }

    /// Removes the last entry if it is this thread's replays of `graph`, and ends at `step`. Returns their number.
    pub(super) fn take_replays(&mut self, graph: &Operations, step: u64) -> Option<(u32, Outcome)> {
        let last = self.entries.back().filter(|last| last.step == step && last.thread == HostThread::current())?;
        match last.work {
            Work::Replays(ref operations, times) if Arc::ptr_eq(operations, graph) => {
                Some((times, self.entries.pop_back()?.outcome))
            }
            _ => None,
        }
    }
}
