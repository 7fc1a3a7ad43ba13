//! Tells the macros what the process that loaded them is doing.

use crate::invocation::{DEVICE_VARIABLE, INVOCATION};
use std::sync::LazyLock;

/// What the process that expands a macro is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Building the user's program.
    Host,
    /// Compiling the same crate again, for its IR.
    Device,
    /// Checking, documenting or editing. Dependencies then have no MIR, so kernels get a placeholder.
    Check,
}

impl Pass {
    /// This process's pass.
    pub fn current() -> Pass {
        static CURRENT: LazyLock<Pass> = LazyLock::new(|| match std::env::var_os(DEVICE_VARIABLE) {
            Some(_) => Pass::Device,
            None if INVOCATION.makes_code() => Pass::Host,
            None => Pass::Check,
        });
        #[cfg(target_os = "linux")]
        crate::driver::note_start();
        *CURRENT
    }
}

/// Whether rustc was asked only what the crate depends on. A wrapper such as sccache makes its key from the answer.
pub fn only_lists_inputs() -> bool {
    INVOCATION.only_lists_inputs()
}

/// Whether rustc is building a program, which no other crate can depend on.
pub fn builds_program() -> bool {
    INVOCATION.values("--crate-type").eq(["bin"])
}
