//! Queueing work on a stream.

use std::sync::{Arc, MutexGuard};

use super::host_thread::HostThread;
use super::journal::{Effect, Outcome};
use super::mailbox::TEXT_BYTES;
use super::modules::Requirements;
use super::{Access, Engine, Mode, State, StreamId};
use crate::backend::{LaunchConfig, Transfer};
use crate::error::Result;
use crate::grid::Grid;
use crate::kernel::{DecodedKernel, KernelId, Parameters};

impl Engine {
    #[inline]
    pub(crate) fn launch<'a>(
        &self,
        stream: StreamId,
        kernel: &'static DecodedKernel,
        grid: &Grid,
        parameters: &Parameters,
        accesses: impl Iterator<Item = &'a Access> + Clone,
    ) -> Result<()> {
        let mut state = self.lock_with_room(stream)?;
        if state.schedule.is_captured(stream) {
            drop(state);
            return self.launch_captured(stream, kernel, grid, parameters, accesses);
        }
        if state.modules.get(kernel.id).is_none_or(|module| state.lacks_print_buffer(stream, module.needs)) {
            drop(state);
            self.load(kernel)?;
            self.ensure_print_buffer(stream, self.with(|state| Ok(state.modules.loaded(kernel.id)?.needs))?)?;
            state = self.lock_for(stream)?;
        }
        let queued = state.schedule.follow_thread(stream);
        let queued = queued.and_then(|()| state.launch(stream, kernel.id, grid, parameters, accesses));
        drop(state);
        queued.map_err(|error| self.explain(error))
    }

    pub(crate) fn transfer(
        &self,
        stream: StreamId,
        accesses: &[Access],
        host_bytes: Option<(u64, &[u8])>,
        transfers: &[Transfer],
    ) -> Result<()> {
        let mut state = self.lock_with_room(stream)?;
        let queued = if state.schedule.is_captured(stream) {
            state.transfer_captured(stream, accesses, host_bytes.is_some(), transfers)
        } else {
            let queued = state.schedule.follow_thread(stream);
            queued.and_then(|()| state.transfer(stream, accesses, host_bytes, transfers, Outcome::default()))
        };
        drop(state);
        queued.map_err(|error| self.explain(error))
    }

    /// Calls `action` to queue one operation, once the stream has room.
    pub(crate) fn queue<T>(&self, stream: StreamId, action: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let queued = action(&mut *self.lock_for(stream)?);
        queued.map_err(|error| self.explain(error))
    }

    /// Gives the stream a print buffer, if `needs` asks for one. The driver may wait to allocate it.
    pub(super) fn ensure_print_buffer(&self, stream: StreamId, needs: Requirements) -> Result<()> {
        if !needs.text || !self.lock().lacks_print_buffer(stream, needs) {
            return Ok(());
        }
        let text = self.retry_on_oom(|| self.backend.allocate_pinned(TEXT_BYTES))?;
        let mut state = self.lock_for(stream).inspect_err(|_| self.backend.free_pinned(text))?;
        let given = state.streams[stream.0].mailbox.set_print_buffer(&*self.backend, text);
        state.schedule.advance(stream, 1);
        drop(state);
        given.map_err(|error| self.explain(error))
    }

    /// As `lock_with_room`, for an operation that another library's graph cannot have.
    #[inline]
    pub(super) fn lock_for(&self, stream: StreamId) -> Result<MutexGuard<'_, State>> {
        let mut state = self.lock_with_room(stream)?;
        state.schedule.enter(stream).map(|()| state)
    }

    /// Takes the lock at a moment when the stream has room for an operation, and a panic slot is free.
    #[inline]
    fn lock_with_room(&self, stream: StreamId) -> Result<MutexGuard<'_, State>> {
        let state = self.lock();
        if !state.is_full(stream) && !state.slots.is_empty() {
            return Ok(state);
        }
        drop(state);
        self.make_room_and_lock(stream)
    }

    #[cold]
    fn make_room_and_lock(&self, stream: StreamId) -> Result<MutexGuard<'_, State>> {
        loop {
            let mut state = self.lock();
            if let Some(event) = state.backlog(stream) {
                drop(state);
                self.block_on(&[event])?;
                continue;
            }
            if state.slots.is_empty() {
                state.checkpoint_all();
            }
            if !state.slots.is_empty() {
                return Ok(state);
            }
            drop(state);
            self.add_panic_slots()?;
        }
    }
}

