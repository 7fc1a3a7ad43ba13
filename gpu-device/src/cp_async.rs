//! Copies from global to shared memory that pass through no register, from `sm_80` on: `cp.async`.
//!
//! A thread starts [`copy`]s, closes a group of them with [`commit`], and later [`wait`]s for its older groups. Other
//! threads may read the data after that and a barrier. Until then the slots hold arbitrary bits, and the simulator
//! reports any use of them.
//!
//! ```
//! use warploom::{cp_async, prelude::*};
//!
//! #[kernel(block = 2, arch = "sm_80")]
//! fn swap_halves(input: &[u32], output: &[Slot<[u32; 4]>]) {
//!     #[shared]
//!     let halves: [[u32; 4]; 2];
//!
//!     let t = thread::index().x;
//!     cp_async::copy(&halves[t], &input[4 * t..]);
//!     cp_async::commit();
//!     cp_async::wait::<0>();
//!     block::sync();
//!     output[t].set(halves[1 - t].get());
//! }
//!
//! let gpu = Device::simulator()?;
//! let mut output = gpu.zeros(2)?;
//! swap_halves::launch(&gpu, Grid::blocks(1), &gpu.upload(&[1, 2, 3, 4, 5, 6])?, &mut output)?;
//! assert_eq!(output.to_vec()?, [[5, 6, 0, 0], [1, 2, 3, 4]]);
//! # Ok::<(), warploom::Error>(())
//! ```

use crate::template::{Template, instruction};
use crate::{Slot, marker, window};
use bytemuck::Pod;

/// Starts to fill `to`, of 4, 8 or 16 bytes, with the first elements of `from`, and with zeros where it has too few.
///
/// Copies of 16 bytes bypass L1.
///
/// # Panics
///
/// Unless `to` is in shared memory, `from` is empty or in global memory, and both are aligned to the size of `to`.
#[inline(always)]
#[track_caller]
pub fn copy<T: Pod, const N: usize>(to: &Slot<[T; N]>, from: &[T]) {
    const { assert!(matches!(size_of::<[T; N]>(), 4 | 8 | 16), "`cp.async` copies 4, 8 or 16 bytes") };
    let copy = instruction!(
        Template::new(if size_of::<[T; N]>() == 16 { "cp.async.cg" } else { "cp.async.ca" })
            .text(".shared.global [")
            .operand("r")
            .text("], [")
            .operand("l")
            .text("], ")
            .number(size_of::<[T; N]>())
            .text(", ")
            .operand("r")
            .text(";"),
        0,
        "`cp.async`",
        Sm80,
        70
    );
    let (size, bytes) = (size_of::<[T; N]>(), from.len().min(N) * size_of::<T>());
    let source = if from.is_empty() { 0 } else { window::global(from.as_ptr()) };
    assert!(source.is_multiple_of(size as u64), "the source of this copy must be aligned to {size} bytes");
    // SAFETY: it reads only bytes of `from` and writes only slots, and both memories outlast the thread.
    let [] = unsafe { marker::operate(copy, [window::shared(to, size), source, bytes as u64]) };
}

/// Makes one group of the copies that this thread has started since its last call. The group may be empty.
#[inline(always)]
pub fn commit() {
    let commit = instruction!(Template::new("cp.async.commit_group;"), 0, "`cp.async`", Sm80, 70);
    // SAFETY: it only counts.
    let [] = unsafe { marker::operate(commit, []) };
}

/// Waits for all of this thread's groups but the newest `PENDING`.
#[inline(always)]
pub fn wait<const PENDING: usize>() {
    let wait = instruction!(Template::new("cp.async.wait_group ").number(PENDING).text(";"), 0, "`cp.async`", Sm80, 70);
    // SAFETY: it only waits, and for no other thread.
    let [] = unsafe { marker::operate(wait, []) };
}
