//! A kernel that the simulator has loaded.

use std::sync::Arc;

use gpu_abi::manifest::{Capture, Image, Manifest, SpanParameter};
use gpu_model::Resources;
use gpu_sim::{Launch, Module, Place, Simulator, TensorMap, Variable};

use super::{ARCH, MULTIPROCESSORS};
use crate::backend::{Function, LaunchConfig, StreamHandle};
use crate::error::{Error, Result};
use crate::grid::max_shared_bytes;
use crate::kernel::Parameters;

pub(super) struct SimulatedKernel {
    pub(super) simulator: Arc<Simulator>,
    pub(super) module: Module,
    pub(super) kernel: &'static Manifest,
    pub(super) image: &'static Image,
}

/// What an output held before a launch.
struct Saved {
    address: u64,
    bytes: Vec<u8>,
}

/// The span's address, and its size in bytes.
fn extent(span: &SpanParameter, parameters: &[&[u8]]) -> (u64, u64) {
    let [address, len] = [0, 1].map(|next| bytemuck::pod_read_unaligned::<u64>(parameters[span.parameter + next]));
    (address, len * span.element_size)
}

impl SimulatedKernel {
    /// The memory of a launch, for reports to name.
    fn variables(&self, parameters: &[&[u8]], dynamic_shared: u32) -> Vec<Variable<'static>> {
        let Image { parameter_names: names, spans, shared, .. } = self.image;
        let spans = spans.iter().map(|span| {
            let (address, bytes) = extent(span, parameters);
            Variable {
                name: &names[span.parameter],
                place: Place::Global(address),
                bytes,
                strides: vec![span.element_size],
            }
        });
        let tensors = names.iter().zip(parameters).filter_map(|(name, bytes)| {
            let map = TensorMap::decode(bytes)?;
            Some(Variable {
                name,
                place: Place::Global(map.address),
                bytes: map.reach(),
                strides: vec![map.strides[0]],
            })
        });
        let mut shared_variables =
            Vec::from_iter(shared.variables.iter().zip(&shared.placements).map(|(variable, placement)| Variable {
                name: &variable.name,
                place: Place::Shared { symbol: &placement.symbol, offset: placement.offset },
                bytes: variable.bytes.into(),
                strides: placement.strides.clone(),
            }));
        if let Some(slice) = shared_variables.last_mut().filter(|_| shared.launch_sized.is_some()) {
            slice.bytes = dynamic_shared.saturating_sub(shared.external).into();
        }
        spans.chain(tensors).chain(shared_variables).collect()
    }

    /// `None` if the output is empty.
    fn save(&self, output: &SpanParameter, parameters: &[&[u8]]) -> Result<Option<Saved>> {
        let (address, bytes) = extent(output, parameters);
        let mut bytes = vec![0; bytes as usize];
        if bytes.is_empty() {
            return Ok(None);
        }
        self.simulator.read(address, &mut bytes).map_err(Error::from_simulator)?;
        Ok(Some(Saved { address, bytes }))
    }
}

impl Function for SimulatedKernel {
    fn image(&self) -> &'static Image {
        self.image
    }

    fn symbol(&self, name: &str) -> Result<u64> {
        let symbol = self.module.symbol(name);
        Ok(symbol.ok_or_else(|| Error::internal(format_args!("the PTX lacks the variable `{name}`")))?.address)
    }

    fn resident_blocks(&self, shared: u32) -> Result<usize> {
        let layout = &self.image.shared;
        let mut resources = Resources::new(self.image.arch.max(ARCH), self.kernel.block.iter().product());
        resources.registers = self.image.assembled.as_ref().map_or(0, |assembled| assembled.resources.registers);
        resources.shared = layout.total.saturating_sub(max_shared_bytes(layout)) + shared;
        resources.carveout = self.kernel.carveout;
        Ok(resources.occupancy().blocks_per_sm as usize * MULTIPROCESSORS)
    }

    fn launch(
        &self,
        _: StreamHandle,
        config: LaunchConfig,
        parameters: &Parameters,
        hidden: [u64; 2],
    ) -> Result<Option<Error>> {
        let parameters: Vec<_> = parameters.iter().chain(hidden.iter().map(bytemuck::bytes_of)).collect();
        let variables = self.variables(&parameters, config.shared);
        let mut launch = Launch::new(&self.image.entry, config.blocks, self.kernel.block, &parameters);
        launch.name = &self.kernel.name;
        launch.dynamic_shared = config.shared;
        launch.cooperative = self.image.cooperative;
        launch.registers = self.image.assembled.as_ref().map(|assembled| assembled.resources.registers);
        launch.variables = &variables;
        // A report stops the threads anywhere, even halfway through an element. On a GPU, nothing can be read after
        // that. Libraries write elements of any type through the slots that they capture.
        let captured = self.image.captures.iter().filter(|capture| capture.is_written);
        let captured =
            captured.map(|&Capture { parameter, element_size, .. }| SpanParameter { parameter, element_size });
        let outputs = self.image.precise_outputs.iter().copied().chain(captured);
        let saved = Result::<Vec<_>>::from_iter(outputs.map(|each| self.save(&each, &parameters)))?;
        let outcome = self.simulator.launch(&self.module, &launch);
        if outcome.is_err() {
            let restored =
                saved.iter().flatten().try_for_each(|saved| self.simulator.write(saved.address, &saved.bytes));
            restored.map_err(Error::from_simulator)?;
        }
        match outcome.map_err(Error::from_simulator) {
            Err(error) if error.fault().is_some() => Ok(Some(error)),
            other => other.map(|()| None),
        }
    }
}
