//! The events that the user records, and waits for on other streams.

use std::sync::Arc;

use super::{Engine, Lane, Mark};
use crate::error::Result;

impl Engine {
    /// Records a timed event, which the caller must destroy.
    pub(crate) fn record(&self, lane: Lane) -> Result<Arc<Mark>> {
        self.queue(lane, |state| {
            let event = self.backend.record_timed(state.schedule.stream(lane))?;
            let (mark, events) = (Arc::new(state.schedule.mark_with(lane, event)), &mut state.events);
            if events.len() == events.capacity() {
                events.retain(|event| event.strong_count() > 0);
                // So that the next pass is as many events away as this one cost.
                events.reserve(events.len());
            }
            events.push(Arc::downgrade(&mark));
            Ok(mark)
        })
    }

    /// Orders the lane's later work after `mark`.
    pub(crate) fn follow(&self, lane: Lane, mark: &Mark) -> Result<()> {
        self.queue(lane, |state| state.schedule.follow(lane, mark).map(|()| state.append_waits()))
    }
}
