//! Makes operations on the same memory take effect in program order, on whichever streams.
//!
//! Each stream's commands are numbered, events and waits included, and each allocation remembers its last uses. An
//! operation whose conflicts are all on its own stream costs no driver call. Otherwise the stream waits for an event,
//! which is recorded only then.

mod clock;
mod events;
mod foreign;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use smallvec::SmallVec;

pub(super) use self::clock::VectorClock;
pub(crate) use self::events::RecordedEvent;
use self::foreign::Foreign;
pub(super) use self::foreign::not_in_capture;
use super::history::{Access, History, HistoryId, Mode, Owner, Point, StreamId};
use crate::backend::{StreamHandle, Streams};
use crate::error::Result;

/// An event that is recorded late also covers the work queued in between, which costs overlap. So a stream that has
/// synchronised with another records one after each of this many operations that follow.
const EAGER_STEPS: u32 = 64;

struct Timeline {
    handle: StreamHandle,
    /// The stream's last step.
    step: u64,
    /// The last step that is an event.
    last_event: u64,
    /// What the stream's next operation comes after on other streams.
    others: VectorClock,
    /// Oldest first.
    events: VecDeque<RecordedEvent>,
    eager_steps: u32,
    foreign: Option<Foreign>,
}

pub(crate) struct Schedule {
    backend: Arc<dyn Streams>,
    timelines: Vec<Timeline>,
    open: BTreeSet<StreamId>,
    closed: BTreeSet<StreamId>,
    /// What the host knows to have finished.
    finished: VectorClock,
    histories: Vec<History>,
    vacant: Vec<HistoryId>,
    /// Where a stream waits and for what, oldest first, until the journals take them.
    pub(super) waits: VecDeque<(Point, Point)>,
}

impl Schedule {
    pub(super) fn new(backend: Arc<dyn Streams>) -> Self {
        let (open, closed, finished, waits) = Default::default();
        Self {
            backend,
            timelines: Vec::new(),
            open,
            closed,
            finished,
            histories: Vec::new(),
            vacant: Vec::new(),
            waits,
        }
    }

    pub(super) fn add_stream(&mut self, handle: StreamHandle) -> StreamId {
        let stream = StreamId(self.timelines.len());
        self.timelines.push(Timeline {
            handle,
            step: 0,
            last_event: 0,
            others: VectorClock::default(),
            events: VecDeque::new(),
            eager_steps: 0,
            foreign: None,
        });
        self.open.insert(stream);
        stream
    }

    /// Gives `handle` the id of a closed stream that `is_free`, if there is one.
    pub(super) fn reopen_stream(
        &mut self,
        handle: StreamHandle,
        is_free: impl Fn(StreamId) -> bool,
    ) -> Option<StreamId> {
        let stream = self.closed.iter().copied().find(|&stream| is_free(stream))?;
        self.closed.remove(&stream);
        self.timelines[stream.0].handle = handle;
        self.open.insert(stream);
        Some(stream)
    }

    /// Destroys a stream whose work has finished. Its events stay, as a thread may be about to wait for one.
    pub(super) fn close_stream(&mut self, stream: StreamId) {
        let timeline = &mut self.timelines[stream.0];
        self.backend.destroy_stream(timeline.handle);
        timeline.others = VectorClock::default();
        timeline.eager_steps = 0;
        timeline.foreign = None;
        self.open.remove(&stream);
        self.closed.insert(stream);
    }

    pub(super) fn is_open(&self, stream: StreamId) -> bool {
        self.open.contains(&stream)
    }

    /// The open streams.
    pub(super) fn streams(&self) -> impl Iterator<Item = StreamId> {
        self.open.iter().copied()
    }

    /// What the stream's next operation comes after.
    pub(super) fn clock(&self, stream: StreamId) -> VectorClock {
        let mut clock = self.timelines[stream.0].others.clone();
        clock.include(self.last(stream));
        clock
    }

    pub(crate) fn handle(&self, stream: StreamId) -> StreamHandle {
        self.timelines[stream.0].handle
    }

    pub(super) fn finished(&self) -> &VectorClock {
        &self.finished
    }

    pub(super) fn last(&self, stream: StreamId) -> Point {
        Point { stream, step: self.timelines[stream.0].step }
    }

    pub(super) fn next(&self, stream: StreamId) -> Point {
        Point { stream, step: self.last(stream).step + 1 }
    }

    /// Counts commands that have been queued on the stream.
    #[inline]
    pub(super) fn advance(&mut self, stream: StreamId, commands: usize) {
        self.timelines[stream.0].step += commands as u64;
    }

    pub(super) fn add_history(&mut self) -> HistoryId {
        self.vacant.pop().unwrap_or_else(|| {
            self.histories.push(History::default());
            HistoryId(self.histories.len() - 1)
        })
    }

    pub(super) fn remove_history(&mut self, history: HistoryId) {
        self.histories[history.0].clear();
        self.vacant.push(history);
    }

