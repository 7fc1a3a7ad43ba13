//! A device's loaded kernels, and the values of its constants.
//!
//! Each module has its own copy of the constants that it reads. A write only records the value; a launch first brings
//! its module up to date, as an ordinary write to memory that launches read.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use smallvec::{SmallVec, smallvec};

use gpu_abi::manifest::{Image, Manifest};

use super::Engine;
use super::history::{Access, HistoryId, Mode, StreamId};
use super::schedule::Schedule;
use crate::backend::{Backend, Function, LaunchConfig, LoadReason};
use crate::error::{Error, ErrorKind, Result};
use crate::grid::{Grid, max_shared_bytes};
use crate::kernel::{DecodedKernel, KernelId, Parameters, registry};

/// The mailbox's address and the tag.
const HIDDEN_PARAMETERS: [u32; 2] = [8, 8];
/// Preloading stops after this long.
const PRELOAD_TIME_LIMIT: Duration = Duration::from_millis(50);

pub(super) struct LoadedKernel {
    pub(super) function: Arc<dyn Function>,
    pub(super) kernel: &'static Manifest,
    pub(super) image: &'static Image,
    pub(super) needs: Requirements,
    pub(super) constants: Vec<ConstantCopy>,
    /// The uses of its constants, if it has any.
    history: Option<HistoryId>,
    /// The device's count of constant writes when the copies were last compared.
    writes_seen: u64,
    /// The last result of `resident_blocks`, and the shared memory that it was for.
    resident: Cell<Option<(u32, usize)>>,
}

/// What a launch or a graph replay needs from the engine.
#[derive(Clone, Copy, Default)]
pub(super) struct Requirements {
    pub(super) panic_slot: bool,
    /// It needs the stream's mailbox, and not the slot's own.
    pub(super) stream_mailbox: bool,
    pub(super) text: bool,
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
    loaded: Vec<Option<LoadedKernel>>,
    constants: HashMap<u128, Constant>,
    writes: u64,
}

impl Engine {
    /// Loads one variant of a kernel, unless it has been. The driver may wait for all work on the GPU to do that.
    pub(crate) fn load(&self, kernel: &'static DecodedKernel) -> Result<()> {
        if self.lock().modules.get(kernel.id).is_some() {
            return Ok(());
        }
        kernel.check_not_left_out(self.backend.properties())?;
        let module = self.retry_on_oom_and_free_deferred(|| {
            LoadedKernel::load(&*self.backend, &kernel.manifest, LoadReason::Needed)
        });
        if module.as_ref().is_err_and(|error| error.kind() == ErrorKind::Budget) {
            kernel.mark_over_budget();
        }
        module.map(|module| self.add_module(kernel, module))
    }

    /// Loads the program's kernels while that stalls nothing, so that their first launches will not. It tries once.
    pub(crate) fn preload_all(&self) {
        if self.has_tried_preloading.swap(true, Ordering::Relaxed) || !self.backend.can_preload() {
            return;
        }
        let deadline = Instant::now() + PRELOAD_TIME_LIMIT;
        let kernels = registry::all().into_iter().filter_map(|kernel| kernel.decoded().ok());
        for variant in kernels.flat_map(|kernel| kernel.variants().chain([kernel])) {
            // Another thread may have queued work meanwhile.
            if Instant::now() >= deadline || !self.backend.can_preload() {
                return;
            }
            let is_loaded = self.lock().modules.get(variant.id).is_some();
            // The launch that needs it tries again, and reports the error.
            if !is_loaded
                && let Ok(module) = LoadedKernel::load(&*self.backend, &variant.manifest, LoadReason::Speculative)
            {
                self.add_module(variant, module);
            }
        }
    }

    fn add_module(&self, kernel: &DecodedKernel, mut module: LoadedKernel) {
        let mut state = self.lock();
        // Another thread may have loaded it meanwhile.
        if state.modules.get(kernel.id).is_none() {
            module.history = (!module.constants.is_empty()).then(|| state.add_history());
            let loaded = &mut state.modules.loaded;
            loaded.resize_with(loaded.len().max(kernel.id.0 + 1), || None);
            loaded[kernel.id.0] = Some(module);
        }
    }

