//! Opening a lane for a stream, and closing it once the stream has been dropped and its work has finished.
//!
//! A closed lane costs a sync nothing. It keeps its mailbox, so a graph built for it serves its next stream. That
//! stream carries on the lane's numbering, so it must not be given a lane that still has a failure to report.

use super::caller::Callers;
use super::journal::Journal;
use super::mailbox::Mailbox;
use super::{Engine, Lane, State};
use crate::backend::StreamHandle;
use crate::error::Result;

/// How many dropped streams each new one asks whether they are idle. More than one, so that they cannot pile up.
const POLLED_AT_OPEN: usize = 4;

/// What the engine keeps for a lane, besides its schedule.
pub(super) struct LaneState {
    pub(super) mailbox: Mailbox,
    pub(super) journal: Journal,
    pub(super) since_checkpoint: u32,
    /// Its stream has been dropped.
    pub(super) is_retired: bool,
    /// The threads that have queued work on it.
    pub(super) callers: Callers,
}

impl Engine {
    /// Takes over `stream`, even if it fails.
    pub(crate) fn open_lane(&self, stream: StreamHandle) -> Result<Lane> {
        if let Some(lane) = self.lock().reopen_lane(stream) {
            return Ok(lane);
        }
        let mailbox = self.with_room(|| Mailbox::new(&*self.backend, stream));
        let mailbox = mailbox.inspect_err(|_| self.backend.destroy_stream(stream))?;
        let mut state = self.lock();
        let lane = state.schedule.add_lane(stream);
        let journal = if lane == Lane::DEFAULT { Journal::preallocated() } else { Journal::default() };
        state.lanes.push(LaneState {
            mailbox,
            journal,
            since_checkpoint: 0,
            is_retired: false,
            callers: Callers::default(),
        });
        Ok(lane)
    }
}

impl State {
    fn reopen_lane(&mut self, stream: StreamHandle) -> Option<Lane> {
        self.close_idle_lanes(POLLED_AT_OPEN);
        let lane = self.schedule.reopen_lane(stream, |lane| !self.failures.has_notice_on(lane))?;
        let state = &mut self.lanes[lane.0];
        (state.mailbox.stream, state.is_retired, state.callers) = (stream, false, Callers::default());
        Some(lane)
    }

    /// Notes that the lane's stream has been dropped.
    pub(crate) fn retire_lane(&mut self, lane: Lane) {
        // This fails only if the context is lost, which every later call reports.
        let _ = self.schedule.mark_end(lane);
        self.lanes[lane.0].is_retired = true;
        self.retired.push_back(lane);
    }

    /// Tries up to `most` of the retired lanes, in turn.
    pub(super) fn close_idle_lanes(&mut self, most: usize) {
        for _ in 0..most.min(self.retired.len()) {
            let busy = self.retired.pop_front().filter(|&lane| !self.close_if_idle(lane));
            self.retired.extend(busy);
        }
    }

    fn close_if_idle(&mut self, lane: Lane) -> bool {
        // Asking the stream itself would break a capture that another library has begun on it.
        let end = self.schedule.mark(self.schedule.last(lane)).ok();
        let Some(end) = end.filter(|end| !self.printing.contains(&lane) && self.backend.is_reached(end.event)) else {
            return false;
        };
        self.finish(lane, &end.clock);
        let state = &mut self.lanes[lane.0];
        state.mailbox.free_text(&*self.backend);
        state.journal = Journal::default();
        self.schedule.close_lane(lane);
        true
    }
}
