//! Warploom's PTX simulator, with race and memory checks.
//!
//! A [`Simulator`] is one device: it owns memory and textures, loads PTX into [`Module`]s and runs their kernels.

mod check;
mod decode;
mod error;
mod exec;
mod fault;
mod float;
mod lanes;
mod launch;
mod memory;
mod module;
mod options;
mod profile;
mod program;
mod ptx;
mod sample;
mod simulator;
mod texture;

pub use error::{Error, Result};
pub use fault::{Fault, FaultKind, Origin, SourceLine};
pub use launch::Launch;
pub use module::{Module, Symbol};
pub use options::Options;
pub use profile::{Counts, LineProfile, Profile};
pub use simulator::Simulator;
pub use texture::{AddressMode, Channel, Filter, TextureLayout};