    /// Loads a kernel and every variant that a launch may run, and returns them.
    pub(crate) fn load_with_variants(
        &self,
        kernel: &'static DecodedKernel,
    ) -> Result<SmallVec<[&'static DecodedKernel; 3]>> {
        self.load(kernel)?;
        let mut loaded = smallvec![kernel];
        for variant in kernel.variants() {
            match self.load(variant) {
                Ok(()) => loaded.push(variant),
                Err(_) if variant.is_over_budget() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(loaded)
    }

    /// How many blocks of a kernel the device holds at once, whichever variant runs. Without a grid, launch-sized
    /// shared memory is at its maximum.
    pub(crate) fn resident_blocks(&self, kernel: &'static DecodedKernel, grid: Option<&Grid>) -> Result<usize> {
        self.load_with_variants(kernel)?.into_iter().try_fold(usize::MAX, |fewest, variant| {
            Ok(fewest.min(self.with(|state| state.modules.loaded(variant.id)?.resident_blocks(grid))?))
        })
    }

    /// Loads a kernel, and returns the error that a launch with this grid would.
    pub(crate) fn check_launch(
        &self,
        kernel: &'static DecodedKernel,
        grid: &Grid,
        parameters: &Parameters,
    ) -> Result<()> {
        self.load(kernel)?;
        self.with(|state| state.modules.loaded(kernel.id)?.check_launch(grid, parameters).map(drop))
    }

    /// Checks the launch of a kernel that synchronises the grid.
    pub(crate) fn check_resident(&self, kernel: &'static DecodedKernel, grid: &Grid) -> Result<()> {
        let blocks: u64 = grid.count_blocks(&kernel.manifest)?.into_iter().map(u64::from).product();
        let resident = self.resident_blocks(kernel, Some(grid))?;
        if blocks > resident as u64 {
            return Err(Error::invalid(format!(
                "it synchronises the whole grid, so all {blocks} blocks must be resident at once, and this device \
                 holds {resident}; `resident_blocks` gives that number"
            )));
        }
        Ok(())
    }
}

impl Modules {
    #[inline]
    pub(super) fn get(&self, kernel: KernelId) -> Option<&LoadedKernel> {
        self.loaded.get(kernel.0)?.as_ref()
    }

    #[inline]
    pub(super) fn loaded(&self, kernel: KernelId) -> Result<&LoadedKernel> {
        self.get(kernel).ok_or_else(|| Error::internal("a kernel was used before it was loaded"))
    }

    pub(super) fn set_constant(&mut self, key: u128, value: Arc<[u8]>) {
        self.writes += 1;
        self.constants.insert(key, Constant { value, write: self.writes });
    }

    /// Queues on `stream` the values that have been written since the module last ran.
    pub(super) fn refresh(
        &mut self,
        backend: &dyn Backend,
        schedule: &mut Schedule,
        stream: StreamId,
        kernel: KernelId,
    ) -> Result<()> {
        let Some(Some(module)) = self.loaded.get_mut(kernel.0) else { return Ok(()) };
        if module.writes_seen == self.writes {
            return Ok(());
        }
        let access = module.constants_access(Mode::Write);
        for copy in &module.constants {
            let Some(constant) = self.constants.get(&copy.key).filter(|constant| constant.write > module.writes_seen)
            else {
                continue;
            };
            copy.check_size(&constant.value)?;
            schedule.prepare(stream, access.iter())?;
            backend.write_async(schedule.handle(stream), copy.address, &constant.value)?;
            schedule.commit(stream, access.iter());
            schedule.record_early(stream);
        }
        module.writes_seen = self.writes;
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

impl LoadedKernel {
    #[cold]
    fn load(backend: &dyn Backend, kernel: &'static Manifest, reason: LoadReason) -> Result<Self> {
        let function = backend.load(kernel, reason)?;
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
        // Pointing the stream's mailbox at a slot also resets the grid's barrier.
        let (panic_slot, text) = (!image.panics.is_empty() || image.cooperative, image.prints);
        let needs = Requirements { panic_slot, stream_mailbox: text || image.cooperative, text };
        Ok(Self {
            function: function.into(),
            kernel,
            image,
            needs,
            constants,
            history: None,
            writes_seen: 0,
            resident: Cell::new(None),
        })
    }

    fn resident_blocks(&self, grid: Option<&Grid>) -> Result<usize> {
        let layout = &self.image.shared;
        let shared = grid.map_or_else(|| Ok(max_shared_bytes(layout)), |grid| grid.shared_bytes(layout))?;
        let blocks = match self.resident.get() {
            Some((asked, blocks)) if asked == shared => blocks,
            _ => self.function.resident_blocks(shared)?,
        };
        self.resident.set(Some((shared, blocks)));
        Ok(blocks)
    }

    pub(super) fn constants_access(&self, mode: Mode) -> Option<Access> {
        self.history.map(|history| Access::whole(history, mode))
    }

    /// Checks a launch against the kernel.
    #[inline]
    pub(super) fn check_launch(&self, grid: &Grid, parameters: &Parameters) -> Result<LaunchConfig> {
        let (expected, given) = (&self.image.parameters, parameters.sizes());
        // A loop, since these are too few to be worth a call of `memcmp`.
        if !expected.strip_suffix(&HIDDEN_PARAMETERS).is_some_and(|own| own.iter().eq(given)) {
            return Err(Error::internal(format_args!("its parameters have sizes {expected:?}, but it got {given:?}")));
        }
        Ok(LaunchConfig { blocks: grid.count_blocks(self.kernel)?, shared: grid.shared_bytes(&self.image.shared)? })
    }
}
