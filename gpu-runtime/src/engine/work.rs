//! Queueing work on a lane.

use std::sync::Arc;

use super::mailbox::Tag;
use super::{Access, Lane, Mode, State};
use crate::backend::{Shape, Transfer};
use crate::grid::most_shared_bytes;
use crate::launch::{Decoded, KernelId, Parameters};
use crate::{Grid, Result};

impl State {
    /// Queues `transfers`, after writing some bytes from the host to an address.
    pub(crate) fn transfer(
        &mut self,
        lane: Lane,
        accesses: &[Access],
        seed: Option<(u64, &[u8])>,
        transfers: &[Transfer],
    ) -> Result<()> {
        self.schedule.prepare(lane, accesses.iter())?;
        let stream = self.schedule.stream(lane);
        let seeded = seed.map_or(Ok(()), |(address, bytes)| self.backend.send(stream, address, bytes));
        let queued = seeded.and_then(|()| transfers.iter().try_for_each(|each| self.backend.transfer(stream, each)));
        // Even after an error, some of it may be on its way.
        self.schedule.commit(lane, accesses.iter());
        self.schedule.mark_early(lane);
        queued
    }

    pub(crate) fn set_constant(&mut self, key: u128, value: Arc<[u8]>) {
        self.modules.set_constant(key, value);
    }

    pub(crate) fn resident_blocks(&mut self, kernel: &'static Decoded) -> Result<usize> {
        let module = self.modules.load(&*self.backend, &mut self.schedule, kernel)?;
        module.function.resident_blocks(most_shared_bytes(&module.image.shared))
    }

    pub(crate) fn launch<'a>(
        &mut self,
        lane: Lane,
        kernel: &'static Decoded,
        grid: &Grid,
        parameters: &Parameters,
        accesses: impl Iterator<Item = &'a Access> + Clone,
    ) -> Result<()> {
        let module = self.modules.load(&*self.backend, &mut self.schedule, kernel)?;
        let shape = module.admit(grid, parameters)?;
        let constants = module.constants_access(Mode::Read);
        self.modules.refresh(&*self.backend, &mut self.schedule, lane, kernel.id)?;
        // The `map` shortens the accesses' lifetime to that of `constants`.
        let accesses = accesses.map(|access| -> &Access { access }).chain(&constants);
        self.schedule.prepare(lane, accesses.clone())?;

        self.expect(lane, kernel.id)?;
        let started = self.start(lane, kernel.id, shape, parameters);
        self.schedule.commit(lane, accesses);
        started
    }

    /// Readies the lane's mailbox for a kernel in its next step.
    pub(super) fn expect(&mut self, lane: Lane, kernel: KernelId) -> Result<()> {
        let module = self.modules.loaded(kernel)?;
        let (stream, step) = (self.schedule.stream(lane), self.schedule.next(lane).step);
        self.mailboxes[lane.0].expect(&*self.backend, stream, step, (module.kernel, module.image))
    }

    /// Queues a kernel as part of the lane's next step.
    pub(super) fn start(&mut self, lane: Lane, kernel: KernelId, shape: Shape, parameters: &Parameters) -> Result<()> {
        let (stream, step) = (self.schedule.stream(lane), self.schedule.next(lane).step);
        let (module, mailbox) = (self.modules.loaded(kernel)?, &mut self.mailboxes[lane.0]);
        if module.image.cooperative {
            self.backend.transfer(stream, &mailbox.reset_arrivals())?;
        }
        let hidden = [mailbox.address, Tag::new(kernel, Some(step)).0];
        if let Some(fault) = module.function.launch(stream, shape, parameters, hidden)? {
            mailbox.defer(&*self.backend, step, fault);
        }
        Ok(())
    }
}
