//! The events that the user records, and waits for on other streams.

use std::sync::Arc;

use super::{Engine, RecordedEvent, StreamId};
use crate::error::Result;

impl Engine {
    /// Records a timed event, which the caller must destroy.
    pub(crate) fn record(&self, stream: StreamId) -> Result<Arc<RecordedEvent>> {
        self.queue(stream, |state| {
            let handle = self.backend.record_timed(state.schedule.handle(stream))?;
            let (event, events) = (Arc::new(state.schedule.register_event(stream, handle)), &mut state.user_events);
            if events.len() == events.capacity() {
                events.retain(|event| event.strong_count() > 0);
                // This keeps the amortised cost of pruning constant.
                events.reserve(events.len());
            }
            events.push(Arc::downgrade(&event));
            Ok(event)
        })
    }

    /// Orders the stream's later work after `event`.
    pub(crate) fn wait_event(&self, stream: StreamId, event: &RecordedEvent) -> Result<()> {
        self.queue(stream, |state| {
            state.schedule.wait_event(stream, event)?;
            state.append_waits();
            Ok(())
        })
    }
}
