//! Queueing work on a lane.

use std::sync::{Arc, MutexGuard};

use super::caller::Caller;
use super::journal::{Effect, Outcome};
use super::mailbox::TEXT_BYTES;
use super::modules::Needs;
use super::{Access, Engine, Lane, Mode, State};
use crate::backend::{Shape, Transfer};
use crate::error::Result;
use crate::grid::Grid;
use crate::kernel::{Decoded, KernelId, Parameters};

impl Engine {
    #[inline]
    pub(crate) fn launch<'a>(
        &self,
        lane: Lane,
        kernel: &'static Decoded,
        grid: &Grid,
        parameters: &Parameters,
        accesses: impl Iterator<Item = &'a Access> + Clone,
    ) -> Result<()> {
        let mut state = self.lock_for(lane)?;
        if state.modules.get(kernel.id).is_none_or(|module| state.lacks_text(lane, module.needs)) {
            drop(state);
            self.load(kernel)?;
            self.provide(lane, self.with(|state| Ok(state.modules.loaded(kernel.id)?.needs))?)?;
            state = self.lock_for(lane)?;
        }
        let queued = state.launch(lane, kernel.id, grid, parameters, accesses);
        drop(state);
        queued.map_err(|error| self.explain(error))
    }

    pub(crate) fn transfer(
        &self,
        lane: Lane,
        accesses: &[Access],
        seed: Option<(u64, &[u8])>,
        transfers: &[Transfer],
    ) -> Result<()> {
        self.queue(lane, |state| state.transfer(lane, accesses, seed, transfers))
    }

    /// Has `action` queue one operation, once the lane has room.
    pub(crate) fn queue<T>(&self, lane: Lane, action: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let queued = action(&mut *self.lock_for(lane)?);
        queued.map_err(|error| self.explain(error))
    }

    /// Gives the lane somewhere to print, if it `needs` that. The driver may wait to allocate it.
    pub(super) fn provide(&self, lane: Lane, needs: Needs) -> Result<()> {
        if !needs.text || !self.lock().lacks_text(lane, needs) {
            return Ok(());
        }
        let text = self.with_room(|| self.backend.allocate_pinned(TEXT_BYTES))?;
        let mut state = self.lock_for(lane).inspect_err(|_| self.backend.free_pinned(text))?;
        let given = state.lanes[lane.0].mailbox.give_text(&*self.backend, text);
        state.schedule.advance(lane, 1);
        drop(state);
        given.map_err(|error| self.explain(error))
    }

    /// Takes the lock at a moment when the lane has room for an operation, and a panic slot is free.
    #[inline]
    pub(super) fn lock_for(&self, lane: Lane) -> Result<MutexGuard<'_, State>> {
        let state = self.lock();
        if !state.is_full(lane) && !state.slots.is_empty() {
            return Ok(state);
        }
        drop(state);
        self.make_room_and_lock(lane)
    }

    #[cold]
    fn make_room_and_lock(&self, lane: Lane) -> Result<MutexGuard<'_, State>> {
        loop {
            let mut state = self.lock();
            if let Some(mark) = state.backlog(lane) {
                drop(state);
                self.reach(&[mark])?;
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
    fn lacks_text(&self, lane: Lane, needs: Needs) -> bool {
        needs.text && !self.lanes[lane.0].mailbox.can_print()
    }

    /// Queues `transfers`, after writing some bytes from the host to an address. They replace all that they write.
    fn transfer(
        &mut self,
        lane: Lane,
        accesses: &[Access],
        seed: Option<(u64, &[u8])>,
        transfers: &[Transfer],
    ) -> Result<()> {
        self.begin(lane);
        self.schedule.prepare(lane, accesses.iter())?;
        let stream = self.schedule.stream(lane);
        let seeded = seed.map_or(Ok(()), |(address, bytes)| self.backend.send(stream, address, bytes));
        let queued = seeded.and_then(|()| transfers.iter().try_for_each(|each| self.backend.transfer(stream, each)));
        self.schedule.advance(lane, (usize::from(seed.is_some()) + transfers.len()).saturating_sub(1));
        // Even after an error, some of it may be on its way.
        let effect = if queued.is_ok() { Effect::Overwrite } else { Effect::Compute };
        self.commit(lane, effect, accesses.iter(), Outcome::default());
        self.schedule.mark_early(lane);
        queued
    }

    pub(crate) fn set_constant(&mut self, key: u128, value: Arc<[u8]>) {
        self.modules.set_constant(key, value);
    }

    fn launch<'a>(
        &mut self,
        lane: Lane,
        kernel: KernelId,
        grid: &Grid,
        parameters: &Parameters,
        accesses: impl Iterator<Item = &'a Access> + Clone,
    ) -> Result<()> {
        let module = self.modules.loaded(kernel)?;
        let (shape, needs) = (module.admit(grid, parameters)?, module.needs);
        let constants = module.constants_access(Mode::Read);
        self.begin(lane);
        if constants.is_some() {
            self.modules.refresh(&*self.backend, &mut self.schedule, lane, kernel)?;
        }
        // The `map` shortens the accesses' lifetime to that of `constants`.
        let accesses = accesses.map(|access| -> &Access { access }).chain(&constants);
        self.schedule.prepare(lane, accesses.clone())?;

        let mut outcome = Outcome { kernel: Some(kernel), ..Outcome::default() };
        let queued = self.with_mailbox(lane, needs, &mut outcome, |state, mailbox, outcome| {
            state.start(lane, (kernel, shape, parameters), mailbox, outcome)
        });
        self.commit(lane, Effect::Compute, accesses, outcome);
        queued
    }

    /// Has `queue` queue kernels as the lane's next operation, with a mailbox that meets their needs.
    #[inline]
    pub(super) fn with_mailbox(
        &mut self,
        lane: Lane,
        needs: Needs,
        outcome: &mut Outcome,
        queue: impl FnOnce(&Self, u64, &mut Outcome) -> Result<()>,
    ) -> Result<()> {
        self.launchers.insert(Caller::current());
        let (backend, mailbox) = (&*self.backend, &mut self.lanes[lane.0].mailbox);
        let mut address = mailbox.address;
        if needs.panic_slot && outcome.slot.is_none() {
            let slot = outcome.slot.insert(self.slots.take()?);
            if slot.reset(backend, mailbox.stream)? {
                self.schedule.advance(lane, 1);
            }
            if needs.lane_mailbox {
                mailbox.point_at(backend, slot)?;
                self.schedule.advance(lane, 1);
            } else {
                address = slot.mailbox;
            }
        }
        if !needs.text {
            return queue(self, address, outcome);
        }
        queue(self, address, outcome)?;
        self.schedule.advance(lane, 1);
        self.printing.insert(lane);
        self.lanes[lane.0].mailbox.after_printing(&*self.backend, self.schedule.next(lane).step)
    }

    /// Queues one kernel.
    #[inline]
    pub(super) fn start(
        &self,
        lane: Lane,
        (kernel, shape, parameters): (KernelId, Shape, &Parameters),
        mailbox: u64,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let (function, stream) = (&self.modules.loaded(kernel)?.function, self.schedule.stream(lane));
        if let Some(fault) = function.launch(stream, shape, parameters, [mailbox, kernel.tag()])? {
            // A fault after a panic may only follow from it.
            if outcome.slot.as_ref().and_then(|slot| slot.panic(&*self.backend)).is_none() {
                outcome.fault.get_or_insert(fault);
            }
        }
        Ok(())
    }
}
