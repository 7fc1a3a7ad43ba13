//! The running launch: all its blocks.

use crate::marker::{self, Operation, Position, execute};
use crate::{Dim3, Slot, Stride, block, fence, thread};
use core::{mem::offset_of, sync::atomic::Ordering};
use gpu_abi::mailbox::Mailbox;
use gpu_model::Arch;

/// The grid's size in blocks: CUDA's `gridDim`.
#[inline(always)]
pub fn size() -> Dim3 {
    Dim3::read(Position::GridSize)
}

/// The grid's size in threads: `gridDim * blockDim` along each axis.
#[inline(always)]
pub fn threads() -> Dim3 {
    in_threads(size())
}

/// [`threads`], for a caller that folds its axes into one.
#[inline(always)]
pub(crate) fn folded_threads() -> Dim3 {
    in_threads(Dim3::read(Position::FoldedGridSize))
}

#[inline(always)]
fn in_threads(blocks: Dim3) -> Dim3 {
    let block = block::size();
    Dim3 { x: blocks.x * block.x, y: blocks.y * block.y, z: blocks.z * block.z }
}

/// This thread's share of `0..count`, in a grid-stride loop. Whatever the launch's shape, each index goes to exactly
/// one thread, and neighbouring indices to neighbouring threads.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel(block = 32)]
/// fn squares(out: &[Slot<usize>]) {
///     for i in grid::stride(out.len()) {
///         out[i].set(i * i);
///     }
/// }
///
/// let gpu = Device::open()?;
/// let mut out = gpu.zeros(1000)?;
/// squares::launch(&gpu, Grid::blocks(3), &mut out)?;
/// assert!(out.to_vec()?.into_iter().eq((0..1000).map(|i| i * i)));
/// # Ok::<(), warploom::Error>(())
/// ```
#[inline(always)]
pub fn stride(count: usize) -> Stride {
    Stride::new(thread::global_linear_index(), folded_threads().count(), count)
}

/// Waits for every thread of the grid, and makes their earlier writes visible: CUDA's `grid_group::sync`.
///
/// Every thread must call it equally often. A kernel that calls it is launched cooperatively, and the launch is an
/// `Err` if the device cannot run all its blocks at once. The kernel's `resident_blocks` says how many it can.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel(block = 32)]
/// fn reverse(values: &[Slot<u32>]) {
///     let i = thread::global_index().x;
///     let opposite = values[values.len() - 1 - i].get();
///     grid::sync();
///     values[i].set(opposite);
/// }
///
/// let gpu = Device::open()?;
/// let mut values = gpu.upload(&Vec::from_iter(0..128))?;
/// reverse::launch(&gpu, Grid::cover(128), &mut values)?;
/// assert!(values.to_vec()?.into_iter().eq((0..128).rev()));
/// # Ok::<(), warploom::Error>(())
/// ```
#[inline(always)]
pub fn sync() {
    /// Each round's arrivals add up to this, so the last one flips the bit, and the counter never needs a reset.
    const ROUND: u32 = 1 << 31;

    // SAFETY: it is empty, and only asks for a cooperative launch.
    let [] = unsafe { execute!("", "", COOPERATIVE | NO_MEMORY;) };
    block::sync();
    if thread::linear_index() == 0 {
        // SAFETY: the mailbox outlives the launch, and only this function touches its counter.
        let arrivals = unsafe { &*marker::mailbox().add(offset_of!(Mailbox, arrivals)).cast::<Slot<u32>>() }.atomic();
        let is_first = block::index() == [0; 3];
        let share = if is_first { ROUND - (size().count() as u32 - 1) } else { 1 };
        fence(Ordering::Release);
        let round = arrivals.fetch_add(share) & ROUND;
        while arrivals.load() & ROUND == round {}
        fence(Ordering::Acquire);
    }
    block::sync();
}

/// Waits until the kernel before this one on its stream has ended: CUDA's `cudaGridDependencySynchronize`.
///
/// From `sm_90` on, a kernel that calls it gets a dependent launch: it may start while that one runs, and set up its
/// shared memory meanwhile. That changes only speed. A thread that reaches global memory or its end without this call
/// waits there. Before `sm_90` it does nothing, since the launch has waited.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel]
/// fn increment(mut values: Output<u32>) {
///     grid::launch_dependents();
///     grid::wait_for_dependency();
///     values.iter_mut().for_each(|(_, value)| *value += 1);
/// }
///
/// let gpu = Device::open()?;
/// let mut values = gpu.zeros(1000)?;
/// (0..5).try_for_each(|_| increment::launch(&gpu, Grid::cover(1000), &mut values))?;
/// assert_eq!(values.to_vec()?, [5; 1000]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[inline(always)]
pub fn wait_for_dependency() {
    control(const { &dependency("griddepcontrol.wait;", Operation::DEPENDENT) });
}

/// Lets the next kernel on the stream start, once every block has called this or ended, if that kernel calls
/// [`wait_for_dependency`]: CUDA's `cudaTriggerProgrammaticLaunchCompletion`. Before `sm_90` it does nothing.
#[inline(always)]
pub fn launch_dependents() {
    control(const { &dependency("griddepcontrol.launch_dependents;", 0) });
}

const fn dependency(code: &'static str, flags: u32) -> Operation {
    Operation::new(code, "", flags).since("a dependent launch", Arch::Sm90, 78)
}

#[inline(always)]
fn control(operation: &'static Operation) {
    if marker::arch() >= 90 {
        // SAFETY: the compiler makes every thread wait before it can see what the kernel before is doing.
        let [] = unsafe { marker::operate(operation, []) };
    }
}
