//! NVIDIA GPU kernels in ordinary Rust, built by plain `cargo build` and held to resource budgets.
//!
//! ```
//! use warploom::prelude::*;
//!
//! #[constant]
//! static WEIGHTS: [f32; 3] = [0.25, 0.5, 0.25];
//!
//! /// Smooths `input` within each block of 256 values.
//! #[kernel(block = 256, max_registers = 32, max_shared = 2048)]
//! fn smooth(gain: f32, input: &[f32], mut output: Output<f32>) {
//!     #[shared]
//!     let tile: [f32; 256];
//!
//!     let (t, i) = (thread::index().x, thread::global_index().x);
//!     tile[t].set(input.get(i).copied().unwrap_or(0.0));
//!     block::sync();
//!     if let Some(out) = output.get_mut() {
//!         let around = [t.saturating_sub(1), t, (t + 1).min(255)];
//!         *out = gain * around.iter().zip(WEIGHTS.iter()).map(|(&j, w)| tile[j].get() * w).sum::<f32>();
//!     }
//! }
//!
//! fn main() -> warploom::Result<()> {
//!     let gpu = Device::open()?;
//!     let input = gpu.upload(&[1.0f32; 1000])?;
//!     let mut output = gpu.zeros::<f32>(1000)?;
//!     WEIGHTS.write(&gpu, &[0.0, 1.0, 0.0])?;
//!     smooth::launch(&gpu, Grid::cover(1000), 2.0, &input, &mut output)?;
//!     assert_eq!(output.to_vec()?, [2.0; 1000]);
//!     Ok(())
//! }
//! ```

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod constant_memory;
#[cfg(feature = "dlpack")]
pub mod dlpack;
mod gpu_slice;
mod instances;
mod instantiation;
pub mod interop;
mod launcher;
mod macros;
#[cfg(doctest)]
mod manual;
mod passing;
mod print;
mod tensor_map;
mod tuning;

pub use constant_memory::Constant;
#[doc(no_inline)]
pub use core::sync::atomic::Ordering;
pub use gpu_device::{Atomic, AtomicInteger, AtomicValue, Scope, fence, fence_in};
pub use gpu_device::{Dim3, Slot, block, grid, thread};
pub use gpu_device::{Double2, Float2, Float4, Int2, Int4, UInt2, UInt4, Vector, VectorElement};
pub use gpu_device::{
    Matrix, Mbarrier, Tile, cluster, cp_async, e4m3, e5m2, mma, pipeline, tf32, tma, warpgroup, wgmma,
};
pub use gpu_device::{Offset, Output, Output2d, OutputNd, OutputSegments, View2d, ViewNd};
pub use gpu_device::{Sampled, Stride, TextureView, target_sm};
pub use gpu_device::{bf16, bf16x2, cast_slice, clock, f16, f16x2, fast, try_cast_slice, warp};
pub use gpu_device::{cache, float, math, packed};
pub use gpu_model::{Arch, Limiter, Occupancy, Resources, Sm};
pub use gpu_runtime::{
    AddressMode, Buffer, Capture, Device, Error, ErrorKind, Event, Extent, Graph, Grid, Instances, KernelPanic,
    MemoryUsage, Offsets, Pinned, Properties, Queue, Result, Rows, Sampler, Segments, Span, Stream, Strided, Texel,
    Texture, Tuner, simulator,
};
pub use gpu_slice::{GpuSlice, GpuSlots};
pub use macros::*;
pub use macros::{Pod, Zeroable};
pub use plain::*;
pub use tensor_map::{TensorMap, TensorMapMut};

/// The lanes of a whole warp, on every architecture: CUDA's `warpSize`.
pub const WARP_SIZE: usize = gpu_model::WARP_SIZE as usize;

/// Any crate in the build may turn on bytemuck's own derives. Imported through a glob, they are shadowed by ours.
mod plain {
    pub use bytemuck::{Pod, Zeroable};
}

/// What a typical program needs.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        Buffer, Device, Float2, Float4, Grid, Output, Output2d, OutputNd, OutputSegments, Param, Pod, Slot, Span,
        Stream, Vector, View2d, ViewNd, Zeroable, block, cast_slice, constant, device, fast, fence, grid, kernel,
        thread, warp,
    };
}
