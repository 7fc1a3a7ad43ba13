//! Warploom's model of NVIDIA multiprocessors: limits, occupancy and kernel resources.
//!
//! This crate is an internal part of `warploom`. Depend on that: only what it exports is stable.
#![no_std]

mod arch;
mod occupancy;
mod resources;
mod sm;

pub use arch::Arch;
pub use occupancy::{Limiter, Occupancy};
pub use resources::Resources;
pub use sm::{Sm, WARP_SIZE};

/// The sources of the types that a manifest stores, for `gpu_abi::FINGERPRINT`.
#[doc(hidden)]
pub const SERIALISED_SOURCES: [&[u8]; 2] = [include_bytes!("arch.rs"), include_bytes!("resources.rs")];
