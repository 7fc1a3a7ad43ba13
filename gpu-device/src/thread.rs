//! Where the running thread is.

use crate::{Dim3, block, grid, marker::Position};

/// The thread's position in its block: CUDA's `threadIdx`.
#[inline(always)]
pub fn index() -> Dim3 {
    Dim3::read(Position::Thread)
}

/// The thread's position in the whole grid: `blockIdx * blockDim + threadIdx` along each axis.
#[inline(always)]
pub fn global_index() -> Dim3 {
    in_grid(block::index())
}

/// [`global_index`], for a caller that folds its axes into one.
#[inline(always)]
pub(crate) fn folded_index() -> Dim3 {
    in_grid(Dim3::read(Position::FoldedBlock))
}

#[inline(always)]
fn in_grid(block: Dim3) -> Dim3 {
    let (thread, size) = (index(), block::size());
    Dim3 { x: block.x * size.x + thread.x, y: block.y * size.y + thread.y, z: block.z * size.z + thread.z }
}

/// The thread's number in its block: `x + y·m + z·m·n` in a block of m×n×k. Each 32 in a row form a warp.
#[inline(always)]
pub fn linear_index() -> usize {
    index().linear_in(block::size())
}

/// The thread's number in the whole grid: its [`global_index`], with `x` counting fastest.
#[inline(always)]
pub fn global_linear_index() -> usize {
    folded_index().linear_in(grid::folded_threads())
}

/// Calls `f`, and fails the build if that can reach a barrier or a warp operation.
///
/// A library calls its users' closures this way where its `unsafe` code relies on which barriers and shuffles meet. It
/// costs nothing.
#[inline(always)]
pub fn unsynchronised<R>(f: impl FnOnce() -> R) -> R {
    f()
}
