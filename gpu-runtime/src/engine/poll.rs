//! Finding failures without waiting, for a host that reads its results through another library.

use super::schedule::VectorClock;
use super::{Engine, State, StreamId};
use crate::error::Result;

impl Engine {
    pub(crate) fn poll(&self) -> Result<()> {
        let mut state = self.lock();
        if state.has_failure_in_flight() {
            // The stream may be in a capture by now, where no event can be recorded.
            let mut all = VectorClock::default();
            state.schedule.streams().for_each(|stream| all.merge(&state.schedule.clock(stream)));
            drop(state);
            self.backend.sync_all().map_err(|error| self.explain(error))?;
            self.consult_peers(&all)?;
            state = self.lock();
            state.finish(StreamId::DEFAULT, &all);
        }
        let error = state.failures.report_any();
        drop(state);
        error.map_or_else(|| self.report_captured(), Err)
    }
}

impl State {
    fn has_failure_in_flight(&self) -> bool {
        let entries = self.schedule.streams().flat_map(|stream| &self.streams[stream.0].journal.entries);
        entries.map(|entry| &entry.outcome).any(|outcome| {
            outcome.fault.is_some() || outcome.slot.as_ref().is_some_and(|slot| slot.panic(&*self.backend).is_some())
        })
    }
}
