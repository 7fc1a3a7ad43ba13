//! Taking memory from the device, and giving it back after its last use.

use super::{Access, Engine, HistoryId, Lane, Mode, State};
use crate::backend::{Transfer, Word};
use crate::{ErrorKind, Result};

impl Engine {
    /// Tries once more if memory is short, after the frees that are queued have happened.
    pub(crate) fn with_room<T>(&self, mut allocate: impl FnMut(&mut State) -> Result<T>) -> Result<T> {
        self.with(|state| match allocate(state) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => state.trim().and_then(|()| allocate(state)),
            result => result,
        })
    }

    /// Waits for every use of something that is being dropped. What that work reports is left for a call that can.
    pub(crate) fn outlast(&self, history: HistoryId) {
        let marks = self.lock().schedule.marks_before(&Access::whole(history, Mode::Write));
        // An error means that the context is lost, and with it all work.
        marks.into_iter().flatten().for_each(|mark| drop(self.backend.sync_event(mark.event)));
    }
}

impl State {
    pub(crate) fn trim(&self) -> Result<()> {
        self.drain()?;
        self.backend.trim()
    }

    /// Allocates memory that `lane` zeroes.
    pub(crate) fn allocate_zeroed(&mut self, lane: Lane, bytes: usize) -> Result<(u64, HistoryId)> {
        let address = self.backend.allocate(bytes, Some(self.schedule.stream(lane)))?;
        let history = self.schedule.add_history();
        let zero = Transfer::Set { to: address, word: Word::U8(0), count: bytes };
        self.transfer(lane, &[Access::whole(history, Mode::Write)], None, &[zero]).inspect_err(|_| {
            self.backend.free(address, self.schedule.stream(lane));
            self.forget(history);
        })?;
        Ok((address, history))
    }

    /// Frees memory after its last use, and holds up neither the host nor any lane.
    pub(crate) fn free(&mut self, address: u64, history: HistoryId) -> Result<()> {
        let stream = match self.schedule.last_user(history) {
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

    pub(crate) fn forget(&mut self, history: HistoryId) {
        self.schedule.remove_history(history);
    }
}
