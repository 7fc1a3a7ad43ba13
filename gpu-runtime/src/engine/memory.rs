//! Taking memory from the device, and giving it back after its last use.

use super::{Access, Engine, HistoryId, Lane, Mode, State};
use crate::backend::{Transfer, Urgency, Word};
use crate::error::{ErrorKind, Result};

impl Engine {
    /// Tries once more if memory is short, after the frees that are queued have happened.
    pub(crate) fn with_room<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        let mut result = allocate();
        if result.as_ref().is_err_and(|error| error.kind() == ErrorKind::OutOfMemory) {
            self.trim()?;
            result = allocate();
        }
        result.map_err(|error| self.explain(error))
    }

    /// As `with_room`, for what is freed late: pinned memory, textures and modules.
    pub(crate) fn with_room_for_deferred<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        // Afterwards, as the allocation may reuse some.
        self.with_room(allocate).inspect(|_| self.backend.free_deferred(Urgency::IfLarge))
    }

    /// Lets every stream finish, without reporting on it, and gives unused memory back to the system.
    pub(crate) fn trim(&self) -> Result<()> {
        let (marks, reclaimer) = self.with(|state| Ok((state.mark_all()?, state.reclaimer)))?;
        self.reach(&marks)?;
        self.backend.free_deferred(Urgency::Now);
        let reclaimed = reclaimer.map_or(Ok(()), |stream| self.backend.sync_stream(stream));
        reclaimed.and_then(|()| self.backend.trim()).map_err(|error| self.explain(error))
    }

    /// Waits for every use of something that is being dropped. What that work reports is left for a call that can.
    pub(crate) fn outlast(&self, history: HistoryId) {
        let marks = self.lock().schedule.marks_before(&Access::whole(history, Mode::Write));
        // An error means that the context is lost, and with it all work.
        marks.into_iter().flatten().for_each(|mark| drop(self.backend.sync_event(mark.event)));
    }

    /// Allocates memory that `lane` zeroes.
    pub(crate) fn allocate_zeroed(&self, lane: Lane, bytes: usize) -> Result<(u64, HistoryId)> {
        let stream = self.lock().schedule.stream(lane);
        let address = self.with_room(|| self.backend.allocate(bytes, Some(stream)))?;
        let zero = Transfer::Set { to: address, word: Word::U8(0), count: bytes };
        let history = self.lock().add_history();
        self.transfer(lane, &[Access::whole(history, Mode::Write)], None, &[zero]).inspect_err(|_| {
            self.backend.free(address, stream);
            self.lock().release(history);
        })?;
        Ok((address, history))
    }
}

impl State {
    /// Frees memory after its last use, and holds up neither the host nor any lane.
    pub(crate) fn free(&mut self, address: u64, history: HistoryId) -> Result<()> {
        // A dropped stream takes no more commands, as its last event must cover them all.
        let stream = match self.schedule.last_user(history).filter(|lane| !self.lanes[lane.0].is_retired) {
            Some(lane) => self.schedule.stream(lane),
            None => {
                let reclaimer = self.reclaimer.map_or_else(|| self.backend.create_stream(), Ok)?;
                self.reclaimer = Some(reclaimer);
                self.schedule.hand_over(history, reclaimer)?;
                reclaimer
            }
        };
        self.backend.free(address, stream);
        Ok(())
    }
}
