//! The simulator as a device.
//!
//! Work runs at once, in the order of the calls, which is one of the orders that streams allow. Streams and untimed
//! events therefore need no state.

mod kernel;

use std::sync::Arc;
use std::time::{Duration, Instant};

use gpu_abi::manifest::{Image, Manifest};
use gpu_model::Arch;
use gpu_sim::{Options, Profile, Simulator, TensorElement, TensorMap, TextureLayout};

use self::kernel::SimulatedKernel;
use super::{
    Backend, EventHandle, FreePolicy, Function, GraphHandle, LoadReason, MemsetValue, Node, StreamHandle, Streams,
    TextureHandle, Transfer,
};
use crate::bytes::{self, Opaque};
use crate::error::{Error, Result};
use crate::properties::Properties;
use crate::tensor_layout::{EncodedMap, TensorLayout, TensorNumber};
use crate::texture_format::{AddressMode, Channel, TextureDescriptor};

/// The architecture that the simulator reports.
const ARCH: Arch = Arch::Sm90;
/// Few, since a kernel that sizes its grid to the device should stay quick.
const MULTIPROCESSORS: usize = 16;

pub(crate) struct Simulated {
    simulator: Arc<Simulator>,
    properties: Properties,
    started: Instant,
    edit: Option<Edit>,
}

/// Changes each module before it is loaded.
type Edit = Box<dyn Fn(&str) -> String + Send + Sync>;

impl Simulated {
    pub(crate) fn new(options: Options, edit: Option<Edit>) -> Self {
        let properties = Properties {
            name: "Warploom simulator".into(),
            ordinal: None,
            compute_capability: ARCH.compute_capability(),
            multiprocessors: MULTIPROCESSORS,
            threads_per_multiprocessor: ARCH.sm().threads() as usize,
            shared_per_block: ARCH.sm().shared_per_block as usize,
            memory: options.memory_limit as usize,
            l2_cache: 0,
            clock_khz: 0,
        };
        Self { simulator: Arc::new(Simulator::new(options)), properties, started: Instant::now(), edit }
    }

    pub(crate) fn take_profile(&self) -> Profile {
        self.simulator.take_profile()
    }
}

impl Streams for Simulated {
    fn create_stream(&self) -> Result<StreamHandle> {
        Ok(StreamHandle(0))
    }

    fn destroy_stream(&self, _: StreamHandle) {}

    fn sync_stream(&self, _: StreamHandle) -> Result<()> {
        Ok(())
    }

    fn record(&self, _: StreamHandle, _: Option<EventHandle>) -> Result<EventHandle> {
        Ok(EventHandle(0))
    }

    fn wait_event(&self, _: StreamHandle, _: EventHandle) -> Result<()> {
        Ok(())
    }

    fn is_reached(&self, _: EventHandle) -> bool {
        true
    }

    fn destroy_event(&self, _: EventHandle) {}
}

impl Backend for Simulated {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn free_memory(&self) -> Result<usize> {
        Ok(self.properties.memory.saturating_sub(self.simulator.allocated() as usize))
    }

    fn record_timed(&self, _: StreamHandle) -> Result<EventHandle> {
        Ok(EventHandle(self.started.elapsed().as_nanos() as usize))
    }

    fn sync_event(&self, _: EventHandle) -> Result<()> {
        Ok(())
    }

    fn sync_all(&self) -> Result<()> {
        Ok(())
    }

    fn elapsed(&self, start: EventHandle, end: EventHandle) -> Result<Duration> {
        Ok(Duration::from_nanos(end.0.saturating_sub(start.0) as u64))
    }

    fn allocate(&self, bytes: usize, _: Option<StreamHandle>) -> Result<u64> {
        self.simulator.allocate(bytes as u64).map_err(Error::from_simulator)
    }

    fn free(&self, address: u64, _: StreamHandle) {
        let freed = self.simulator.free(address);
        debug_assert!(freed.is_ok(), "{freed:?}");
    }

    fn trim(&self) -> Result<()> {
        Ok(())
    }

    fn free_deferred(&self, _: FreePolicy) {}

    fn allocate_pinned(&self, bytes: usize) -> Result<u64> {
        self.allocate(bytes, None)
    }

    fn free_pinned(&self, address: u64) {
        self.free(address, StreamHandle(0));
    }

    fn shares_addresses(&self) -> bool {
        false
    }

    fn read_pinned(&self, address: u64, into: &mut [u8]) {
        let read = self.read(address, into);
        debug_assert!(read.is_ok(), "{read:?}");
    }

    fn read_pinned_word(&self, address: u64) -> u32 {
        let mut word = [0; 4];
        self.read_pinned(address, &mut word);
        u32::from_ne_bytes(word)
    }

    fn clear_pinned(&self, address: u64, bytes: usize) {
        let cleared = self.simulator.fill(address, &[0], bytes as u64);
        debug_assert!(cleared.is_ok(), "{cleared:?}");
    }

    fn read(&self, address: u64, into: &mut [u8]) -> Result<()> {
        self.simulator.read(address, into).map_err(Error::from_simulator)
    }

    fn write(&self, address: u64, from: &Opaque) -> Result<()> {
        const PIECE: usize = 1 << 16;
        let write = |(to, piece): (u64, &Opaque)| self.simulator.write(to, bytes::freeze(&mut piece.to_vec()));
        (address..).step_by(PIECE).zip(from.chunks(PIECE)).try_for_each(write).map_err(Error::from_simulator)
    }

    fn write_async(&self, _: StreamHandle, address: u64, from: &[u8]) -> Result<()> {
        self.simulator.write(address, from).map_err(Error::from_simulator)
    }

