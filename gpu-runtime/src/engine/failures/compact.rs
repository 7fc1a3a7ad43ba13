//! Bounding what is kept of a device's failures, without turning an `Err` into an `Ok`.
//!
//! Failures that taint the same bytes, have been reported to the same threads and have their notices between the same
//! events would be returned by the same calls from now on. They are merged into the first, which keeps their count. A
//! failure is forgotten only once some call has returned it and no call can again.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use super::Failures;
use super::notices::Notice;
use crate::engine::history::{Point, StreamId};
use crate::engine::host_thread::{HostThread, ThreadSet};
use crate::engine::taint::FailureId;

/// Up to this many failures and notices are kept as they are.
const COMPACTION_THRESHOLD: usize = 128;

/// All that decides which calls return a failure.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Signature {
    /// Numbered across all allocations.
    segments: Vec<usize>,
    /// The stream, the thread and the next event of each.
    notices: BTreeSet<(Option<StreamId>, Option<HostThread>, Option<Point>)>,
    is_reported: bool,
    /// The threads that it was reported to or, until then, its owners.
    threads: Vec<HostThread>,
}

impl Failures {
    #[inline]
    pub(in crate::engine) fn needs_compacting(&self) -> bool {
        self.size() >= COMPACTION_THRESHOLD.max(2 * self.size_when_compacted)
    }

    fn size(&self) -> usize {
        self.all.len() + self.notices.len()
    }

    /// `events` are the points that can still be waited for, besides the end of each stream that `is_open`.
    #[cold]
    pub(in crate::engine) fn compact(&mut self, events: &BTreeSet<Point>, is_open: impl Fn(StreamId) -> bool) {
        let mut signatures = BTreeMap::<FailureId, Signature>::new();
        for (number, causes) in self.segments().enumerate() {
            causes.iter().for_each(|cause| signatures.entry(*cause).or_default().segments.push(number));
        }
        for (Notice { stream, thread, failure }, step) in std::mem::take(&mut self.notices).iter() {
            let event = stream
                .and_then(|stream| events.range(Point { stream, step }..).next().filter(|it| it.stream == stream));
            let stream = stream.filter(|&stream| event.is_some() || is_open(stream));
            let thread = thread.filter(|thread| !thread.has_ended());
            if thread.is_some() || !self.all[&failure].is_reported() {
                self.notices.add(Notice { stream, thread, failure }, step);
                signatures.entry(failure).or_default().notices.insert((stream, thread, event.copied()));
            }
        }

        let mut firsts = BTreeMap::new();
        for (id, failure) in std::mem::take(&mut self.all) {
            let Some(signature) = signatures.remove(&id) else { continue };
            let is_reported = failure.is_reported();
            let threads = ThreadSet::running(if is_reported { &failure.reported_to } else { &failure.owners });
            match firsts.entry(Signature { is_reported, threads, ..signature }) {
                Entry::Vacant(entry) => drop(entry.insert((id, failure))),
                Entry::Occupied(mut first) => first.get_mut().1.count += failure.count,
            }
        }
        self.all = firsts.into_values().collect();
        self.notices.retain(|notice| self.all.contains_key(&notice.failure));
        self.memory.iter_mut().for_each(|memory| memory.taint.retain(|cause| self.all.contains_key(&cause)));
        self.size_when_compacted = self.size();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::history::{Access, HistoryId, Mode};
    use crate::engine::journal::Effect;
    use crate::error::Error;

    /// Settles a launch on one buffer, whose stream is closed by the next compaction.
    fn settle(failures: &mut Failures, stream: usize, failure: Option<FailureId>) {
        let (by, output) = ((HostThread::current(), Point { stream: StreamId(stream), step: 1 }), HistoryId(0));
        failures.apply(by, Effect::Compute, [Access::whole(output, Mode::Write)].iter(), failure);
        if failures.needs_compacting() {
            failures.compact(&BTreeSet::new(), |_| false);
        }
        assert!(failures.size() < COMPACTION_THRESHOLD);
    }

    #[test]
    fn threads_and_streams_that_never_wait_leave_a_bounded_record() {
        let mut failures = Failures::default();
        failures.add_allocation(HistoryId(0));
        for stream in 0..1000 {
            let failure = (stream >= 500 || stream == 0).then(|| failures.add(Error::invalid("failed")));
            std::thread::scope(|scope| scope.spawn(|| settle(&mut failures, stream, failure)).join().unwrap());
        }
        assert_eq!(failures.unreported().map(|(_, count)| count).sum::<u64>(), 501);
    }
}
