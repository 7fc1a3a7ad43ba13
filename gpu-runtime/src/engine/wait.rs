//! Waiting for work, and telling the thread that waited what that work printed and whether it failed.

use smallvec::SmallVec;

use super::caller::Caller;
use super::failures::Role;
use super::history::Point;
use super::mailbox::Printed;
use super::{Access, Engine, Lane, Mark, State};
use crate::backend::Urgency;
use crate::error::{Error, Result};

/// What the host is about to do with some bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HostUse {
    /// It may look at them, whether or not it changes any.
    Read,
    /// It replaces them all, without looking.
    Overwrite,
}

impl Engine {
    /// Waits until the host may make `access`.
    pub(crate) fn wait_for(&self, access: &Access, host: HostUse) -> Result<()> {
        let (marks, uses) = self.with(|state| {
            let is_awaited = |&point: &Point| host != HostUse::Overwrite || !state.schedule.finished().covers(point);
            let uses: SmallVec<[Point; 4]> = state.schedule.conflicts(access).filter(is_awaited).collect();
            Ok((state.schedule.marks_before(access)?, uses))
        })?;
        self.wait(&marks, |state| match host {
            HostUse::Read => state.failures.report_read(access, &uses),
            HostUse::Overwrite => state.failures.report_write(&uses).or_else(|| {
                state.failures.clean(access);
                None
            }),
        })
    }

    pub(crate) fn sync_lane(&self, lane: Lane) -> Result<()> {
        self.sync_marks(&[self.with(|state| state.schedule.mark_end(lane))?])
    }

    pub(crate) fn sync_marks(&self, marks: &[Mark]) -> Result<()> {
        self.wait(marks, |state| {
            let is_own = marks.iter().any(|mark| state.lanes[mark.lane.0].callers.contains(Caller::current()));
            let ends: SmallVec<[Point; 2]> = marks.iter().map(Mark::point).collect();
            state.failures.report_sync(&ends, if is_own { state.role() } else { Role::Observer })
        })
    }

    pub(crate) fn sync(&self) -> Result<()> {
        let synced = self.wait(&self.with(State::mark_all)?, |state| {
            state.close_idle_lanes(usize::MAX);
            state.failures.report_device_sync(state.role())
        });
        self.backend.free_deferred(Urgency::IfIdle);
        synced
    }

    /// Waits for the marks, shows what was printed, and returns the error that `report` finds.
    fn wait(&self, marks: &[Mark], report: impl FnOnce(&mut State) -> Option<Error>) -> Result<()> {
        self.reach(marks)?;
        let (printed, error) = {
            let mut state = self.lock();
            (state.collect(marks), report(&mut state))
        };
        printed.iter().for_each(Printed::show);
        error.map_or(Ok(()), Err)
    }

    /// Waits for the marks, and leaves what their work has to report for a later call.
    pub(super) fn reach(&self, marks: &[Mark]) -> Result<()> {
        marks.iter().try_for_each(|mark| self.backend.sync_event(mark.event)).map_err(|error| self.explain(error))
    }
}

impl State {
    /// This thread's, in a sync that may cover work of its own.
    fn role(&self) -> Role {
        let caller = Caller::current();
        if caller != self.opener && self.launchers.contains(caller) { Role::Worker } else { Role::Coordinator }
    }

    pub(super) fn mark_all(&mut self) -> Result<Vec<Mark>> {
        let lanes: Vec<Lane> = self.schedule.lanes().collect();
        // A dropped stream already has its last event, and another library may be capturing on it by now.
        let end = |state: &Self, lane: Lane| {
            if state.lanes[lane.0].is_retired { state.schedule.last(lane) } else { state.schedule.next(lane) }
        };
        lanes.into_iter().map(|lane| self.schedule.mark(end(self, lane))).collect()
    }

    /// Settles what comes before marks that have been reached, and takes what it printed.
    pub(super) fn collect(&mut self, marks: &[Mark]) -> Vec<Printed> {
        marks.iter().for_each(|mark| self.finish(mark.lane, &mark.clock));
        let mut printed = Vec::new();
        self.printing.retain(|&lane| {
            let mailbox = &mut self.lanes[lane.0].mailbox;
            if let Some(text) = mailbox.take_text(&*self.backend, self.schedule.finished().step(lane)) {
                printed.push(text);
                // It has queued a reset.
                self.schedule.advance(lane, 1);
            }
            mailbox.has_text()
        });
        printed
    }
}