impl State {
    #[inline]
    fn lacks_print_buffer(&self, stream: StreamId, needs: Requirements) -> bool {
        needs.text && !self.streams[stream.0].mailbox.can_print()
    }

    /// Queues `transfers`, after writing some bytes from the host to an address. They replace all that they write.
    pub(super) fn transfer(
        &mut self,
        stream: StreamId,
        accesses: &[Access],
        host_bytes: Option<(u64, &[u8])>,
        transfers: &[Transfer],
        outcome: Outcome,
    ) -> Result<()> {
        self.begin(stream);
        self.schedule.prepare(stream, accesses.iter())?;
        let handle = self.schedule.handle(stream);
        let written = host_bytes.map_or(Ok(()), |(address, bytes)| self.backend.write_async(handle, address, bytes));
        let queued = written.and_then(|()| transfers.iter().try_for_each(|each| self.backend.transfer(handle, each)));
        self.schedule.advance(stream, (usize::from(host_bytes.is_some()) + transfers.len()).saturating_sub(1));
        // Even after an error, some of it may be on its way.
        let effect = if queued.is_ok() { Effect::Overwrite } else { Effect::Compute };
        self.commit(stream, effect, accesses.iter(), outcome);
        self.schedule.record_early(stream);
        queued
    }

    pub(crate) fn set_constant(&mut self, key: u128, value: Arc<[u8]>) {
        self.modules.set_constant(key, value);
    }

    fn launch<'a>(
        &mut self,
        stream: StreamId,
        kernel: KernelId,
        grid: &Grid,
        parameters: &Parameters,
        accesses: impl Iterator<Item = &'a Access> + Clone,
    ) -> Result<()> {
        let module = self.modules.loaded(kernel)?;
        let (config, needs) = (module.check_launch(grid, parameters)?, module.needs);
        let constants = module.constants_access(Mode::Read);
        self.begin(stream);
        if constants.is_some() {
            self.modules.refresh(&*self.backend, &mut self.schedule, stream, kernel)?;
        }
        // The `map` shortens the accesses' lifetime to that of `constants`.
        let accesses = accesses.map(|access| -> &Access { access }).chain(&constants);
        self.schedule.prepare(stream, accesses.clone())?;

        let mut outcome = Outcome { kernel: Some(kernel), ..Outcome::default() };
        let queued = self.with_mailbox(stream, needs, &mut outcome, |state, mailbox, outcome| {
            state.launch_kernel(stream, (kernel, config, parameters), mailbox, outcome)
        });
        self.commit(stream, Effect::Compute, accesses, outcome);
        queued
    }

    /// Calls `queue` to queue kernels as the stream's next operation, with a mailbox that meets their needs.
    #[inline]
    pub(super) fn with_mailbox(
        &mut self,
        stream: StreamId,
        needs: Requirements,
        outcome: &mut Outcome,
        queue: impl FnOnce(&Self, u64, &mut Outcome) -> Result<()>,
    ) -> Result<()> {
        self.launchers.insert(HostThread::current());
        let (backend, mailbox) = (&*self.backend, &mut self.streams[stream.0].mailbox);
        let mut address = mailbox.address;
        if needs.panic_slot && outcome.slot.is_none() {
            let slot = outcome.slot.insert(self.slots.take()?);
            if slot.reset(backend, mailbox.handle)? {
                self.schedule.advance(stream, 1);
            }
            if needs.stream_mailbox {
                mailbox.point_at(backend, slot)?;
                self.schedule.advance(stream, 1);
            } else {
                address = slot.mailbox;
            }
        }
        if !needs.text {
            return queue(self, address, outcome);
        }
        queue(self, address, outcome)?;
        self.schedule.advance(stream, 1);
        self.printing.insert(stream);
        self.streams[stream.0].mailbox.after_printing(&*self.backend, self.schedule.next(stream).step)
    }

    /// Queues one kernel.
    #[inline]
    pub(super) fn launch_kernel(
        &self,
        stream: StreamId,
        (kernel, config, parameters): (KernelId, LaunchConfig, &Parameters),
        mailbox: u64,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let (function, handle) = (&self.modules.loaded(kernel)?.function, self.schedule.handle(stream));
        if let Some(fault) = function.launch(handle, config, parameters, [mailbox, kernel.tag()])? {
            // A fault after a panic may be just a consequence of it.
            if outcome.slot.as_ref().and_then(|slot| slot.panic(&*self.backend)).is_none() {
                outcome.fault.get_or_insert(fault);
            }
        }
        Ok(())
    }
}
