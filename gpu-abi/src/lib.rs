//! What Warploom's compiler, device library, runtime and tool hand to each other.
//!
//! This crate is an internal part of `warploom`. Depend on that: anything here may change in any release, and
//! [`FINGERPRINT`] changes with it.
#![no_std]

extern crate alloc;

mod budget;
pub mod descriptor;
mod fingerprint;
pub mod layout;
pub mod listing;
pub mod mailbox;
pub mod manifest;
mod offset;
mod piece;
pub mod proof;

pub use budget::Budget;
pub use fingerprint::FINGERPRINT;
pub use offset::Offset;
