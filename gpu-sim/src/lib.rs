//! Warploom's PTX simulator, with race and memory checks.
//!
//! This crate is an internal part of `warploom`. Depend on that: only what it exports is stable, which here is the
//! options and the reports.
//!
//! A `Simulator` is one device: it owns memory and textures, loads PTX into `Module`s and runs their kernels.
//!
//! ```
//! use gpu_sim::{Error, FaultKind, Launch, Options, Simulator};
//!
//! let simulator = Simulator::new(Options::default());
//! let module = simulator.load(
//!     ".entry seven(.param .u64 out) { .reg .b64 %to; ld.param.u64 %to, [out]; st.global.u8 [%to], 7; ret; }",
//! )?;
//! let out = simulator.allocate(1)?;
//! let run = |threads| simulator.launch(&module, &Launch::new("seven", [1; 3], [threads, 1, 1], &[&out.to_le_bytes()]));
//!
//! run(1)?;
//! let mut byte = [0];
//! simulator.read(out, &mut byte)?;
//! assert_eq!(byte, [7]);
//! assert!(matches!(run(2), Err(Error::Fault(fault)) if fault.kind == FaultKind::DataRace));
//! # Ok::<(), Error>(())
//! ```
//!
//! Inside, `ptx` parses the text, `decode` turns it into a `program` of whole-warp operations, `exec` runs that, and
//! `check` looks for races in the accesses that `exec` passes to it.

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
mod tensor_map;
mod texture;

pub use fault::{Fault, FaultKind, Origin, SourceLine};
pub use options::Options;
pub use profile::{Counts, LineProfile, Profile};
// The rest is for the runtime.
#[doc(hidden)]
pub use {
    error::{Error, Result},
    launch::{Launch, Place, Variable},
    module::{Module, Symbol},
    options::options_from_env,
    simulator::Simulator,
    tensor_map::{TensorElement, TensorMap},
    texture::{AddressMode, Channel, Filter, TextureLayout},
};
