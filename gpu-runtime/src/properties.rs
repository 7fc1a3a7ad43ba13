//! Facts about a device.

use std::fmt;

use gpu_model::Arch;

/// What a device is and what it has. The simulator describes itself as a small Hopper GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// The product's name.
    pub name: String,
    /// The `n` of [`Device::cuda`](crate::Device::cuda). `None` for the simulator.
    pub ordinal: Option<usize>,
    /// The major and minor compute capability.
    pub compute_capability: (u32, u32),
    /// Streaming multiprocessors.
    pub multiprocessors: usize,
    /// The maximum resident threads per multiprocessor.
    pub threads_per_multiprocessor: usize,
    /// The maximum shared memory per block, in bytes.
    pub shared_per_block: usize,
    /// Bytes of global memory.
    pub memory: usize,
    /// Bytes of L2 cache.
    pub l2_cache: usize,
    /// The multiprocessors' peak clock in kHz. Zero for the simulator.
    pub clock_khz: u32,
}

impl Properties {
    /// The architecture, if the model knows this compute capability.
    pub fn arch(&self) -> Option<Arch> {
        Arch::from_compute_capability(self.compute_capability)
    }
}

impl fmt::Display for Properties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, compute_capability: (major, minor), multiprocessors, .. } = self;
        let memory = self.memory as f64 / f64::from(1 << 30);
        write!(f, "{name} (sm_{major}{minor}, {multiprocessors} SMs, {memory:.1} GiB)")
    }
}

/// How much of a device's memory is taken, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUsage {
    /// Held by this [`Device`](crate::Device)'s buffers and textures.
    pub allocated: usize,
    /// Held by no one: not by this process, its pool, or another process.
    pub free: usize,
}
