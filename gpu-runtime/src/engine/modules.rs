//! A device's loaded kernels, and the values of its constants.
//!
//! Each module has its own copy of the constants that it reads. A write only notes the value; a launch first brings
//! its module up to date, as an ordinary write to memory that launches read.

use std::collections::HashMap;
use std::sync::Arc;

use gpu_model::manifest::{Image, Manifest};

use super::history::{Access, HistoryId, Lane, Mode};
use super::schedule::Schedule;
use crate::backend::{Backend, Function, Shape};
use crate::launch::{Decoded, KernelId, Parameters};
use crate::{Error, Grid, Result};

/// The mailbox's address and the tag.
const HIDDEN_PARAMETERS: [u32; 2] = [8, 8];

pub(super) struct Module {
    pub(super) function: Box<dyn Function>,
    pub(super) kernel: &'static Manifest,
    pub(super) image: &'static Image,
    pub(super) constants: Vec<ConstantCopy>,
    /// The uses of its constants, if it has any.
    history: Option<HistoryId>,
    /// The device's count of constant writes when the copies were last compared.
    seen: u64,
}

pub(super) struct ConstantCopy {
    pub(super) key: u128,
    pub(super) address: u64,
    bytes: usize,
}

struct Constant {
    value: Arc<[u8]>,
    /// Which of the device's constant writes gave it.
    write: u64,
}

#[derive(Default)]
pub(super) struct Modules {
    loaded: Vec<Option<Module>>,
    constants: HashMap<u128, Constant>,
    writes: u64,
}

impl Modules {
    pub(super) fn get(&self, kernel: KernelId) -> Option<&Module> {
        self.loaded.get(kernel.0)?.as_ref()
    }

    pub(super) fn loaded(&self, kernel: KernelId) -> Result<&Module> {
        self.get(kernel).ok_or_else(|| Error::internal("a kernel was used before it was loaded"))
    }

    pub(super) fn load(
        &mut self,
        backend: &dyn Backend,
        schedule: &mut Schedule,
        kernel: &'static Decoded,
    ) -> Result<&Module> {
        if self.get(kernel.id).is_none() {
            let module = Module::load(backend, schedule, &kernel.manifest)?;
            self.loaded.resize_with(self.loaded.len().max(kernel.id.0 + 1), || None);
            self.loaded[kernel.id.0] = Some(module);
        }
        self.loaded(kernel.id)
    }

    pub(super) fn set_constant(&mut self, key: u128, value: Arc<[u8]>) {
        self.writes += 1;
        self.constants.insert(key, Constant { value, write: self.writes });
    }

    /// Queues on `lane` the values that have been written since the module last ran.
    pub(super) fn refresh(
        &mut self,
        backend: &dyn Backend,
        schedule: &mut Schedule,
        lane: Lane,
        kernel: KernelId,
    ) -> Result<()> {
        let Some(Some(module)) = self.loaded.get_mut(kernel.0) else { return Ok(()) };
        if module.seen == self.writes {
            return Ok(());
        }
        let access = module.constants_access(Mode::Write);
        for copy in &module.constants {
            let Some(constant) = self.constants.get(&copy.key).filter(|constant| constant.write > module.seen) else {
                continue;
            };
            copy.check_size(&constant.value)?;
            schedule.prepare(lane, access.iter())?;
            backend.send(schedule.stream(lane), copy.address, &constant.value)?;
            schedule.commit(lane, access.iter());
            schedule.mark_early(lane);
        }
        module.seen = self.writes;
        Ok(())
    }
}

impl ConstantCopy {
    pub(super) fn check_size(&self, value: &[u8]) -> Result<()> {
        if value.len() == self.bytes {
            return Ok(());
        }
        Err(Error::internal(format_args!("a constant of {} bytes was given {}", self.bytes, value.len())))
    }
}

impl Module {
    #[cold]
    fn load(backend: &dyn Backend, schedule: &mut Schedule, kernel: &'static Manifest) -> Result<Self> {
        let function = backend.load(kernel)?;
        let image = function.image();
        if image.recursion.is_some() || image.indirect_calls {
            backend.reserve_stack(None)?;
            // One frame of each function may be more than that. The rest is for spills and saved registers.
            let variables: usize = image.locals.iter().map(|local| local.bytes as usize).sum();
            backend.reserve_stack(Some(variables + (4 << 10)))?;
        }
        let mut constants = Vec::new();
        for constant in image.constants.iter().filter(|constant| constant.variable.bytes > 0) {
            let address = function.symbol(&constant.symbol)?;
            constants.push(ConstantCopy { key: constant.key, address, bytes: constant.variable.bytes as usize });
        }
        let history = (!constants.is_empty()).then(|| schedule.add_history());
        Ok(Self { function, kernel, image, constants, history, seen: 0 })
    }

    pub(super) fn constants_access(&self, mode: Mode) -> Option<Access> {
        self.history.map(|history| Access::whole(history, mode))
    }

    /// Checks a launch against the kernel and the device.
    pub(super) fn admit(&self, grid: &Grid, parameters: &Parameters) -> Result<Shape> {
        let expected = &self.image.parameters;
        if !expected.iter().eq(parameters.sizes().iter().chain(&HIDDEN_PARAMETERS)) {
            let given = parameters.sizes();
            return Err(Error::internal(format_args!("its parameters have sizes {expected:?}, but it got {given:?}")));
        }
        let shape = Shape { blocks: grid.count_blocks(self.kernel)?, shared: grid.shared_bytes(&self.image.shared)? };
        if self.image.cooperative {
            let blocks: u64 = shape.blocks.into_iter().map(u64::from).product();
            let resident = self.function.resident_blocks(shape.shared)?;
            if blocks > resident as u64 {
                return Err(Error::invalid(format!(
                    "it synchronises the whole grid, so all {blocks} blocks must be resident at once, and this device \
                     holds {resident}; `resident_blocks` gives that number"
                )));
            }
        }
        Ok(shape)
    }
}
