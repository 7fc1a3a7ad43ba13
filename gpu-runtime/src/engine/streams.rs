//! Giving a stream an id, and releasing the id once the stream has been dropped and its work has finished.
//!
//! A closed stream adds nothing to the cost of a sync. Its id keeps its mailbox, so a graph built for the id is still
//! valid for the next stream that gets it. That stream continues the step numbers, so it must not get an id that still
//! has a failure to report.

use super::host_thread::ThreadSet;
use super::journal::Journal;
use super::mailbox::StreamMailbox;
use super::{Engine, State, StreamId};
use crate::backend::StreamHandle;
use crate::error::Result;

/// How many dropped streams are polled when a new one is opened. More than one, so that they cannot pile up.
const POLLED_AT_OPEN: usize = 4;

/// What the engine keeps for a stream, besides its schedule.
pub(super) struct StreamState {
    pub(super) mailbox: StreamMailbox,
    pub(super) journal: Journal,
    pub(super) since_checkpoint: u32,
    /// The user has dropped it.
    pub(super) is_retired: bool,
    /// The threads that have queued work on it.
    pub(super) threads: ThreadSet,
}

impl Engine {
    /// Takes ownership of `handle`, even if it fails.
    pub(crate) fn open_stream(&self, handle: StreamHandle) -> Result<StreamId> {
        self.open_with(handle, || StreamMailbox::new(&*self.backend, handle))
    }

    /// The same for another library's stream. It queues nothing there, as that may be in a capture.
    pub(crate) fn open_foreign_stream(&self, handle: StreamHandle) -> Result<StreamId> {
        self.reserve_captured_slot().inspect_err(|_| self.backend.destroy_stream(handle))?;
        let stream = self.open_with(handle, || StreamMailbox::ready(&*self.backend, handle))?;
        self.lock().schedule.set_foreign(stream);
        Ok(stream)
    }

    fn open_with(&self, handle: StreamHandle, mailbox: impl Fn() -> Result<StreamMailbox>) -> Result<StreamId> {
        if let Some(stream) = self.lock().reopen_stream(handle) {
            return Ok(stream);
        }
        let mailbox = self.retry_on_oom(mailbox);
        let mailbox = mailbox.inspect_err(|_| self.backend.destroy_stream(handle))?;
        let mut state = self.lock();
        let stream = state.schedule.add_stream(handle);
        let journal = if stream == StreamId::DEFAULT { Journal::preallocated() } else { Journal::default() };
        state.streams.push(StreamState {
            mailbox,
            journal,
            since_checkpoint: 0,
            is_retired: false,
            threads: ThreadSet::default(),
        });
        Ok(stream)
    }
}

impl State {
    fn reopen_stream(&mut self, handle: StreamHandle) -> Option<StreamId> {
        self.close_idle_streams(POLLED_AT_OPEN);
        let stream = self.schedule.reopen_stream(handle, |stream| !self.failures.has_notice_on(stream))?;
        let state = &mut self.streams[stream.0];
        (state.mailbox.handle, state.is_retired, state.threads) = (handle, false, ThreadSet::default());
        Some(stream)
    }

    /// Records that the user has dropped the stream.
    pub(crate) fn retire_stream(&mut self, stream: StreamId) {
        // This fails only in a capture, and closing it then tries again, or if the context is lost.
        let _ = self.schedule.record_end(stream);
        self.streams[stream.0].is_retired = true;
        self.retired.push_back(stream);
    }

    /// Polls up to `max_polled` of the retired streams, round-robin, and closes the idle ones.
    pub(super) fn close_idle_streams(&mut self, max_polled: usize) {
        for _ in 0..max_polled.min(self.retired.len()) {
            if let Some(stream) = self.retired.pop_front()
                && !self.close_if_idle(stream)
            {
                self.retired.push_back(stream);
            }
        }
    }

    fn close_if_idle(&mut self, stream: StreamId) -> bool {
        // Querying the stream itself would break a capture that another library has begun on it.
        let end = self.schedule.event_after(self.schedule.last(stream)).ok();
        let end = end.filter(|end| !self.printing.contains(&stream) && !self.awaits_peer(&end.clock));
        let Some(end) = end.filter(|end| self.backend.is_reached(end.handle)) else {
            return false;
        };
        self.finish(stream, &end.clock);
        let state = &mut self.streams[stream.0];
        state.mailbox.free_print_buffer(&*self.backend);
        state.journal = Journal::default();
        self.schedule.close_stream(stream);
        true
    }
}
