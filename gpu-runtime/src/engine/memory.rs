//! Allocating device memory, and freeing it after its last use.

use super::{Access, Engine, HistoryId, Mode, State, StreamId};
use crate::backend::{FreePolicy, MemsetValue, Transfer};
use crate::error::{ErrorKind, Result};

impl Engine {
    /// If `allocate` runs out of memory, waits for the queued frees and tries once more.
    pub(crate) fn retry_on_oom<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        let mut result = allocate();
        if result.as_ref().is_err_and(|error| error.kind() == ErrorKind::OutOfMemory) {
            self.trim()?;
            result = allocate();
        }
        result.map_err(|error| self.explain(error))
    }

    /// As `retry_on_oom`, for what has a deferred free: pinned memory, textures and modules.
    pub(crate) fn retry_on_oom_and_free_deferred<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        let allocated = self.retry_on_oom(allocate)?;
        // Afterwards, as the allocation may reuse some.
        self.backend.free_deferred(FreePolicy::IfLarge);
        Ok(allocated)
    }

    /// Lets every stream finish, without reporting on it, and gives unused memory back to the system.
    pub(crate) fn trim(&self) -> Result<()> {
        let (events, reclaimer) = self.with(|state| Ok((state.record_all()?, state.reclaimer)))?;
        self.block_on(&events)?;
        self.backend.free_deferred(FreePolicy::Now);
        let reclaimed = reclaimer.map_or(Ok(()), |handle| self.backend.sync_stream(handle));
        reclaimed.and_then(|()| self.backend.trim()).map_err(|error| self.explain(error))
    }

    /// Waits for every use of something that is being dropped. What that work reports is left for a call that can.
    pub(crate) fn wait_for_uses(&self, history: HistoryId) {
        let events = self.lock().schedule.events_before(&Access::whole(history, Mode::Write));
        // An error means that the context is lost, and with it all work.
        events.into_iter().flatten().for_each(|event| drop(self.backend.sync_event(event.handle)));
    }

    /// Allocates memory that `stream` fills with `byte`. Without one it still counts as written there, since it exists
    /// only once the stream gets that far.
    pub(crate) fn allocate_on(&self, stream: StreamId, bytes: usize, byte: Option<u8>) -> Result<(u64, HistoryId)> {
        let handle = self.with(|state| state.schedule.enter(stream).map(|()| state.schedule.handle(stream)))?;
        let address = self.retry_on_oom(|| self.backend.allocate(bytes, Some(handle)))?;
        let fill = byte.map(|byte| Transfer::Memset { to: address, word: MemsetValue::U8(byte), count: bytes });
        let history = self.lock().add_history();
        self.transfer(stream, &[Access::whole(history, Mode::Write)], None, fill.as_slice()).inspect_err(|_| {
            self.backend.free(address, handle);
            self.lock().release(history);
        })?;
        Ok((address, history))
    }
}

impl State {
    /// Frees memory after its last use, without blocking the host or any stream.
    pub(crate) fn free(&mut self, address: u64, history: HistoryId) -> Result<()> {
        // A dropped stream takes no more commands, as its last event must cover them all. Another library's may be in a
        // capture.
        let takes_commands =
            |&stream: &StreamId| !self.streams[stream.0].is_retired && !self.schedule.is_foreign(stream);
        let handle = match self.schedule.last_user(history).filter(takes_commands) {
            Some(stream) => self.schedule.handle(stream),
            None => {
                let reclaimer = self.reclaimer.map_or_else(|| self.backend.create_stream(), Ok)?;
                self.reclaimer = Some(reclaimer);
                self.schedule.order_after_uses(history, reclaimer)?;
                reclaimer
            }
        };
        self.backend.free(address, handle);
        Ok(())
    }
}
