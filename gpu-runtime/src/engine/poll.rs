//! Finding failures without waiting, for a host that reads its results through another library.

use super::schedule::VectorClock;
use super::{Engine, State, StreamId};
use crate::error::Result;

impl Engine {
    pub(crate) fn poll(&self) -> Result<()> {
        let mut state = self.lock();
        if !state.imports.is_empty() {
            drop(state);
            self.consult_ready_peers()?;
            state = self.lock();
        }
        // The wait would ruin a capture, so a later poll returns the failure.
        if state.has_failure_in_flight() && !state.schedule.has_capture() {
            // With no events, since the per-thread stream may be another thread's.
            let mut all = VectorClock::default();
            state.schedule.streams().for_each(|stream| all.merge(&state.schedule.clock(stream)));
            for stream in Vec::from_iter(state.schedule.streams().filter(|stream| !state.streams[stream.0].is_retired))
            {
                state.schedule.end_last_step(stream);
            }
            drop(state);
            self.backend.sync_all().map_err(|error| self.explain(error))?;
            self.consult_peers(&all)?;
            state = self.lock();
            state.finish(StreamId::DEFAULT, &all);
        }
        let error = state.failures.report_any();
        match error {
            Some(error) => Err(error),
            None => self.report_captured(state),
        }
    }
}

impl State {
    fn has_failure_in_flight(&self) -> bool {
        // A framework polls before each launch, and the journals are many times as long as the slots in use.
        if !self.has_had_other_failures && !self.slots.any_panicked(&*self.backend) {
            return false;
        }
        let entries = self.schedule.streams().flat_map(|stream| &self.streams[stream.0].journal.entries);
        entries.map(|entry| &entry.outcome).any(|outcome| {
            outcome.fault.is_some()
                || outcome.peer_taint.as_ref().is_some_and(|taint| taint.get().is_some())
                || outcome.slot.as_ref().is_some_and(|slot| slot.panic(&*self.backend).is_some())
        })
    }
}
