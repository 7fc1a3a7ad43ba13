//! Appending to the journals, and settling their operations: once one has finished, its panic record is read, taint is
//! propagated and its panic slot is freed.
//!
//! Whatever the schedule counts as finished has been settled. That happens when the host waits, and at a checkpoint
//! every so often, so that a program that never waits needs no more memory than its work in flight.

use std::cmp::Reverse;
use std::sync::Weak;

use super::history::{Access, HistoryId, Point, StreamId};
use super::host_thread::HostThread;
use super::journal::{Effect, JournalEntry, Outcome, Work};
use super::schedule::VectorClock;
use super::taint::FailureId;
use super::{RecordedEvent, State};

/// The operations of a stream between two checkpoints. Each costs an event and a few queries.
const CHECKPOINT_INTERVAL: u32 = 256;
/// The same for another library's stream, whose user polls: that reads the panic record of each unsettled operation.
const FOREIGN_INTERVAL: u32 = 32;
/// A stream holds about 1,024 commands. Beyond that the driver would wait for room, under our lock. The rest is for the
/// operation being queued: a wide fill takes up to 40.
const MAX_IN_FLIGHT: u64 = 960;

impl State {
    /// Comes before each operation that a thread queues.
    #[inline]
    pub(super) fn begin(&mut self, stream: StreamId) {
        let state = &mut self.streams[stream.0];
        state.threads.insert(HostThread::current());
        state.since_checkpoint += 1;
        if state.since_checkpoint
            >= if self.schedule.is_foreign(stream) { FOREIGN_INTERVAL } else { CHECKPOINT_INTERVAL }
        {
            self.checkpoint(stream);
        }
    }

    /// Whether the stream may be nearly full.
    #[inline]
    pub(super) fn is_full(&self, stream: StreamId) -> bool {
        self.schedule.in_flight(stream) >= MAX_IN_FLIGHT
    }

    /// An event to wait for before the stream takes more work, if it is full.
    pub(super) fn backlog(&mut self, stream: StreamId) -> Option<RecordedEvent> {
        if !self.is_full(stream) {
            return None;
        }
        self.checkpoint(stream);
        if self.is_full(stream) { self.schedule.first_unfinished(stream) } else { None }
    }

    /// Settles what the stream is found to have finished, without waiting.
    #[cold]
    fn checkpoint(&mut self, stream: StreamId) {
        self.streams[stream.0].since_checkpoint = 0;
        self.schedule.record_early(stream);
        if let Some(event) = self.schedule.last_reached(stream, |event| !self.awaits_peer(&event.clock)) {
            self.finish(stream, &event.clock);
        }
    }

    #[cold]
    pub(super) fn checkpoint_all(&mut self) {
        let busy = self.schedule.streams().filter(|stream| !self.streams[stream.0].journal.entries.is_empty());
        busy.collect::<Vec<_>>().into_iter().for_each(|stream| self.checkpoint(stream));
    }

