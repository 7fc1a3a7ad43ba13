//! Warploom's devices, buffers, streams and launches.
//!
//! This crate is an internal part of `warploom`. Depend on that: only what it exports is stable.
//!
//! The public types are thin. They call the `engine`, which orders work, keeps memory alive and reports panics, in the
//! same way for each `backend`: an NVIDIA GPU or the simulator.
//!
//! Imports point one way: plain data < `backend` < `engine` < `allocation` < public API. So that this shows, modules
//! import from the one that defines an item, and not through the re-exports below.

#[cfg(not(target_pointer_width = "64"))]
compile_error!("Warploom needs a 64-bit host, as kernels share the host's layout of every type");

mod allocation;
mod backend;
mod buffer;
mod bytes;
mod capture;
mod copies;
mod device;
mod engine;
mod error;
mod foreign;
mod graph;
mod grid;
pub mod interop;
mod kernel;
#[doc(hidden)]
pub mod launch;
mod offsets;
mod pinned;
mod properties;
mod queue;
mod rows;
mod span;
mod stream;
mod strided;
mod sync;
mod tensor_layout;
mod texture;
mod texture_format;
mod trial;
mod tuner;

pub use buffer::Buffer;
pub use capture::Capture;
pub use device::Device;
pub use error::{Error, ErrorKind, KernelPanic, Result};
pub use foreign::ForeignSpan;
pub use graph::Graph;
pub use grid::{Extent, Grid};
pub use offsets::{Offsets, Segments};
pub use pinned::Pinned;
pub use properties::{MemoryUsage, Properties};
pub use queue::Queue;
pub use rows::Rows;
pub use span::Span;
pub use stream::{Event, Stream};
pub use strided::Strided;
pub use texture::Texture;
pub use texture_format::{AddressMode, Sampler, Texel};
pub use tuner::{Instances, Tuner};

/// The simulator's options and reports.
pub mod simulator {
    pub use gpu_sim::{Counts, Fault, FaultKind, LineProfile, Options, Origin, Profile, SourceLine};
}
