//! Streams and memory that another library owns.
//!
//! Its owner may begin to capture a stream at any time, and no event can be recorded there meanwhile. So an operation
//! on our own memory, which a later free or read will need, gets its event at once. So does every operation on the
//! per-thread stream, which a later call may not be able to reach.

use super::Schedule;
use crate::backend::StreamHandle;
use crate::engine::history::{Access, HistoryId, Mode, Owner, Point, StreamId};
use crate::engine::host_thread::HostThread;
use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub(super) enum Foreign {
    Fixed,
    /// With the thread that used it last.
    PerThread(HostThread),
}

impl Foreign {
    pub(super) fn is_per_thread(self) -> bool {
        matches!(self, Self::PerThread(_))
    }
}

/// The error for what a graph that we never see replayed cannot do.
#[cold]
pub(in crate::engine) fn not_in_capture(what: &str) -> Error {
    Error::unsupported(format!("another library is capturing the stream, and its graph cannot {what}"))
}

impl Schedule {
    pub(in crate::engine) fn set_foreign(&mut self, stream: StreamId) {
        let timeline = &mut self.timelines[stream.0];
        let is_per_thread = timeline.handle == StreamHandle::PER_THREAD;
        timeline.foreign = Some(if is_per_thread { Foreign::PerThread(HostThread::current()) } else { Foreign::Fixed });
    }

    #[inline]
    pub(in crate::engine) fn is_foreign(&self, stream: StreamId) -> bool {
        self.timelines[stream.0].foreign.is_some()
    }

    #[inline]
    pub(crate) fn is_captured(&self, stream: StreamId) -> bool {
        self.is_foreign(stream) && self.backend.is_capturing(self.handle(stream))
    }

    pub(in crate::engine) fn has_capture(&self) -> bool {
        self.streams().any(|stream| self.is_captured(stream))
    }

    /// Another library's memory is ready once `stream` gets to where it is now.
    pub(crate) fn start_borrow(&mut self, stream: StreamId, history: HistoryId) {
        let (is_captured, last, whole) =
            (self.is_captured(stream), self.last(stream), Access::whole(history, Mode::Write));
        self.histories[history.0].owner = if is_captured { Owner::Capture(stream) } else { Owner::AnotherLibrary };
        if is_captured {
            return;
        }
        // It takes no step if the event for the last one is yet to come, as that will follow the library's work too.
        if self.timelines[stream.0].last_event < last.step && !self.finished.covers(last) {
            self.histories[history.0].add(&whole, last, |stream| self.finished.step(stream));
        } else {
            self.commit(stream, [whole].iter());
        }
    }

    /// Keeps later borrows from sharing the stream's last step, which is about to count as finished with no event.
    pub(in crate::engine) fn end_last_step(&mut self, stream: StreamId) {
        let timeline = &mut self.timelines[stream.0];
        timeline.step += u64::from(timeline.last_event < timeline.step);
    }

    /// Orders `stream`, as this thread has it, after all uses of that memory.
    pub(crate) fn end_borrow(&mut self, stream: StreamId, history: HistoryId) -> Result<()> {
        let (whole, foreign) = (Access::whole(history, Mode::Write), self.timelines[stream.0].foreign);
        let is_ordered = |point: Point| point.stream == stream && !foreign.is_some_and(Foreign::is_per_thread);
        if self.conflicts(&whole).all(is_ordered) {
            return Ok(());
        }
        self.enter(stream)?;
        self.prepare(stream, [whole].iter())
    }

    pub(in crate::engine) fn is_foreign_memory(&self, access: &Access) -> bool {
        access.bytes.is_empty() || self.histories[access.history.0].owner != Owner::Us
    }

    /// Whether an access on a captured stream needs no order with another stream, which the graph would lack.
    pub(in crate::engine) fn is_ready_in_capture(&self, stream: StreamId, access: &Access) -> bool {
        match self.histories[access.history.0].owner {
            Owner::Capture(lender) => lender == stream || access.bytes.is_empty(),
            _ => self.last_unordered_on(stream, access).is_none(),
        }
    }

    /// For an access that runs, and is not captured.
    #[inline]
    pub(super) fn check_outside_capture(&self, access: &Access) -> Result<()> {
        if matches!(self.histories[access.history.0].owner, Owner::Capture(_)) {
            return Err(Error::invalid(
                "memory that was borrowed during a capture can be used only on the captured stream",
            ));
        }
        Ok(())
    }

    /// Comes before a command that must run, and not be captured.
    #[inline]
    pub(in crate::engine) fn enter(&mut self, stream: StreamId) -> Result<()> {
        if self.is_captured(stream) {
            return Err(not_in_capture("have Warploom's events, waits, loans, allocations or graphs"));
        }
        self.follow_thread(stream)
    }

    /// Continues a per-thread stream on this thread's, after all that it had on the last thread's.
    #[inline]
    pub(in crate::engine) fn follow_thread(&mut self, stream: StreamId) -> Result<()> {
        let timeline = &mut self.timelines[stream.0];
        let Some(Foreign::PerThread(last)) = &mut timeline.foreign else { return Ok(()) };
        self.backend.note_per_thread_use();
        if std::mem::replace(last, HostThread::current()) != HostThread::current()
            && let Some(event) = timeline.events.back()
        {
            self.backend.wait_event(timeline.handle, event.handle)?;
        }
        Ok(())
    }
}