    /// Records one operation that has been queued as the stream's next step.
    #[inline]
    pub(super) fn commit<'a>(
        &mut self,
        stream: StreamId,
        effect: Effect,
        accesses: impl Iterator<Item = &'a Access> + Clone,
        outcome: Outcome,
    ) {
        let at = self.schedule.commit(stream, accesses.clone());
        let kept = &mut self.streams[stream.0].journal.accesses;
        let before = kept.len();
        for access in accesses {
            kept.push_back(access.clone());
        }
        let work = Work::Single(effect, kept.len() - before);
        self.append(at, work, outcome);
    }

    /// Adds an entry, after those for the waits that came before it.
    #[inline(always)]
    pub(super) fn append(&mut self, at: Point, work: Work, outcome: Outcome) {
        if !self.schedule.waits.is_empty() {
            self.append_waits();
        }
        self.has_had_other_failures |= outcome.fault.is_some() | outcome.peer_taint.is_some();
        self.push_entry(at, work, outcome);
    }

    #[inline(never)]
    pub(super) fn append_waits(&mut self) {
        while let Some((at, awaited)) = self.schedule.waits.pop_front() {
            self.push_entry(at, Work::Wait(awaited), Outcome::default());
        }
    }

    #[inline(always)]
    fn push_entry(&mut self, Point { stream, step }: Point, work: Work, outcome: Outcome) {
        self.queued += 1;
        let thread = HostThread::current();
        self.streams[stream.0].journal.entries.push_back(JournalEntry {
            order: self.queued,
            step,
            thread,
            work,
            outcome,
        });
    }

    pub(crate) fn add_history(&mut self) -> HistoryId {
        let history = self.schedule.add_history();
        self.failures.add_allocation(history);
        history
    }

    /// Frees the history for reuse, once no journal names it.
    pub(crate) fn release(&mut self, history: HistoryId) {
        match self.schedule.unfinished_user(history) {
            Some(stream) => self.append(self.schedule.last(stream), Work::Release(history), Outcome::default()),
            None => {
                self.schedule.remove_history(history);
                self.failures.remove_allocation(history);
            }
        }
    }

    /// Records that `stream` has reached `clock`, and settles all before that in program order.
    pub(super) fn finish(&mut self, stream: StreamId, clock: &VectorClock) {
        self.append_waits();
        self.schedule.finish(clock);
        let mut ready = std::mem::take(&mut self.ready);
        ready.extend(clock.streams().filter_map(|stream| self.next_finished(stream)));
        while let Some(Reverse((_, stream))) = ready.pop() {
            let (finished, others) =
                (self.schedule.finished().step(stream), ready.peek().map_or(u64::MAX, |it| it.0.0));
            while self.streams[stream.0].journal.next_finished(finished).is_some_and(|order| order < others) {
                self.settle_oldest(stream);
            }
            ready.extend(self.next_finished(stream));
            let state = &mut self.streams[stream.0];
            // Checkpoints only bound the journal, so a program that waits often enough pays for none.
            if state.journal.entries.is_empty() {
                state.since_checkpoint = 0;
            }
        }
        self.ready = ready;
        self.schedule.prune(stream);
    }

    fn next_finished(&self, stream: StreamId) -> Option<Reverse<(u64, StreamId)>> {
        let order = self.streams[stream.0].journal.next_finished(self.schedule.finished().step(stream))?;
        Some(Reverse((order, stream)))
    }

    #[inline]
    fn settle_oldest(&mut self, stream: StreamId) {
        let Some(JournalEntry { step, thread, work, outcome, .. }) = self.streams[stream.0].journal.entries.pop_front()
        else {
            return;
        };
        let by = (thread, Point { stream, step });
        let work = outcome.peer_taint.as_ref().and_then(|taint| self.settle_peer_copy(by, taint)).unwrap_or(work);
        let failure = self.failure_of(outcome);
        match work {
            Work::Single(effect, count) => {
                let accesses = &mut self.streams[stream.0].journal.accesses;
                if !self.failures.is_empty() {
                    self.failures.apply(by, effect, accesses.range(..count), failure);
                }
                for _ in 0..count {
                    accesses.pop_front();
                }
            }
            Work::Replays(_, _) if self.failures.is_empty() => {}
            Work::Replays(operations, times) => {
                for (effect, accesses) in (0..times).flat_map(|_| &*operations) {
                    self.failures.apply(by, *effect, accesses.iter(), failure);
                }
            }
            Work::Wait(awaited) => self.failures.apply_wait(Point { stream, step }, awaited),
            Work::Release(history) => self.release(history),
        }
        if self.failures.needs_compacting() {
            self.compact_failures();
        }
    }

    #[cold]
    fn compact_failures(&mut self) {
        let entries = self.schedule.streams().flat_map(|stream| &self.streams[stream.0].journal.entries);
        let awaited = entries.filter_map(|entry| if let Work::Wait(point) = entry.work { Some(point) } else { None });
        let events = self.user_events.iter().filter_map(Weak::upgrade).map(|event| event.point());
        self.failures.compact(&events.chain(awaited).collect(), |stream| self.schedule.is_open(stream));
    }

    #[inline]
    fn failure_of(&mut self, Outcome { slot, fault, .. }: Outcome) -> Option<FailureId> {
        let panic = slot.as_ref().and_then(|slot| slot.panic(&*self.backend));
        // If there are both, the panic came after the fault, and may be caused by it.
        let error = fault.or_else(|| panic.map(|record| self.describe(&record)));
        if let Some(mut slot) = slot {
            if error.is_some() {
                slot.clear(&*self.backend);
            }
            self.slots.put_back(slot);
        }
        error.map(|error| self.failures.add(error))
    }
}
