//! Opening a device, and what it offers as a whole.

use std::fmt;
use std::sync::{Arc, Once};
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use gpu_sim::{Options, Profile};

use crate::allocation::{Allocation, size_of_array};
use crate::backend::Backend;
use crate::backend::cuda::{self, Cuda};
use crate::backend::simulator::Simulated;
use crate::buffer::Buffer;
use crate::engine::{Engine, Mode, StreamId};
use crate::error::{Error, ErrorKind, Result};
use crate::properties::{MemoryUsage, Properties};
use crate::queue::{Queue, Target};
use crate::span::Span;
use crate::stream::Stream;

/// A GPU, or the simulator.
///
/// Clones are the same device. Opening a GPU twice gives two separate devices, each with its own buffers, streams,
/// constants and panics. The device closes, after its work, when the last thing made from it is dropped.
///
/// ```
/// # use gpu_runtime::Device;
/// let gpu = Device::open()?;
/// println!("running on {gpu}");
/// let buffer = gpu.upload(&[1.0f32, 2.0])?;
/// assert_eq!(buffer.to_vec()?, [1.0, 2.0]);
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
pub struct Device {
    default: Stream,
}

/// What `WARPLOOM_DEVICE` can say.
#[derive(Debug, PartialEq)]
enum DeviceChoice {
    Any,
    Simulator,
    Cuda(usize),
}

impl DeviceChoice {
    fn parse(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "" => Ok(Self::Any),
            "sim" | "simulator" => Ok(Self::Simulator),
            "cuda" => Ok(Self::Cuda(0)),
            other => {
                other.strip_prefix("cuda:").and_then(|ordinal| ordinal.parse().ok()).map(Self::Cuda).ok_or_else(|| {
                    Error::invalid(format!("WARPLOOM_DEVICE is `{text}`; expected `sim`, or `cuda:N` for GPU number N"))
                })
            }
        }
    }
}

impl Device {
    /// Opens the first GPU or, if there is none, the simulator, which it says once on stderr.
    ///
    /// `WARPLOOM_DEVICE=sim` or `WARPLOOM_DEVICE=cuda:N` chooses instead, with no falling back.
    pub fn open() -> Result<Self> {
        match DeviceChoice::parse(&std::env::var_os("WARPLOOM_DEVICE").unwrap_or_default().to_string_lossy())? {
            DeviceChoice::Simulator => Self::simulator(),
            DeviceChoice::Cuda(ordinal) => Self::cuda(ordinal),
            DeviceChoice::Any => match Self::cuda(0) {
                Err(error) if error.kind() == ErrorKind::NoDevice => {
                    static WARNED: Once = Once::new();
                    WARNED.call_once(|| eprintln!("warploom: using the simulator, as {error}"));
                    Self::simulator()
                }
                opened => opened,
            },
        }
    }

