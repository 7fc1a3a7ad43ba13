//! Work on a stream that another library is capturing into a graph.
//!
//! We see neither the graph's replays nor its end, so such work has no place in the schedule or the journal. It may use
//! only that library's memory, and all its kernels share one panic slot, which is never given back. Once there is
//! such a graph, that slot and the kernels outlive the device.

use std::sync::MutexGuard;

use super::panic_slots::PanicSlot;
use super::schedule::not_in_capture;
use super::{Access, Engine, State, StreamId};
use crate::backend::Transfer;
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::kernel::{DecodedKernel, Parameters};

impl Engine {
    pub(super) fn reserve_captured_slot(&self) -> Result<()> {
        if self.lock().captured.is_some() {
            return Ok(());
        }
        let slot = self.queue(StreamId::DEFAULT, |state| state.slots.take())?;
        PanicSlot::rearm(&*self.backend, slot.mailbox).map_err(|error| self.explain(error))?;
        let mut state = self.lock();
        match state.captured {
            Some(_) => state.slots.put_back(slot),
            None => state.captured = Some(slot),
        }
        Ok(())
    }

    #[cold]
    pub(super) fn launch_captured<'a>(
        &self,
        stream: StreamId,
        kernel: &'static DecodedKernel,
        grid: &Grid,
        parameters: &Parameters,
        accesses: impl Iterator<Item = &'a Access>,
    ) -> Result<()> {
        self.load(kernel)?;
        self.with(|state| {
            state.check_foreign(stream, accesses)?;
            let module = state.modules.loaded(kernel.id)?;
            if module.needs.stream_mailbox || !module.constants.is_empty() {
                return Err(not_in_capture("have a kernel that prints, reads a `#[constant]` or calls `grid::sync`"));
            }
            let config = module.check_launch(grid, parameters)?;
            let slot = state.captured.as_ref().ok_or_else(|| Error::internal("a capture has no panic slot"))?;
            let hidden = [slot.mailbox, kernel.id.tag()];
            if state.captured_kernels.insert(kernel.id) {
                std::mem::forget(module.function.clone());
            }
            module.function.launch(state.schedule.handle(stream), config, parameters, hidden).map(drop)
        })
    }

    /// Returns a panic in a replay of another library's graph. It waits only if there is one, and so not during a
    /// capture, which the wait would ruin.
    pub(super) fn report_captured(&self, state: MutexGuard<'_, State>) -> Result<()> {
        let panicked = state.captured.as_ref().filter(|slot| slot.panic(&*self.backend).is_some());
        let Some(mailbox) = panicked.filter(|_| !state.schedule.has_capture()).map(|slot| slot.mailbox) else {
            return Ok(());
        };
        drop(state);
        // Its other threads need the flag, to leave their spin loops, and we do not know on which stream they run.
        self.backend.sync_all().map_err(|error| self.explain(error))?;
        // In the other order, a new panic could leave the flag set and the record clear, for good.
        let Some(panic) = self.lock().take_captured_panic() else { return Ok(()) };
        Err(PanicSlot::rearm(&*self.backend, mailbox).err().map_or(panic, |error| self.explain(error)))
    }
}

impl State {
    fn check_foreign<'a>(&self, stream: StreamId, accesses: impl Iterator<Item = &'a Access>) -> Result<()> {
        for access in accesses {
            if !self.schedule.is_foreign_memory(access) {
                return Err(not_in_capture("keep a `Buffer` or a texture alive; use that library's memory"));
            } else if !self.schedule.is_ready_in_capture(stream, access) {
                return Err(not_in_capture("use memory that was borrowed or is in use on another stream"));
            }
        }
        Ok(())
    }

    pub(super) fn transfer_captured(
        &self,
        stream: StreamId,
        accesses: &[Access],
        has_host_bytes: bool,
        transfers: &[Transfer],
    ) -> Result<()> {
        self.check_foreign(stream, accesses.iter())?;
        if has_host_bytes {
            return Err(not_in_capture("fill memory with a value of more than 4 bytes"));
        }
        transfers.iter().try_for_each(|transfer| self.backend.transfer(self.schedule.handle(stream), transfer))
    }

    pub(super) fn take_captured_panic(&mut self) -> Option<Error> {
        let slot = self.captured.as_mut()?;
        let record = slot.panic(&*self.backend)?;
        slot.clear(&*self.backend);
        let note =
            "note: it ran in another library's graph; trust no replay of such a graph from then until this error";
        Some(self.describe(&record).with_line(format_args!("{note}")))
    }
}