    /// Orders the stream's next operation after everything that conflicts with these accesses.
    #[inline]
    pub(crate) fn prepare<'a>(&mut self, stream: StreamId, accesses: impl Iterator<Item = &'a Access>) -> Result<()> {
        if self.open.len() == 1 {
            return Ok(());
        }
        for access in accesses {
            self.check_outside_capture(access)?;
            if self.conflicts(access).any(|point| point.stream != stream) {
                self.wait_for_conflicts(stream, access)?;
            }
        }
        Ok(())
    }

    fn wait_for_conflicts(&mut self, stream: StreamId, access: &Access) -> Result<()> {
        while let Some(point) = self.last_unordered_on(stream, access) {
            let event = self.event_after(point)?;
            self.wait_event(stream, &event)?;
            self.timelines[point.stream.0].eager_steps = EAGER_STEPS;
            self.timelines[stream.0].eager_steps = EAGER_STEPS;
        }
        Ok(())
    }

    /// The uses that `access` must follow. Some of those that have finished are left out.
    pub(super) fn conflicts(&self, access: &Access) -> impl Iterator<Item = Point> {
        self.histories[access.history.0].conflicts(access)
    }

    /// The conflicts that are neither finished nor covered by `after`.
    fn unordered(&self, access: &Access, after: &VectorClock) -> impl Iterator<Item = Point> {
        self.conflicts(access).filter(|&point| !after.covers(point) && !self.finished.covers(point))
    }

    /// The last conflict that the stream's next operation does not come after.
    fn last_unordered_on(&self, stream: StreamId, access: &Access) -> Option<Point> {
        self.unordered(access, &self.timelines[stream.0].others).filter(|point| point.stream != stream).last()
    }

    /// Records an operation that has been queued since `prepare`.
    #[inline]
    pub(crate) fn commit<'a>(&mut self, stream: StreamId, accesses: impl Iterator<Item = &'a Access>) -> Point {
        let (at, mut has_own_memory) = (self.next(stream), false);
        for access in accesses {
            let history = &mut self.histories[access.history.0];
            history.add(access, at, |stream| self.finished.step(stream));
            has_own_memory |= history.owner == Owner::Us;
        }
        let timeline = &mut self.timelines[stream.0];
        timeline.step = at.step;
        if timeline.eager_steps > 0 {
            timeline.eager_steps -= 1;
            self.record_early(stream);
        } else if timeline.foreign.is_some_and(|foreign| has_own_memory || foreign.is_per_thread()) {
            self.record_early(stream);
        }
        at
    }

    /// Orders the stream's later operations after `event`.
    pub(super) fn wait_event(&mut self, stream: StreamId, event: &RecordedEvent) -> Result<()> {
        let timeline = &mut self.timelines[stream.0];
        self.backend.wait_event(timeline.handle, event.handle)?;
        timeline.others.merge(&event.clock);
        self.advance(stream, 1);
        self.waits.push_back((self.last(stream), event.point()));
        if self.timelines[stream.0].foreign.is_some_and(Foreign::is_per_thread) {
            self.record_early(stream);
        }
        Ok(())
    }

    /// Events that together cover everything that conflicts with `access`.
    pub(super) fn events_before(&mut self, access: &Access) -> Result<SmallVec<[RecordedEvent; 1]>> {
        self.check_outside_capture(access)?;
        let (mut events, mut covered) = (SmallVec::new(), VectorClock::default());
        while let Some(point) = self.unordered(access, &covered).last() {
            let event = self.event_after(point)?;
            covered.merge(&event.clock);
            events.push(event);
        }
        Ok(events)
    }

    /// Orders any stream after every use of an allocation.
    pub(crate) fn order_after_uses(&mut self, history: HistoryId, handle: StreamHandle) -> Result<()> {
        let events = self.events_before(&Access::whole(history, Mode::Write))?;
        events.iter().try_for_each(|event| self.backend.wait_event(handle, event.handle))
    }

    /// The stream of the last use of an allocation that may not have finished.
    pub(super) fn unfinished_user(&self, history: HistoryId) -> Option<StreamId> {
        Some(self.unordered(&Access::whole(history, Mode::Write), &VectorClock::default()).last()?.stream)
    }

    /// A stream that already comes after every use of an allocation, if there is an obvious one.
    pub(super) fn last_user(&self, history: HistoryId) -> Option<StreamId> {
        let stream = self.unfinished_user(history).unwrap_or(StreamId::DEFAULT);
        self.last_unordered_on(stream, &Access::whole(history, Mode::Write)).is_none().then_some(stream)
    }

    /// Records that everything up to `clock` has finished.
    pub(super) fn finish(&mut self, clock: &VectorClock) {
        self.finished.merge(clock);
    }

    /// Drops finished streams from a stream's clock, which would otherwise grow with every stream that it has ever
    /// waited for.
    pub(super) fn prune(&mut self, stream: StreamId) {
        self.timelines[stream.0].others.retain(|point| !self.finished.covers(point));
    }
}

impl Drop for Schedule {
    fn drop(&mut self) {
        self.timelines
            .iter()
            .flat_map(|timeline| &timeline.events)
            .for_each(|event| self.backend.destroy_event(event.handle));
        self.streams().for_each(|stream| self.backend.destroy_stream(self.handle(stream)));
    }
}

#[cfg(test)]
mod tests;
