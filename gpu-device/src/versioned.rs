//! The markers that take a descriptor.
//!
//! They are not in `marker`, because the compiler of Warploom 0.1.0 would read the descriptor of any call there as one
//! of its own. Later compilers first check the descriptor's fingerprint.
#![allow(unused_variables, improper_ctypes_definitions, clippy::missing_safety_doc)]

use gpu_abi::descriptor::{Kernel, Operation, Variable};

/// Asks for `kernel` to be compiled. It does nothing on the host, and cannot unwind, so it is always a plain call.
#[inline(never)]
pub extern "C" fn instance(kernel: &'static Kernel) {
    core::hint::black_box(kernel);
}

crate::marker::markers! {
    /// The block's copy of a shared variable.
    fn shared(variable: &'static Variable) -> *mut u8;
    /// The device's copy of a constant.
    fn constant(variable: &'static Variable) -> *const u8;
    /// Executes the constant `operation`. Prefer [`operate`](crate::marker::operate).
    fn operation(operation: &'static Operation, inputs: *const u64, outputs: *mut u64);
}
