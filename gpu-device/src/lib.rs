//! What Warploom kernels call: indices, memory, warps and maths.
//!
//! This crate is an internal part of `warploom`. Depend on that: only what it exports is stable.
//!
//! What needs a GPU's threads or memory panics when it is called on the host.
#![no_std]

// Only for the methods of floats that `core` lacks.
extern crate std;

mod atomic;
pub mod block;
pub mod cache;
pub mod clock;
pub mod cluster;
pub mod cp_async;
#[doc(hidden)]
pub mod declare;
mod dim;
pub mod fast;
pub mod float;
mod float8;
pub mod grid;
mod half;
#[doc(hidden)]
pub mod marker;
pub mod math;
mod mbarrier;
pub mod mma;
mod output;
pub mod packed;
#[doc(hidden)]
pub mod param;
pub mod pipeline;
#[doc(hidden)]
pub mod print;
#[doc(hidden)]
pub mod ptx;
mod slot;
mod stride;
mod strided;
mod template;
mod texture;
pub mod thread;
mod tile;
pub mod tma;
mod vector;
mod versioned;
mod view;
pub mod warp;
pub mod warpgroup;
pub mod wgmma;
mod window;

pub use atomic::{Atomic, AtomicInteger, AtomicValue, Scope, fence, fence_in};
pub use dim::Dim3;
pub use float8::{e4m3, e5m2};
pub use half::{bf16, bf16x2, f16, f16x2};
pub use mbarrier::Mbarrier;
pub use mma::element::tf32;
pub use output::{Offset, Output, Output2d, OutputNd, OutputSegments};
pub use slot::Slot;
pub use stride::Stride;
pub use strided::ViewNd;
pub use texture::{Sampled, TextureView};
pub use tile::{Matrix, Tile, panel_and_swizzle};
pub use vector::{
    Double2, Float2, Float4, Int2, Int4, UInt2, UInt4, Vector, VectorElement, cast_slice, try_cast_slice,
};
pub use view::View2d;

/// The architecture that the running code was built for, as in 80 for `sm_80`, or `None` on the host: CUDA's
/// `__CUDA_ARCH__`.
///
/// A branch on it is resolved at build time, and the arm that is not taken may use what the architecture lacks.
#[inline(always)]
pub fn target_sm() -> Option<u32> {
    match marker::arch() {
        0 => None,
        arch => Some(arch),
    }
}