    /// Opens the GPU with this number, counted from 0.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        Self::new(Cuda::open(ordinal)?)
    }

    /// How many GPUs there are. Zero without a driver.
    pub fn cuda_count() -> usize {
        cuda::count_gpus().unwrap_or(0)
    }

    /// Opens a simulator, with the options that the `WARPLOOM_SIM_*` variables give.
    pub fn simulator() -> Result<Self> {
        Self::simulator_with(gpu_sim::options_from_env().map_err(Error::from_simulator)?)
    }

    /// Opens a simulator with these options.
    pub fn simulator_with(options: Options) -> Result<Self> {
        Self::new(Simulated::new(options, None)).inspect(|device| device.target().engine.report_at_exit())
    }

    pub(crate) fn new(backend: impl Backend) -> Result<Self> {
        Ok(Self::of(Engine::new(Arc::new(backend))?))
    }

    /// The device that a queue sends its work to.
    pub fn of_queue(queue: &impl Queue) -> Self {
        Self::of(queue.target().engine.clone())
    }

    pub(crate) fn of(engine: Arc<Engine>) -> Self {
        Self { default: Stream { engine, id: StreamId::DEFAULT } }
    }

    pub(crate) fn engine(&self) -> &Arc<Engine> {
        &self.default.engine
    }

    /// What the device is and what it has.
    pub fn properties(&self) -> &Properties {
        self.engine().backend.properties()
    }

    /// Whether this is the simulator.
    pub fn is_simulator(&self) -> bool {
        self.properties().ordinal.is_none()
    }

    /// Copies `elements` into a new buffer. It waits for the copy, and for no other work.
    ///
    /// A kernel can take it if `T` holds no pointer. Enums, `bool`, tuples and padding are all fine.
    pub fn upload<T: Copy>(&self, elements: &[T]) -> Result<Buffer<T>> {
        size_of_array::<T>(elements.len())?;
        Ok(Buffer::new(Allocation::uploaded(self.engine(), crate::bytes::of(elements))?, elements.len()))
    }

    /// Makes a buffer of `len` elements, and queues zeroing it on the default stream.
    pub fn zeros<T: Zeroable + Copy>(&self, len: usize) -> Result<Buffer<T>> {
        self.default.zeros(len)
    }

    /// [`Stream::unzeroed`] on the default stream.
    pub fn unzeroed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.default.unzeroed(len)
    }

    /// Makes a stream, whose work may overlap that of the others.
    ///
    /// Loading a kernel waits for all work on the GPU. So if the GPU is idle, the device's first call spends up to
    /// about 50 ms on loading the program's kernels.
    pub fn stream(&self) -> Result<Stream> {
        let engine = self.engine().clone();
        engine.preload_all();
        let id = engine.open_stream(engine.backend.create_stream().map_err(|error| engine.explain(error))?)?;
        Ok(Stream { engine, id })
    }

    /// The stream that takes work sent to the device itself. It is no different from the others.
    pub fn default_stream(&self) -> &Stream {
        &self.default
    }

    /// Waits for all work on all of the device's streams.
    ///
    /// A panic or fault in this thread's work, or in work that fed it, is the error. Another thread's is the error only
    /// if no call has returned it yet, and either this thread allocated the kernel's output, or all that the kernel
    /// could have tainted is gone and this thread opened the device or has launched nothing on it.
    pub fn sync(&self) -> Result<()> {
        self.engine().sync()
    }

    /// Returns the panics and faults that have happened so far and that no call has returned, whichever thread's they
    /// are. It waits, for all work on the GPU, only if it finds one.
    ///
    /// It is for results that another library reads: call it before each operation, and after that library's own sync.
    pub fn poll(&self) -> Result<()> {
        self.engine().poll()
    }

    /// [`Stream::time`] on the default stream.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        self.default.time(work)
    }

    /// How much memory is taken and how much is free.
    pub fn memory(&self) -> Result<MemoryUsage> {
        let engine = self.engine();
        let free = engine.backend.free_memory().map_err(|error| engine.explain(error))?;
        Ok(MemoryUsage { allocated: engine.lock().allocated, free })
    }

    /// Lets queued work finish, and gives the memory of all that has been dropped back to the system.
    ///
    /// The pool otherwise keeps up to a quarter of the GPU's memory, to make allocation quick. Freeing
    /// pinned memory, textures and a closed device's kernels waits for all work on the GPU, so up to 1 GiB of those is
    /// kept too.
    pub fn trim(&self) -> Result<()> {
        self.engine().trim()
    }

    /// Gives each thread at least this many bytes of stack, for deep recursion.
    ///
    /// A kernel that recurses gets 16 KiB without asking. The GPU sets that much memory aside for every thread that it
    /// can hold, for the whole process. The simulator's stack is fixed.
    pub fn reserve_stack(&self, bytes: usize) -> Result<()> {
        self.engine().backend.reserve_stack(Some(bytes)).map_err(|error| self.engine().explain(error))
    }

    /// What the simulator has counted since the last call, if [`Options::profile`] is on. `None` for a GPU.
    pub fn take_profile(&self) -> Option<Profile> {
        self.engine().backend_as().map(Simulated::take_profile)
    }
}

impl Stream {
    /// The device that it belongs to.
    pub fn device(&self) -> Device {
        Device::of(self.engine.clone())
    }
}

impl<T> Span<T> {
    /// The device that it belongs to.
    pub fn device(&self) -> Device {
        Device::of(self.region(Mode::Read).allocation.engine.clone())
    }
}

impl Queue for Device {
    #[inline]
    fn target(&self) -> Target<'_> {
        self.default_stream().target()
    }
}

impl Clone for Device {
    fn clone(&self) -> Self {
        Self::of(self.engine().clone())
    }
}

/// Devices are equal if one is a clone of the other.
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.engine(), other.engine())
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.properties().fmt(f)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variable_chooses_a_device_or_is_named() {
        assert_eq!(DeviceChoice::parse("").unwrap(), DeviceChoice::Any);
        assert_eq!(DeviceChoice::parse(" SIM\n").unwrap(), DeviceChoice::Simulator);
        assert_eq!(DeviceChoice::parse("cuda:12").unwrap(), DeviceChoice::Cuda(12));
        for bad in ["gpu", "cuda:", "cuda:-1", "cuda:one", "cuda:99999999999999999999"] {
            let message = DeviceChoice::parse(bad).unwrap_err().to_string();
            assert!(message.contains("WARPLOOM_DEVICE") && message.contains(bad), "{message}");
        }
    }
}
