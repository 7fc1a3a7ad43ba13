//! The running thread's warpgroup: 128 threads in a row, which issue [`wgmma`](crate::wgmma) together.
//!
//! The block must be made of whole warpgroups.

use crate::marker::{self, Operation};
use crate::template::{Template, instruction};
use crate::{block, thread};

/// The threads in a warpgroup.
pub const SIZE: usize = 128;

/// The warpgroup's number in its block. The whole warp calls it, so that ptxas knows that its lanes agree.
#[inline(always)]
#[track_caller]
pub fn index() -> usize {
    warp_in_block() / 4
}

/// The warp's number in its warpgroup, from 0 to 3. The whole warp calls it.
#[inline(always)]
#[track_caller]
pub fn warp() -> usize {
    warp_in_block() % 4
}

#[inline(always)]
#[track_caller]
fn warp_in_block() -> usize {
    const FIRST_LANES: &Operation = &Operation::new("llvm.nvvm.shfl.sync.idx.i32", "", Operation::CONVERGENT);
    let warps = count() * 4;
    marker::converge();
    // SAFETY: it moves only a number.
    let [warp] = unsafe { marker::operate(FIRST_LANES, [u32::MAX.into(), thread::linear_index() as u64 / 32, 0, 31]) };
    // The bound, which the shuffle hides from LLVM, removes callers' checks.
    (warp as u32).min(warps as u32 - 1) as usize
}

#[inline(always)]
#[track_caller]
fn count() -> usize {
    let threads = block::size().count();
    assert!(threads.is_multiple_of(SIZE), "a block of {threads} threads is not made of warpgroups of 128");
    threads / SIZE
}

/// Is true in one lane of each warp, the same one every time: `elect.sync`, from `sm_90` on. The whole warp calls it.
///
/// ptxas then knows that a single lane takes the branch, and issues its copies with fewer instructions.
#[inline(always)]
pub fn elect() -> bool {
    let elect = instruction!(
        Template::new("elect.sync _|").operand("=b").text(", 0xffffffff;"),
        Operation::CONVERGENT | Operation::NO_MEMORY,
        "`elect`",
        Sm90,
        80
    );
    marker::converge();
    // SAFETY: it touches no memory.
    let [elected] = unsafe { marker::operate(elect, []) };
    elected != 0
}

/// Waits for every thread of the warpgroup, and makes their earlier writes visible.
///
/// It uses the hardware's barrier 15 for the first warpgroup, 14 for the second, and so on.
#[inline(always)]
#[track_caller]
pub fn sync() {
    // Threads that have exited are not counted as arriving at a barrier for part of a block.
    const FLAGS: u32 = Operation::CONVERGENT | Operation::NEEDS_TRAP;
    const SYNC: &Operation = &Operation::new("barrier.sync $0, 128;", "r", FLAGS);
    let barrier = 15 - thread::linear_index() / SIZE % count();
    marker::converge();
    // SAFETY: a block has 16 barriers and at most 8 warpgroups.
    let [] = unsafe { marker::operate(SYNC, [barrier as u64]) };
}

/// Gives up all but `REGISTERS` registers per thread, for other warpgroups to take: `setmaxnreg.dec`, on `sm_90a`.
///
/// # Safety
///
/// The whole warpgroup calls it, and has at least that many. It synchronises before it changes the number again.
#[inline(always)]
pub unsafe fn decrease_registers<const REGISTERS: usize>() {
    const { check_registers(REGISTERS) };
    // SAFETY: the caller's guarantee.
    unsafe { set_registers_unless_zero::<false, REGISTERS>() }
}

/// Waits until the block has enough spare registers, and takes them to have `REGISTERS` per thread: `setmaxnreg.inc`,
/// on `sm_90a`.
///
/// A block starts with the registers that its budget allows, or else with as many as fit in the SM. Call this at the
/// top of the branch that the warpgroup stays in.
///
/// # Safety
///
/// The whole warpgroup calls it, and has at most that many. It synchronises before it changes the number again.
#[inline(always)]
pub unsafe fn increase_registers<const REGISTERS: usize>() {
    const { check_registers(REGISTERS) };
    // SAFETY: the caller's guarantee.
    unsafe { set_registers_unless_zero::<true, REGISTERS>() }
}

pub(crate) const fn check_registers(registers: usize) {
    let allowed = matches!(registers, 24..=256) && registers.is_multiple_of(8);
    assert!(allowed, "a warpgroup's threads have a multiple of 8 registers, from 24 to 256");
}

/// # Safety
///
/// As for [`increase_registers`] if `MORE`, and else as for [`decrease_registers`].
#[inline(always)]
pub(crate) unsafe fn set_registers_unless_zero<const MORE: bool, const REGISTERS: usize>() {
    if const { REGISTERS == 0 } {
        return;
    }
    let set = instruction!(
        Template::new(if MORE { "setmaxnreg.inc" } else { "setmaxnreg.dec" })
            .text(".sync.aligned.u32 ")
            .number(REGISTERS)
            .text(";"),
        Operation::CONVERGENT | Operation::NEEDS_TRAP,
        "`setmaxnreg`",
        Sm90a,
        80
    );
    marker::converge();
    // SAFETY: the caller's guarantee.
    let [] = unsafe { marker::operate(set, []) };
}
