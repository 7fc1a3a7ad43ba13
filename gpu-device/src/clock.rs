//! Time inside a kernel.
//!
//! ```
//! use warploom::{clock, prelude::*};
//!
//! #[kernel(block = 1)]
//! fn nap(cycles: &[Slot<u64>]) {
//!     let start = clock::cycles();
//!     clock::sleep(1000);
//!     cycles[0].set(clock::cycles() - start);
//! }
//!
//! let gpu = Device::open()?;
//! let mut cycles = gpu.zeros(1)?;
//! nap::launch(&gpu, Grid::blocks(1), &mut cycles)?;
//! assert!(cycles.to_vec()?[0] > 0);
//! # Ok::<(), warploom::Error>(())
//! ```

use crate::marker::{self, Operation, execute};
use gpu_model::Arch;

/// The cycles that this SM has counted: CUDA's `clock64`. Counts from different SMs cannot be compared.
///
/// The compiler moves no memory access across it.
#[inline(always)]
pub fn cycles() -> u64 {
    // SAFETY: it only reads a register.
    let [cycles] = unsafe { execute!("mov.u64 $0, %clock64;", "=l";) };
    cycles
}

/// The GPU's own time, which all SMs share: PTX's `%globaltimer`. It advances in steps of up to a microsecond.
#[inline(always)]
pub fn nanoseconds() -> u64 {
    // SAFETY: it only reads a register.
    let [time] = unsafe { execute!("mov.u64 $0, %globaltimer;", "=l";) };
    time
}

/// Lets other threads run for up to twice `nanoseconds`, and at most a millisecond: CUDA's `__nanosleep`.
#[inline(always)]
pub fn sleep(nanoseconds: u32) {
    const SLEEP: &Operation =
        &Operation::new("nanosleep.u32 $0;", "r", Operation::NO_MEMORY).since("`clock::sleep`", Arch::Sm70, 63);
    // SAFETY: it only waits.
    let [] = unsafe { marker::operate(SLEEP, [nanoseconds.into()]) };
}
