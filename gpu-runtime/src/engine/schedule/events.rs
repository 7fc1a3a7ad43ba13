//! Each stream's events, which are recorded as late as they can be and are reused.

use super::{Schedule, VectorClock};
use crate::backend::EventHandle;
use crate::engine::history::{Point, StreamId};
use crate::error::Result;

/// The maximum number of events kept per stream.
pub(super) const MAX_EVENTS: usize = 256;

/// A recorded event, and all that has finished once it has.
#[derive(Clone, Debug)]
pub(crate) struct RecordedEvent {
    pub(crate) handle: EventHandle,
    pub(in crate::engine) stream: StreamId,
    pub(in crate::engine) clock: VectorClock,
}

impl RecordedEvent {
    pub(in crate::engine) fn point(&self) -> Point {
        Point { stream: self.stream, step: self.clock.step(self.stream) }
    }
}

impl Schedule {
    /// Records an event now, for the sake of overlap, in case another stream comes to need the last operation.
    pub(in crate::engine) fn record_early(&mut self, stream: StreamId) {
        // If this fails, so does the call that needs the event, and that one reports it.
        let _ = self.event_after(self.last(stream));
    }

    /// The earliest event at or after `point`.
    pub(in crate::engine) fn event_after(&mut self, point: Point) -> Result<RecordedEvent> {
        let events = &self.timelines[point.stream.0].events;
        if let Some(event) = events.get(events.partition_point(|event| !event.clock.covers(point))) {
            return Ok(event.clone());
        }
        self.enter(point.stream)?;
        let timeline = &self.timelines[point.stream.0];
        // A thread that is about to wait for a reused event waits for more of the same stream, never for less.
        let finished = self.finished.step(point.stream);
        let is_spare = |oldest: &&RecordedEvent| {
            timeline.events.len() == MAX_EVENTS || oldest.clock.step(point.stream) <= finished
        };
        let spare = timeline.events.front().filter(is_spare).map(|oldest| oldest.handle);
        let handle = self.backend.record(timeline.handle, spare)?;
        let event = self.register_event(point.stream, handle);
        let timeline = &mut self.timelines[point.stream.0];
        if spare.is_some() {
            timeline.events.pop_front();
        }
        timeline.events.push_back(event.clone());
        Ok(event)
    }

    /// An event after all that is on the stream, including what other libraries have queued.
    pub(in crate::engine) fn record_end(&mut self, stream: StreamId) -> Result<RecordedEvent> {
        self.event_after(self.next(stream))
    }

    /// Describes an event that has just been recorded on the stream.
    pub(in crate::engine) fn register_event(&mut self, stream: StreamId, handle: EventHandle) -> RecordedEvent {
        self.advance(stream, 1);
        self.timelines[stream.0].last_event = self.last(stream).step;
        RecordedEvent { handle, stream, clock: self.clock(stream) }
    }

    /// How many of the stream's steps are not known to have finished.
    #[inline]
    pub(in crate::engine) fn in_flight(&self, stream: StreamId) -> u64 {
        self.last(stream).step - self.finished.step(stream)
    }

    /// The earliest of the stream's events that is not known to have been reached.
    pub(in crate::engine) fn first_unfinished(&self, stream: StreamId) -> Option<RecordedEvent> {
        self.timelines[stream.0]
            .events
            .iter()
            .find(|event| event.clock.step(stream) > self.finished.step(stream))
            .cloned()
    }

    /// The latest of the stream's events that the device has reached, unless that is known already. It looks no further
    /// than they are `wanted`.
    pub(in crate::engine) fn last_reached(
        &self,
        stream: StreamId,
        wanted: impl Fn(&RecordedEvent) -> bool,
    ) -> Option<RecordedEvent> {
        let is_known = |event: &RecordedEvent| event.clock.step(stream) <= self.finished.step(stream);
        let events = &self.timelines[stream.0].events;
        let reached =
            events.partition_point(|event| is_known(event) || wanted(event) && self.backend.is_reached(event.handle));
        events.get(reached.checked_sub(1)?).filter(|event| !is_known(event)).cloned()
    }
}
