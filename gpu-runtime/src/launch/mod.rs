//! What the code that `#[kernel]` and `#[constant]` expand to calls. It is not for users.
//!
//! Nothing here can check that a manifest is the compiler's or that the arguments have the kernel's types. The typed
//! launchers ensure both.

mod arguments;
mod captures;
mod dry_run;
mod tensor_map;

pub use self::arguments::Arguments;
pub use self::captures::capture;
pub use self::dry_run::{Choice, dry_run};
use crate::backend::simulator::Simulated;
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};
use crate::grid::Grid;
use crate::kernel::DecodedKernel;
pub use crate::kernel::registry::{Embedded, add_instances, instance, listed};
pub use crate::kernel::{Kernel, VariantKind};
use crate::queue::{Queue, Sink, Target};
pub use crate::tensor_layout::{EncodedMap, TensorLayout, TensorNumber};

/// A simulator that runs what `edit` makes of each kernel's PTX, for tests that plant faults there.
pub fn simulator_with_edit(edit: impl Fn(&str) -> String + Send + Sync + 'static) -> Result<Device> {
    Device::new(Simulated::new(gpu_sim::Options::default(), Some(Box::new(edit))))
}

/// Queues a kernel.
#[inline]
pub fn launch(queue: &impl Queue, kernel: &'static Kernel, grid: Grid, arguments: &Arguments<'_>) -> Result<()> {
    let target = queue.target();
    if let Sink::Trial(trial) = target.sink
        && trial.is_rehearsal()
    {
        trial.note_code(kernel.code());
    }
    let kernel = kernel.decoded()?;
    match kernel.captures() {
        [] => launch_on(target, kernel, &grid, arguments),
        captures => launch_on(target, kernel, &grid, &arguments.with_captures(captures)?),
    }
}

fn launch_on(
    target: Target<'_>,
    general: &'static DecodedKernel,
    grid: &Grid,
    arguments: &Arguments<'_>,
) -> Result<()> {
    let Arguments { parameters, regions } = arguments;
    let kernel = general.select_variant(grid, parameters);
    if dry_run::intercepts(general, kernel) {
        return Ok(());
    }
    let queued = target.check_owns(regions).and_then(|()| {
        if grid.is_empty() {
            return Ok(());
        }
        if general.is_cooperative {
            target.engine.check_resident(general, grid)?;
        }
        let accesses = regions.iter().map(|region| &region.access);
        match target.sink {
            Sink::Stream(stream) => target.engine.launch(stream, kernel, grid, parameters, accesses),
            Sink::Capture(capture) => capture.launch(kernel, grid, parameters, regions),
            Sink::Trial(trial) if trial.is_rehearsal() => target.engine.check_launch(kernel, grid, parameters),
            Sink::Trial(trial) => {
                trial.save(regions)?;
                target.engine.launch(trial.stream, kernel, grid, parameters, accesses)
            }
        }
    });
    match queued {
        // The variant did not load, so nothing was queued.
        Err(error) if error.kind() == ErrorKind::Budget && kernel.id != general.id && kernel.is_over_budget() => {
            launch_on(target, general, grid, arguments)
        }
        queued => queued.map_err(|error| kernel.name_in_error("launch", error)),
    }
}

/// Sets a constant's value, for all later launches on the queue's device.
pub fn write_constant(queue: &impl Queue, key: u128, bytes: &[u8]) -> Result<()> {
    let target = queue.target();
    match target.sink {
        Sink::Stream(_) => target.engine.lock().set_constant(key, bytes.into()),
        Sink::Capture(capture) => capture.write_constant(key, bytes)?,
        Sink::Trial(_) => return Err(Error::invalid("an instance that is tuned cannot write a constant")),
    }
    Ok(())
}

/// The error for an instance of a generic kernel that no crate compiled.
pub fn not_instantiated(kernel: &str) -> Error {
    Error::unsupported(format!(
        "this instance of the generic kernel `{kernel}` was not compiled; write `warploom::instantiate!();` once in \
         the crate that fixes its types"
    ))
}

impl Kernel {
    /// How many of its blocks the whole device holds at once, with launch-sized shared memory at its maximum.
    pub fn resident_blocks(&'static self, device: &Device) -> Result<usize> {
        let kernel = self.decoded()?;
        device.engine().resident_blocks(kernel, None).map_err(|error| kernel.name_in_error("load", error))
    }

    /// Loads it, with all of its variants, so that no launch has to.
    pub fn preload(&'static self, device: &Device) -> Result<()> {
        let kernel = self.decoded()?;
        device.engine().load_with_variants(kernel).map(drop).map_err(|error| kernel.name_in_error("load", error))
    }
}
