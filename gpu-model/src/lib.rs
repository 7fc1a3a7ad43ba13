//! Warploom's model of NVIDIA multiprocessors: limits, occupancy and kernel resources.
#![no_std]

extern crate alloc;

mod arch;
mod budget;
#[doc(hidden)]
pub mod mailbox;
#[doc(hidden)]
pub mod manifest;
mod resources;

pub use arch::Arch;
pub use budget::Budget;
pub use resources::Resources;
