//! Waiting for work, and reporting to the waiting thread what that work printed and whether it failed.

use smallvec::SmallVec;

use super::failures::Role;
use super::history::Point;
use super::host_thread::HostThread;
use super::mailbox::Printed;
use super::{Access, Engine, RecordedEvent, State, StreamId};
use crate::backend::FreePolicy;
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
        let (events, uses) = self.with(|state| {
            let is_awaited = |&point: &Point| host != HostUse::Overwrite || !state.schedule.finished().covers(point);
            let uses: SmallVec<[Point; 4]> = state.schedule.conflicts(access).filter(is_awaited).collect();
            Ok((state.schedule.events_before(access)?, uses))
        })?;
        self.wait(&events, |state| match host {
            HostUse::Read => state.failures.report_read(access, &uses),
            HostUse::Overwrite => {
                let error = state.failures.report_write(&uses);
                if error.is_none() {
                    state.failures.clean(access);
                }
                error
            }
        })
    }

    pub(crate) fn sync_stream(&self, stream: StreamId) -> Result<()> {
        self.sync_events(&[self.with(|state| state.schedule.record_end(stream))?])
    }

    pub(crate) fn sync_events(&self, events: &[RecordedEvent]) -> Result<()> {
        self.wait(events, |state| {
            let is_own =
                events.iter().any(|event| state.streams[event.stream.0].threads.contains(HostThread::current()));
            let ends: SmallVec<[Point; 2]> = events.iter().map(RecordedEvent::point).collect();
            state.failures.report_sync(&ends, if is_own { state.role() } else { Role::Observer })
        })?;
        self.report_captured(self.lock())
    }

    pub(crate) fn sync(&self) -> Result<()> {
        let synced = self.wait(&self.with(State::record_all)?, |state| {
            state.close_idle_streams(usize::MAX);
            state.failures.report_device_sync(state.role())
        });
        self.backend.free_deferred(FreePolicy::IfIdle);
        synced.and_then(|()| self.report_captured(self.lock()))
    }

    /// Waits for the events, writes out what kernels printed, and returns the error that `report` finds.
    fn wait(&self, events: &[RecordedEvent], report: impl FnOnce(&mut State) -> Option<Error>) -> Result<()> {
        self.block_on(events)?;
        let (printed, error) = {
            let mut state = self.lock();
            (state.settle_and_take_text(events), report(&mut state))
        };
        printed.iter().for_each(Printed::show);
        error.map_or(Ok(()), Err)
    }

    /// Waits for the events, and leaves what their work has to report for a later call.
    pub(super) fn block_on(&self, events: &[RecordedEvent]) -> Result<()> {
        events
            .iter()
            .try_for_each(|event| self.backend.sync_event(event.handle))
            .map_err(|error| self.explain(error))?;
        if self.lock().imports.is_empty() {
            return Ok(());
        }
        events.iter().try_for_each(|event| self.consult_peers(&event.clock))
    }
}

impl State {
    /// This thread's role in a sync that may cover work of its own.
    fn role(&self) -> Role {
        let thread = HostThread::current();
        if thread != self.opener && self.launchers.contains(thread) { Role::Worker } else { Role::Coordinator }
    }

    pub(super) fn record_all(&mut self) -> Result<Vec<RecordedEvent>> {
        let streams: Vec<StreamId> = self.schedule.streams().collect();
        // A dropped stream already has its last event, and another library may be capturing on it by now.
        let end = |state: &Self, stream: StreamId| {
            if state.streams[stream.0].is_retired || state.schedule.is_captured(stream) {
                state.schedule.last(stream)
            } else {
                state.schedule.next(stream)
            }
        };
        streams.into_iter().map(|stream| self.schedule.event_after(end(self, stream))).collect()
    }

    /// Settles what comes before events that have been reached, and takes what it printed.
    pub(super) fn settle_and_take_text(&mut self, events: &[RecordedEvent]) -> Vec<Printed> {
        events.iter().for_each(|event| self.finish(event.stream, &event.clock));
        let mut printed = Vec::new();
        self.printing.retain(|&stream| {
            if self.schedule.enter(stream).is_err() {
                return true;
            }
            let mailbox = &mut self.streams[stream.0].mailbox;
            if let Some(text) = mailbox.take_text(&*self.backend, self.schedule.finished().step(stream)) {
                printed.push(text);
                // It has queued a reset.
                self.schedule.advance(stream, 1);
                if self.schedule.is_foreign(stream) {
                    self.schedule.record_early(stream);
                }
            }
            mailbox.has_text()
        });
        printed
    }
}
