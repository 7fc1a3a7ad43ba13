//! The simulator, driven with PTX written out in full. Tests with Rust kernels are in the root crate.

mod control;
mod harness;
