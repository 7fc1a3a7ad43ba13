//! The running thread's block: the threads that share memory and barriers with it.

mod collective;
mod named_barrier;

pub use collective::{Scan, exclusive_scan, inclusive_scan, max, min, reduce, scan, sum};
pub use named_barrier::NamedBarrier;

use crate::marker::{self, Operation, Position, execute};
use crate::{Dim3, Stride, thread};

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

/// This thread's share of `0..count`, in a block-stride loop, such as fills a tile of shared memory.
#[inline(always)]
pub fn stride(count: usize) -> Stride {
    Stride::new(thread::linear_index(), size().count(), count)
}

/// Waits for every thread of the block, and makes their earlier writes visible: CUDA's `__syncthreads`.
///
/// Every thread must call it equally often. The simulator reports a thread that returns while others wait, and the
/// build warns of one where indices and arguments decide it.
#[inline(always)]
pub fn sync() {
    // The form that is not `aligned` stays correct when threads arrive at different copies of it.
    const BARRIER: &Operation = &Operation::new("llvm.nvvm.barrier.cta.sync.all", "", Operation::CONVERGENT);
    marker::converge();
    // SAFETY: barrier 0 always exists, and threads that have exited count as having arrived.
    let [] = unsafe { marker::operate(BARRIER, [0]) };
}

/// [`sync`] that also counts the threads whose `vote` is true: CUDA's `__syncthreads_count`.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel(block = 100)]
/// fn poll(out: &[Slot<[u32; 3]>]) {
///     let t = thread::index().x;
///     let count = block::sync_count(t % 10 == 0);
///     out[t].set([count as u32, block::sync_all(t < 99).into(), block::sync_any(t == 99).into()]);
/// }
///
/// let gpu = Device::open()?;
/// let mut out = gpu.zeros(100)?;
/// poll::launch(&gpu, Grid::blocks(1), &mut out)?;
/// assert_eq!(out.to_vec()?, [[10, 0, 1]; 100]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[inline(always)]
pub fn sync_count(vote: bool) -> usize {
    marker::converge();
    // SAFETY: as in `sync`. LLVM 21 has only the aligned form as an intrinsic.
    let [count] = unsafe { execute!("barrier.red.popc.u32 $0, 0, $1;", "=r,b", CONVERGENT; vote) };
    count as usize
}

/// [`sync`] that also tells whether `vote` is true in every thread: CUDA's `__syncthreads_and`.
#[inline(always)]
pub fn sync_all(vote: bool) -> bool {
    !sync_any(!vote)
}

/// [`sync`] that also tells whether `vote` is true in any thread: CUDA's `__syncthreads_or`.
#[inline(always)]
pub fn sync_any(vote: bool) -> bool {
    marker::converge();
    // SAFETY: as in `sync_count`.
    let [any] = unsafe { execute!("barrier.red.or.pred $0, 0, $1;", "=b,b", CONVERGENT; vote) };
    any != 0
}
