//! Warploom's compiler: from rustc's LLVM IR to PTX and cubins.
//!
//! It runs inside the `#[kernel]` macro. [`compile_crate`] has rustc compile the crate again to bitcode, then starts a
//! child process that takes each kernel through `pipeline`. LLVM is loaded only in that child, since it aborts on what
//! it cannot select and its options are global.
//!
//! Depend on `warploom`. What is public here is for `gpu-macros` alone, and may change in any release.

// Elsewhere than on Linux, only the macros' checks of a declaration are left.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports))]

mod assemble;
mod budget;
mod invocation;
mod pass;
mod problem;
mod protocol;
mod targets;

#[cfg(target_os = "linux")]
mod analysis;
#[cfg(target_os = "linux")]
mod child;
#[cfg(target_os = "linux")]
mod config;
#[cfg(target_os = "linux")]
mod conventions;
#[cfg(target_os = "linux")]
mod cpu;
#[cfg(target_os = "linux")]
mod driver;
#[cfg(target_os = "linux")]
mod emit;
#[cfg(target_os = "linux")]
pub mod environment;
#[cfg(target_os = "linux")]
mod instance;
#[cfg(target_os = "linux")]
mod ir;
#[cfg(target_os = "linux")]
mod kernel;
#[cfg(target_os = "linux")]
mod legalise;
#[cfg(target_os = "linux")]
mod link;
#[cfg(target_os = "linux")]
mod marker;
#[cfg(target_os = "linux")]
mod optimise;
#[cfg(target_os = "linux")]
mod parallel;
#[cfg(target_os = "linux")]
mod pipeline;
#[cfg(target_os = "linux")]
mod record;
#[cfg(target_os = "linux")]
mod source;
#[cfg(all(test, target_os = "linux"))]
mod tests;
#[cfg(target_os = "linux")]
mod x86;

#[cfg(not(target_os = "linux"))]
mod foreign_host;

pub use budget::check_block;
pub use pass::{Pass, builds_program, only_lists_inputs};
pub use problem::{Key, Place, Position, Problem};
pub use protocol::{Compiled, Failure, Reply};
pub use targets::parse_arch;

#[cfg(not(target_os = "linux"))]
pub use foreign_host::{check_sources, compile_crate, environment, serve};
#[cfg(target_os = "linux")]
pub use {
    child::serve,
    driver::{check_sources, compile_crate},
};
