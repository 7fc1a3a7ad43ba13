//! What Warploom kernels call: indices, memory, warps and maths.
//!
//! Use it through the `warploom` crate, which exports all of it. Its functions panic when called on the host.
#![no_std]

mod atomic;
pub mod block;
pub mod clock;
#[doc(hidden)]
pub mod declare;
mod dim;
pub mod fast;
pub mod grid;
mod half;
#[doc(hidden)]
pub mod marker;
#[doc(hidden)]
pub mod param;
mod slot;
pub mod thread;
mod vector;
pub mod warp;

pub use atomic::{Atomic, AtomicInteger, AtomicValue, Scope, fence, fence_in};
pub use dim::Dim3;
pub use half::{bf16, bf16x2, f16, f16x2};
pub use slot::Slot;
pub use vector::{
    Double2, Float2, Float4, Int2, Int4, UInt2, UInt4, Vector, VectorElement, cast_slice, try_cast_slice,
};
