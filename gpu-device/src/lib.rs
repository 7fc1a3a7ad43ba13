//! What Warploom kernels call: indices, memory, warps and maths.
//!
//! Use it through the `warploom` crate, which exports all of it. Its functions panic when called on the host.
#![no_std]

pub mod block;
#[doc(hidden)]
pub mod declare;
mod dim;
pub mod grid;
#[doc(hidden)]
pub mod marker;
#[doc(hidden)]
pub mod param;
mod slot;
pub mod thread;

pub use dim::Dim3;
pub use slot::Slot;