    fn transfer(&self, _: StreamHandle, transfer: &Transfer) -> Result<()> {
        let simulator = &self.simulator;
        let done = match *transfer {
            Transfer::Copy { to, from, bytes } => simulator.copy(to, from, bytes as u64),
            Transfer::Memset { to, word: MemsetValue::U8(word), count } => simulator.fill(to, &[word], count as u64),
            Transfer::Memset { to, word: MemsetValue::U16(word), count } => {
                simulator.fill(to, &word.to_ne_bytes(), count as u64)
            }
            Transfer::Memset { to, word: MemsetValue::U32(word), count } => {
                simulator.fill(to, &word.to_ne_bytes(), count as u64)
            }
            Transfer::ToTexture { to, layout, from } => {
                let mut texels = vec![0; layout.bytes()];
                simulator.read(from, &mut texels).and_then(|()| simulator.write_texture(to.object, &texels))
            }
        };
        done.map_err(Error::from_simulator)
    }

    fn connect(&self, _: &dyn Backend) -> bool {
        false
    }

    fn texture_limit(&self, axes: usize) -> Result<[usize; 3]> {
        // Those of every GPU since Pascal.
        Ok(match axes {
            1 => [131_072, 1, 1],
            2 => [131_072, 65_536, 1],
            _ => [16_384; 3],
        })
    }

    fn create_texture(&self, layout: &TextureDescriptor) -> Result<TextureHandle> {
        // Let the simulator reject the size before the host has to hold it.
        self.free_pinned(self.allocate_pinned(layout.bytes())?);
        let object = self.simulator.create_texture(&describe(layout), &vec![0; layout.bytes()]);
        Ok(TextureHandle { object: object.map_err(Error::from_simulator)?, array: 0, bytes: layout.bytes() })
    }

    fn destroy_texture(&self, texture: TextureHandle) {
        let destroyed = self.simulator.destroy_texture(texture.object);
        debug_assert!(destroyed.is_ok(), "{destroyed:?}");
    }

    fn can_preload(&self) -> bool {
        false
    }

    fn load(&self, kernel: &'static Manifest, _: LoadReason) -> Result<Box<dyn Function>> {
        // The newest code that the simulated architecture would run, and failing that whatever there is.
        let suits = |image: &&Image| image.arch.compute_capability() <= ARCH.compute_capability();
        let images = kernel.images.iter().rev().filter(suits).chain(kernel.images.iter().filter(|image| !suits(image)));
        let mut load_error = None;
        for image in images {
            let edited = self.edit.as_ref().map(|edit| edit(&image.ptx));
            match self.simulator.load(edited.as_ref().unwrap_or(&image.ptx)) {
                Ok(module) => {
                    return Ok(Box::new(SimulatedKernel { simulator: self.simulator.clone(), module, kernel, image }));
                }
                Err(error) => load_error = load_error.or(Some(error)),
            }
        }
        Err(load_error.map_or_else(|| Error::internal("the program holds no code for it"), Error::from_simulator))
    }

    fn reserve_stack(&self, _: Option<usize>) -> Result<()> {
        Ok(())
    }

    fn create_graph(&self, _: &[Node<'_>]) -> Result<Option<GraphHandle>> {
        Ok(None)
    }

    fn launch_graph(&self, _: StreamHandle, _: GraphHandle) -> Result<()> {
        Err(Error::internal("the simulator was given a graph"))
    }

    fn destroy_graph(&self, _: GraphHandle) {}
}

fn describe(layout: &TextureDescriptor) -> TextureLayout {
    let channel = match layout.channel {
        Channel::U8 => gpu_sim::Channel::U8,
        Channel::U16 => gpu_sim::Channel::U16,
        Channel::U32 => gpu_sim::Channel::U32,
        Channel::I8 => gpu_sim::Channel::I8,
        Channel::I16 => gpu_sim::Channel::I16,
        Channel::I32 => gpu_sim::Channel::I32,
        Channel::F32 => gpu_sim::Channel::F32,
    };
    let mut described = TextureLayout::new(layout.size.map(|length| length as u32), channel, layout.channels);
    described.normalised_values = layout.channel.is_normalised();
    described.normalised_coordinates = layout.sampler.normalised;
    described.filter = if layout.sampler.linear { gpu_sim::Filter::Linear } else { gpu_sim::Filter::Nearest };
    described.address = layout.sampler.address.map(|mode| match mode {
        AddressMode::Clamp => gpu_sim::AddressMode::Clamp,
        AddressMode::Wrap => gpu_sim::AddressMode::Wrap,
        AddressMode::Mirror => gpu_sim::AddressMode::Mirror,
        AddressMode::Border => gpu_sim::AddressMode::Border,
    });
    described
}

pub(crate) fn encode_tensor_map(layout: &TensorLayout, element: usize, address: u64) -> EncodedMap {
    let tile = layout.panel.iter().rev().chain(std::iter::repeat(&1)).take(layout.size.len());
    let map = TensorMap {
        address,
        element: match (layout.number, element) {
            (TensorNumber::Signed, 4) => TensorElement::I32,
            (TensorNumber::Float, 2) => TensorElement::F16,
            (TensorNumber::Float, 4) => TensorElement::F32,
            (TensorNumber::BrainFloat, 2) => TensorElement::Bf16,
            (_, 1) => TensorElement::U8,
            (_, 2) => TensorElement::U16,
            (_, 4) => TensorElement::U32,
            _ => TensorElement::U64,
        },
        size: layout.size.iter().rev().map(|&length| length as u32).collect(),
        strides: layout.strides.iter().rev().map(|&stride| (stride * element) as u64).collect(),
        tile: tile.map(|&length| length as u16).collect(),
        swizzle: layout.swizzle as u8,
    };
    EncodedMap(map.encode())
}
