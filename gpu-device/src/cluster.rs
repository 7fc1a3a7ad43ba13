//! The running block's cluster, from `sm_90` on: blocks that run at once and can reach each other's shared memory.
//!
//! `#[kernel(cluster = 2)]` sets its size. Without that key, each block is a cluster of one.

use crate::marker::{self, Operation};
use crate::{Dim3, Slot, block, grid, window};
use gpu_abi::descriptor::Position;
use gpu_model::Arch;

const fn operation(code: &'static str, constraints: &'static str, flags: u32) -> Operation {
    Operation::new(code, constraints, flags).since("a cluster", Arch::Sm90, 80)
}

/// The cluster's size in blocks. The compiler knows it, so it costs nothing.
#[inline(always)]
pub fn size() -> Dim3 {
    Dim3::read(Position::ClusterSize)
}

/// The cluster's position in the grid, counted in clusters.
#[inline(always)]
pub fn index() -> Dim3 {
    in_clusters(block::index())
}

/// The grid's size in clusters.
#[inline(always)]
pub fn count() -> Dim3 {
    in_clusters(grid::size())
}

#[inline(always)]
fn in_clusters(blocks: Dim3) -> Dim3 {
    Dim3 { x: blocks.x / size().x, y: blocks.y / size().y, z: blocks.z / size().z }
}

/// The block's position in its cluster.
#[inline(always)]
pub fn block_index() -> Dim3 {
    let (block, size) = (block::index(), size());
    Dim3 { x: block.x % size.x, y: block.y % size.y, z: block.z % size.z }
}

/// The block's number in its cluster, with `x` counting fastest.
#[inline(always)]
pub fn block_rank() -> usize {
    block_index().linear_in(size())
}

/// Waits for every thread of the cluster that has not returned, and makes their earlier writes visible.
#[inline(always)]
pub fn sync() {
    run_barrier(const { &barrier("barrier.cluster.arrive; barrier.cluster.wait;") });
}

/// As [`sync`], but of earlier writes it makes visible only the initialisation of [`Mbarrier`](crate::Mbarrier)s, and
/// so saves a fence.
#[inline(always)]
pub fn sync_relaxed() {
    run_barrier(const { &barrier("barrier.cluster.arrive.relaxed; barrier.cluster.wait;") });
}

const fn barrier(code: &'static str) -> Operation {
    operation(code, "", Operation::CONVERGENT | Operation::NEEDS_TRAP)
}

#[inline(always)]
fn run_barrier(barrier: &'static Operation) {
    marker::converge();
    // SAFETY: it only waits. The form that is not `aligned` lets a warp's lanes come separately.
    let [] = unsafe { marker::operate(barrier, []) };
}

/// An acquire-release fence among the threads of the cluster.
#[inline(always)]
pub fn fence() {
    const FENCE: &Operation = &operation("fence.acq_rel.cluster;", "", 0);
    // SAFETY: it only orders.
    let [] = unsafe { marker::operate(FENCE, []) };
}

/// The same shared variable in the block of that `rank`: distributed shared memory. Reads, writes and atomics work.
///
/// # Panics
///
/// If `slot` is not in this block's shared memory, or the cluster has no such block.
///
/// # Safety
///
/// That block runs during every use of the result. A [`sync`] before the first use and another after the last ensure
/// it, if that block takes part in both.
#[inline(always)]
#[track_caller]
pub unsafe fn map_shared<T>(slot: &Slot<T>, rank: usize) -> &Slot<T> {
    const MAP: &Operation = &operation("mapa.u64 $0, $1, $2;", "=l,l,r", Operation::PURE | Operation::NEEDS_TRAP);
    window::shared(slot, 1);
    // SAFETY: every block has the same variables at the same places, and the caller guarantees that this one runs.
    unsafe {
        let [there] = marker::operate(MAP, [slot.as_ptr() as u64, checked_rank(rank)]);
        &*(there as *const Slot<T>)
    }
}

#[inline(always)]
#[track_caller]
pub(crate) fn checked_rank(rank: usize) -> u64 {
    assert!(rank < size().count(), "the cluster has no block of rank {rank}");
    rank as u64
}
