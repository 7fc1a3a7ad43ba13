//! Makes operations on the same memory take effect in program order, on whichever streams.
//!
//! Each lane numbers its operations, and each allocation remembers who used it last. An operation whose conflicts are
//! all on its own lane costs no driver call. Otherwise its stream waits for an event, which is recorded only then.

use std::collections::VecDeque;
use std::sync::Arc;

use smallvec::SmallVec;

use super::history::{Access, History, HistoryId, Lane, Mode, Point};
use crate::Result;
use crate::backend::{EventHandle, StreamHandle, Streams};

/// The most events that a lane keeps.
const MARKS: usize = 256;
/// An event that is recorded late also covers the work queued in between, which costs overlap. So a lane that has met
/// another records one after each of its next so many operations.
const EAGER_STEPS: u32 = 64;

/// For each lane, the last step that comes before something.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clock(SmallVec<[u64; 4]>);

impl Clock {
    pub(super) fn step(&self, lane: Lane) -> u64 {
        self.0.get(lane.0).copied().unwrap_or(0)
    }

    pub(super) fn covers(&self, point: Point) -> bool {
        self.step(point.lane) >= point.step
    }

    fn include(&mut self, point: Point) {
        if self.0.len() <= point.lane.0 {
            self.0.resize(point.lane.0 + 1, 0);
        }
        self.0[point.lane.0] = self.0[point.lane.0].max(point.step);
    }

    fn merge(&mut self, other: &Clock) {
        other.0.iter().enumerate().for_each(|(lane, &step)| self.include(Point { lane: Lane(lane), step }));
    }
}

/// A recorded event, and all that has finished once it has.
#[derive(Clone, Debug)]
pub(crate) struct Mark {
    pub(crate) event: EventHandle,
    clock: Clock,
}

struct Track {
    stream: StreamHandle,
    /// What the lane's next operation comes after, its own last step included.
    clock: Clock,
    /// Oldest first.
    marks: VecDeque<Mark>,
    eager_steps: u32,
}

pub(crate) struct Schedule {
    streams: Arc<dyn Streams>,
    tracks: Vec<Track>,
    /// What the host has waited for.
    finished: Clock,
    histories: Vec<History>,
    vacant: Vec<HistoryId>,
}

impl Schedule {
    pub(super) fn new(streams: Arc<dyn Streams>) -> Self {
        Self { streams, tracks: Vec::new(), finished: Clock::default(), histories: Vec::new(), vacant: Vec::new() }
    }

    pub(super) fn add_lane(&mut self, stream: StreamHandle) -> Lane {
        self.tracks.push(Track { stream, clock: Clock::default(), marks: VecDeque::new(), eager_steps: 0 });
        Lane(self.tracks.len() - 1)
    }

    /// Gives an idle lane to another stream.
    pub(super) fn reuse_lane(&mut self, lane: Lane, stream: StreamHandle) {
        self.finished.include(self.last(lane));
        let track = &mut self.tracks[lane.0];
        self.streams.destroy_stream(std::mem::replace(&mut track.stream, stream));
        track.eager_steps = 0;
    }

    pub(super) fn lanes(&self) -> impl Iterator<Item = Lane> + use<> {
        (0..self.tracks.len()).map(Lane)
    }

    pub(crate) fn stream(&self, lane: Lane) -> StreamHandle {
        self.tracks[lane.0].stream
    }

    pub(super) fn finished(&self) -> &Clock {
        &self.finished
    }

    pub(super) fn last(&self, lane: Lane) -> Point {
        Point { lane, step: self.tracks[lane.0].clock.step(lane) }
    }

    pub(super) fn next(&self, lane: Lane) -> Point {
        Point { lane, step: self.last(lane).step + 1 }
    }

    pub(crate) fn add_history(&mut self) -> HistoryId {
        self.vacant.pop().unwrap_or_else(|| {
            self.histories.push(History::default());
            HistoryId(self.histories.len() - 1)
        })
    }

    pub(super) fn remove_history(&mut self, history: HistoryId) {
        self.histories[history.0].clear();
        self.vacant.push(history);
    }

