//! The simulator, driven with PTX written out in full. Tests with Rust kernels are in the root crate.

mod blackwell;
mod control;
mod device;
mod harness;
mod memory;
mod oracle;
mod parser;
mod profile;
mod races;
mod trust;
