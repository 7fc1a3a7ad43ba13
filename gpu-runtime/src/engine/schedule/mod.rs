//! Makes operations on the same memory take effect in program order, on whichever streams.
//!
//! Each lane numbers the commands on its stream, events and waits included, and each allocation remembers who used it
//! last. An operation whose conflicts are all on its own lane costs no driver call. Otherwise its stream waits for an
//! event, which is recorded only then.

mod clock;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use smallvec::SmallVec;

pub(super) use self::clock::Clock;
use super::history::{Access, History, HistoryId, Lane, Mode, Point};
use crate::backend::{EventHandle, StreamHandle, Streams};
use crate::error::Result;

/// The most events that a lane keeps.
const MARKS: usize = 256;
/// An event that is recorded late also covers the work queued in between, which costs overlap. So a lane that has met
/// another records one after each of its next so many operations.
const EAGER_STEPS: u32 = 64;

/// A recorded event, and all that has finished once it has.
#[derive(Clone, Debug)]
pub(crate) struct Mark {
    pub(crate) event: EventHandle,
    pub(super) lane: Lane,
    pub(super) clock: Clock,
}

impl Mark {
    pub(super) fn point(&self) -> Point {
        Point { lane: self.lane, step: self.clock.step(self.lane) }
    }
}

struct Track {
    stream: StreamHandle,
    /// The lane's last step.
    step: u64,
    /// What the lane's next operation comes after on other lanes.
    others: Clock,
    /// Oldest first.
    marks: VecDeque<Mark>,
    eager_steps: u32,
}

pub(crate) struct Schedule {
    streams: Arc<dyn Streams>,
    tracks: Vec<Track>,
    open: BTreeSet<Lane>,
    closed: BTreeSet<Lane>,
    /// What the host knows to have finished.
    finished: Clock,
    histories: Vec<History>,
    vacant: Vec<HistoryId>,
    /// Where a lane waits and for what, oldest first, until the journals take them.
    pub(super) waits: VecDeque<(Point, Point)>,
}

impl Schedule {
    pub(super) fn new(streams: Arc<dyn Streams>) -> Self {
        let (open, closed, finished, waits) = Default::default();
        Self { streams, tracks: Vec::new(), open, closed, finished, histories: Vec::new(), vacant: Vec::new(), waits }
    }

    pub(super) fn add_lane(&mut self, stream: StreamHandle) -> Lane {
        let lane = Lane(self.tracks.len());
        self.tracks.push(Track { stream, step: 0, others: Clock::default(), marks: VecDeque::new(), eager_steps: 0 });
        self.open.insert(lane);
        lane
    }

    /// Gives `stream` a closed lane that `is_free`, if there is one.
    pub(super) fn reopen_lane(&mut self, stream: StreamHandle, is_free: impl Fn(Lane) -> bool) -> Option<Lane> {
        let lane = self.closed.iter().copied().find(|&lane| is_free(lane))?;
        self.closed.remove(&lane);
        self.tracks[lane.0].stream = stream;
        self.open.insert(lane);
        Some(lane)
    }

    /// Destroys the stream of a lane that has finished. Its events stay, as a thread may be about to wait for one.
    pub(super) fn close_lane(&mut self, lane: Lane) {
        let track = &mut self.tracks[lane.0];
        self.streams.destroy_stream(track.stream);
        track.others = Clock::default();
        track.eager_steps = 0;
        self.open.remove(&lane);
        self.closed.insert(lane);
    }

    pub(super) fn is_open(&self, lane: Lane) -> bool {
        self.open.contains(&lane)
    }

    /// The open lanes.
    pub(super) fn lanes(&self) -> impl Iterator<Item = Lane> {
        self.open.iter().copied()
    }

    /// What the lane's next operation comes after.
    fn clock(&self, lane: Lane) -> Clock {
        let mut clock = self.tracks[lane.0].others.clone();
        clock.include(self.last(lane));
        clock
    }

    pub(crate) fn stream(&self, lane: Lane) -> StreamHandle {
        self.tracks[lane.0].stream
    }

    pub(super) fn finished(&self) -> &Clock {
        &self.finished
    }

    pub(super) fn last(&self, lane: Lane) -> Point {
        Point { lane, step: self.tracks[lane.0].step }
    }

    pub(super) fn next(&self, lane: Lane) -> Point {
        Point { lane, step: self.last(lane).step + 1 }
    }

    /// Counts commands that have been queued on the lane.
    #[inline]
    pub(super) fn advance(&mut self, lane: Lane, commands: usize) {
        self.tracks[lane.0].step += commands as u64;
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

    /// Orders the lane's next operation after everything that conflicts with these accesses.
    #[inline]
    pub(crate) fn prepare<'a>(&mut self, lane: Lane, accesses: impl Iterator<Item = &'a Access>) -> Result<()> {
        if self.open.len() == 1 {
            return Ok(());
        }
        for access in accesses {
            if self.conflicts(access).any(|point| point.lane != lane) {
                self.follow_conflicts(lane, access)?;
            }
        }
        Ok(())
    }

    fn follow_conflicts(&mut self, lane: Lane, access: &Access) -> Result<()> {
        while let Some(point) = self.last_unordered_on(lane, access) {
            let mark = self.mark(point)?;
            self.follow(lane, &mark)?;
            self.tracks[point.lane.0].eager_steps = EAGER_STEPS;
            self.tracks[lane.0].eager_steps = EAGER_STEPS;
        }
        Ok(())
    }

