//! The running thread's block: the threads that share memory and barriers with it.

use crate::Dim3;
use crate::marker::{self, Operation, Position};

/// The block's position in the grid: CUDA's `blockIdx`.
#[inline(always)]
pub fn index() -> Dim3 {
    Dim3::read(Position::Block)
}

/// The block's size in threads: CUDA's `blockDim`. The compiler knows it, so it costs nothing.
#[inline(always)]
pub fn size() -> Dim3 {
    Dim3::read(Position::BlockSize)
}

/// Waits for every thread of the block, and makes their earlier writes visible: CUDA's `__syncthreads`.
///
/// Every thread must call it equally often. The simulator reports a thread that returns while others wait.
#[inline(always)]
pub fn sync() {
    // The form that is not `aligned` stays correct when threads arrive at different copies of it.
    const BARRIER: &Operation = &Operation::new("llvm.nvvm.barrier.cta.sync.all", "", Operation::CONVERGENT);
    marker::converge();
    // SAFETY: barrier 0 always exists, and threads that have exited count as having arrived.
    let [] = unsafe { marker::operate(BARRIER, [0]) };
}
