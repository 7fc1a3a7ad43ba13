//! Bounding what is kept of a device's failures, without turning an `Err` into an `Ok`.
//!
//! Failures that taint the same bytes, are known to the same threads and have their notices between the same events
//! would be returned by the same calls from now on. The first stands for them all, with their count. A failure is
//! forgotten only once some call has returned it and no call can again.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use super::Failures;
use super::notices::Notice;
use crate::engine::caller::{Caller, Callers};
use crate::engine::history::{Lane, Point};
use crate::engine::taint::FailureId;

/// Up to this many failures and notices are kept as they are.
const LEAST_COMPACTED: usize = 128;

/// All that decides which calls return a failure.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Signature {
    /// Numbered across all allocations.
    segments: Vec<usize>,
    /// The lane, the thread and the next event of each.
    notices: BTreeSet<(Option<Lane>, Option<Caller>, Option<Point>)>,
    is_heard: bool,
    /// Those who were told of it or, until then, its owners.
    threads: Vec<Caller>,
}

impl Failures {
    #[inline]
    pub(in crate::engine) fn needs_compacting(&self) -> bool {
        self.size() >= LEAST_COMPACTED.max(2 * self.size_when_compacted)
    }

    fn size(&self) -> usize {
        self.all.len() + self.notices.len()
    }

    /// `events` are the points that can still be waited for, besides the end of each lane that `is_open`.
    #[cold]
    pub(in crate::engine) fn compact(&mut self, events: &BTreeSet<Point>, is_open: impl Fn(Lane) -> bool) {
        let mut signatures = BTreeMap::<FailureId, Signature>::new();
        for (number, causes) in self.segments().enumerate() {
            causes.iter().for_each(|cause| signatures.entry(*cause).or_default().segments.push(number));
        }
        for (Notice { lane, caller, failure }, step) in std::mem::take(&mut self.notices).iter() {
            let event = lane.and_then(|lane| events.range(Point { lane, step }..).next().filter(|it| it.lane == lane));
            let lane = lane.filter(|&lane| event.is_some() || is_open(lane));
            let caller = caller.filter(|caller| !caller.has_ended());
            if caller.is_some() || !self.all[&failure].is_heard() {
                self.notices.add(Notice { lane, caller, failure }, step);
                signatures.entry(failure).or_default().notices.insert((lane, caller, event.copied()));
            }
        }

        let mut firsts = BTreeMap::new();
        for (id, failure) in std::mem::take(&mut self.all) {
            let Some(signature) = signatures.remove(&id) else { continue };
            let is_heard = failure.is_heard();
            let threads = Callers::running(if is_heard { &failure.told } else { &failure.owners });
            match firsts.entry(Signature { is_heard, threads, ..signature }) {
                Entry::Vacant(place) => drop(place.insert((id, failure))),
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

    /// Settles a launch on one buffer, whose lane is closed by the next compaction.
    fn settle(failures: &mut Failures, lane: usize, failure: Option<FailureId>) {
        let (by, output) = ((Caller::current(), Point { lane: Lane(lane), step: 1 }), HistoryId(0));
        failures.apply(by, Effect::Compute, [Access::whole(output, Mode::Write)].iter(), failure);
        if failures.needs_compacting() {
            failures.compact(&BTreeSet::new(), |_| false);
        }
        assert!(failures.size() < LEAST_COMPACTED);
    }

    #[test]
    fn threads_and_streams_that_never_wait_leave_a_bounded_record() {
        let mut failures = Failures::default();
        failures.add_memory(HistoryId(0));
        for lane in 0..1000 {
            let failure = (lane >= 500 || lane == 0).then(|| failures.add(Error::invalid("failed")));
            std::thread::scope(|scope| scope.spawn(|| settle(&mut failures, lane, failure)).join().unwrap());
        }
        assert_eq!(failures.unheard().map(|(_, count)| count).sum::<u64>(), 501);
    }
}