    /// The uses that `access` must follow. Some of those that have finished are left out.
    pub(super) fn conflicts(&self, access: &Access) -> impl Iterator<Item = Point> {
        self.histories[access.history.0].conflicts(access)
    }

    /// The conflicts that are neither finished nor covered by `after`.
    fn unordered(&self, access: &Access, after: &Clock) -> impl Iterator<Item = Point> {
        self.conflicts(access).filter(|&point| !after.covers(point) && !self.finished.covers(point))
    }

    /// The last conflict that the lane's next operation does not come after.
    fn last_unordered_on(&self, lane: Lane, access: &Access) -> Option<Point> {
        self.unordered(access, &self.tracks[lane.0].others).filter(|point| point.lane != lane).last()
    }

    /// Notes an operation that has been queued since `prepare`.
    #[inline]
    pub(crate) fn commit<'a>(&mut self, lane: Lane, accesses: impl Iterator<Item = &'a Access>) -> Point {
        let at = self.next(lane);
        for access in accesses {
            self.histories[access.history.0].add(access, at, |point| self.finished.covers(point));
        }
        let track = &mut self.tracks[lane.0];
        track.step = at.step;
        if track.eager_steps > 0 {
            track.eager_steps -= 1;
            self.mark_early(lane);
        }
        at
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
        let event = self.streams.record(track.stream, spare)?;
        let mark = self.mark_with(point.lane, event);
        let track = &mut self.tracks[point.lane.0];
        if spare.is_some() {
            track.marks.pop_front();
        }
        track.marks.push_back(mark.clone());
        Ok(mark)
    }

    /// An event after all that is on the lane's stream, what other libraries have queued included.
    pub(super) fn mark_end(&mut self, lane: Lane) -> Result<Mark> {
        self.mark(self.next(lane))
    }

    /// Describes an event that has just been recorded on the lane.
    pub(super) fn mark_with(&mut self, lane: Lane, event: EventHandle) -> Mark {
        self.advance(lane, 1);
        Mark { event, lane, clock: self.clock(lane) }
    }

    /// How many of the lane's steps are not known to have finished.
    #[inline]
    pub(super) fn in_flight(&self, lane: Lane) -> u64 {
        self.last(lane).step - self.finished.step(lane)
    }

    /// The earliest of the lane's events that is not known to have been reached.
    pub(super) fn first_unfinished(&self, lane: Lane) -> Option<Mark> {
        self.tracks[lane.0].marks.iter().find(|mark| mark.clock.step(lane) > self.finished.step(lane)).cloned()
    }

    /// The latest of the lane's events that the device has reached, unless that is known already.
    pub(super) fn last_reached(&self, lane: Lane) -> Option<Mark> {
        let is_known = |mark: &Mark| mark.clock.step(lane) <= self.finished.step(lane);
        let marks = &self.tracks[lane.0].marks;
        let reached = marks.partition_point(|mark| is_known(mark) || self.streams.is_reached(mark.event));
        marks.get(reached.checked_sub(1)?).filter(|mark| !is_known(mark)).cloned()
    }

    /// Orders the lane's later operations after `mark`.
    pub(super) fn follow(&mut self, lane: Lane, mark: &Mark) -> Result<()> {
        let track = &mut self.tracks[lane.0];
        self.streams.wait_event(track.stream, mark.event)?;
        track.others.merge(&mark.clock);
        self.advance(lane, 1);
        self.waits.push_back((self.last(lane), mark.point()));
        Ok(())
    }

    /// Events that together cover everything that conflicts with `access`.
    pub(super) fn marks_before(&mut self, access: &Access) -> Result<SmallVec<[Mark; 1]>> {
        let (mut marks, mut covered) = (SmallVec::new(), Clock::default());
        while let Some(point) = self.unordered(access, &covered).last() {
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

    /// The lane of the last use of an allocation that may not have finished.
    pub(super) fn unfinished_user(&self, history: HistoryId) -> Option<Lane> {
        Some(self.unordered(&Access::whole(history, Mode::Write), &Clock::default()).last()?.lane)
    }

    /// A lane that already comes after every use of an allocation, if there is an obvious one.
    pub(super) fn last_user(&self, history: HistoryId) -> Option<Lane> {
        let lane = self.unfinished_user(history).unwrap_or(Lane::DEFAULT);
        self.last_unordered_on(lane, &Access::whole(history, Mode::Write)).is_none().then_some(lane)
    }

    /// Notes that all up to `clock` has finished.
    pub(super) fn finish(&mut self, clock: &Clock) {
        self.finished.merge(clock);
    }

    /// Drops finished lanes from a lane's clock, which would otherwise grow with every stream that it has ever met.
    pub(super) fn prune(&mut self, lane: Lane) {
        self.tracks[lane.0].others.retain(|point| !self.finished.covers(point));
    }
}

impl Drop for Schedule {
    fn drop(&mut self) {
        self.tracks.iter().flat_map(|track| &track.marks).for_each(|mark| self.streams.destroy_event(mark.event));
        self.lanes().for_each(|lane| self.streams.destroy_stream(self.stream(lane)));
    }
}

#[cfg(test)]
mod tests;