    /// Orders the lane's next operation after everything that conflicts with these accesses.
    pub(crate) fn prepare<'a>(&mut self, lane: Lane, accesses: impl Iterator<Item = &'a Access>) -> Result<()> {
        if self.tracks.len() == 1 {
            return Ok(());
        }
        for access in accesses {
            while let Some(point) = self.last_unordered(access, &self.tracks[lane.0].clock) {
                let mark = self.mark(point)?;
                self.follow(lane, &mark)?;
                self.tracks[point.lane.0].eager_steps = EAGER_STEPS;
                self.tracks[lane.0].eager_steps = EAGER_STEPS;
            }
        }
        Ok(())
    }

    fn last_unordered(&self, access: &Access, after: &Clock) -> Option<Point> {
        let conflicts = self.histories[access.history.0].conflicts(access);
        conflicts.filter(|&point| !after.covers(point) && !self.finished.covers(point)).last()
    }

    /// Notes an operation that has been queued since `prepare`.
    pub(crate) fn commit<'a>(&mut self, lane: Lane, accesses: impl Iterator<Item = &'a Access>) {
        let at = self.next(lane);
        for access in accesses {
            self.histories[access.history.0].add(access, at, |point| self.finished.covers(point));
        }
        let track = &mut self.tracks[lane.0];
        track.clock.include(at);
        if track.eager_steps > 0 {
            track.eager_steps -= 1;
            self.mark_early(lane);
        }
    }

    /// Records an event now, for the sake of overlap, in case another lane comes to need the last operation.
    pub(super) fn mark_early(&mut self, lane: Lane) {
        // If this fails, so does the call that needs the event, and that one reports it.
        let _ = self.mark(self.last(lane));
    }

    /// The earliest event at or after `point`.
    pub(super) fn mark(&mut self, point: Point) -> Result<Mark> {
        let track = &mut self.tracks[point.lane.0];
        if let Some(mark) = track.marks.get(track.marks.partition_point(|mark| !mark.clock.covers(point))) {
            return Ok(mark.clone());
        }
        // A thread that is about to wait for a reused event waits for more of the same lane, never for less.
        let finished = self.finished.step(point.lane);
        let is_spare = |oldest: &&Mark| track.marks.len() == MARKS || oldest.clock.step(point.lane) <= finished;
        let spare = track.marks.front().filter(is_spare).map(|oldest| oldest.event);
        let mark = Mark { event: self.streams.record(track.stream, spare)?, clock: track.clock.clone() };
        if spare.is_some() {
            track.marks.pop_front();
        }
        track.marks.push_back(mark.clone());
        Ok(mark)
    }

    /// An event after all that is on the lane's stream, what other libraries have queued included.
    pub(super) fn mark_end(&mut self, lane: Lane) -> Result<Mark> {
        self.commit(lane, [].iter());
        self.mark(self.last(lane))
    }

    /// Describes an event that the caller has just recorded on the lane, and owns.
    pub(crate) fn mark_with(&self, lane: Lane, event: EventHandle) -> Mark {
        Mark { event, clock: self.tracks[lane.0].clock.clone() }
    }

    /// Orders the lane's later operations after `mark`.
    pub(crate) fn follow(&mut self, lane: Lane, mark: &Mark) -> Result<()> {
        let track = &mut self.tracks[lane.0];
        self.streams.wait_event(track.stream, mark.event)?;
        track.clock.merge(&mark.clock);
        Ok(())
    }

    /// Events that together cover everything that conflicts with `access`.
    pub(super) fn marks_before(&mut self, access: &Access) -> Result<SmallVec<[Mark; 1]>> {
        let (mut marks, mut covered) = (SmallVec::new(), Clock::default());
        while let Some(point) = self.last_unordered(access, &covered) {
            let mark = self.mark(point)?;
            covered.merge(&mark.clock);
            marks.push(mark);
        }
        Ok(marks)
    }

    /// Orders any stream after every use of an allocation.
    pub(crate) fn hand_over(&mut self, history: HistoryId, stream: StreamHandle) -> Result<()> {
        let marks = self.marks_before(&Access::whole(history, Mode::Write))?;
        marks.iter().try_for_each(|mark| self.streams.wait_event(stream, mark.event))
    }

    /// A lane that already comes after every use of an allocation, if there is an obvious one.
    pub(super) fn last_user(&self, history: HistoryId) -> Option<Lane> {
        let all = Access::whole(history, Mode::Write);
        let lane = self.last_unordered(&all, &Clock::default()).map_or(Lane::DEFAULT, |point| point.lane);
        self.last_unordered(&all, &self.tracks[lane.0].clock).is_none().then_some(lane)
    }

    /// Notes that the host has waited for `mark`.
    pub(super) fn finish(&mut self, mark: &Mark) {
        self.finished.merge(&mark.clock);
    }
}

impl Drop for Schedule {
    fn drop(&mut self) {
        for track in &self.tracks {
            track.marks.iter().for_each(|mark| self.streams.destroy_event(mark.event));
            self.streams.destroy_stream(track.stream);
        }
    }
}

#[cfg(test)]
mod tests;
