//! Bulk copies of contiguous memory, which need no tensor map.

use super::Reduction;
use crate::marker::{self, Operation};
use crate::template::{Template, instruction};
use crate::tile::CHUNK;
use crate::{Mbarrier, Slot, window};
use bytemuck::Pod;

const FEATURE: &str = "a bulk copy";

/// Starts to copy `from`, in global memory, to `to`, in shared memory: `cp.async.bulk`. Its bytes count towards
/// `barrier`'s phase, which must expect them by [`arrive_expect_tx`](Slot::arrive_expect_tx).
///
/// # Panics
///
/// Unless both are equally long, are in those memories, and start and end at multiples of 16 bytes.
///
/// # Safety
///
/// `barrier` is initialised, and a thread of the block waits for that phase before the block ends.
#[inline(always)]
#[track_caller]
pub unsafe fn load_slice<T: Pod>(to: &[Slot<T>], from: &[T], barrier: &Slot<Mbarrier>) {
    let load = instruction!(
        Template::new("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [$1], $2, [$3];")
            .implicit_operands("r", 1)
            .implicit_operands("l", 1)
            .implicit_operands("r", 2),
        Operation::NEEDS_TRAP,
        FEATURE,
        Sm90,
        80
    );
    if let Some([shared, global, bytes]) = operands(to, from.as_ptr(), from.len()) {
        // SAFETY: it reads only `from` and writes only slots. The rest is the caller's guarantee.
        let [] = unsafe { marker::operate(load, [shared, global, bytes, barrier.address()]) };
    }
}

/// Starts to copy `from`, in shared memory, to `to`, in global memory. The threads that wrote it call
/// [`fence`](super::fence), and then synchronise with this one at a barrier.
///
/// # Panics
///
/// As [`load_slice`] does.
///
/// # Safety
///
/// This thread calls [`commit`](super::commit), and waits with [`wait_read`](super::wait_read) or
/// [`wait`](super::wait), before the block ends.
#[inline(always)]
#[track_caller]
pub unsafe fn store_slice<T: Pod>(to: &[Slot<T>], from: &[Slot<T>]) {
    let store = instruction!(to_global("cp", "", ""), Operation::NEEDS_TRAP, FEATURE, Sm90, 80);
    // SAFETY: the caller's guarantee.
    unsafe { write(store, to, from) }
}

/// As [`store_slice`], but combines each element atomically with the one that is there: `cp.reduce.async.bulk`.
///
/// # Safety
///
/// As for `store_slice`.
#[inline(always)]
#[track_caller]
pub unsafe fn reduce_slice<T: Pod, R: Reduction<T>>(_: R, to: &[Slot<T>], from: &[Slot<T>]) {
    let reduce = instruction!(to_global("cp.reduce", R::NAME, R::TYPE), Operation::NEEDS_TRAP, FEATURE, Sm90, 80);
    // SAFETY: the caller's guarantee.
    unsafe { write(reduce, to, from) }
}

const fn to_global(name: &str, operation: &str, ty: &str) -> Template {
    let name = Template::new(name).text(".async.bulk.global.shared::cta.bulk_group").text(operation).text(ty);
    name.text(" [$1], [$0], $2;").implicit_operands("r", 1).implicit_operands("l", 1).implicit_operands("r", 1)
}

/// # Safety
///
/// As for [`store_slice`], and `instruction` is from [`to_global`].
#[inline(always)]
#[track_caller]
unsafe fn write<T: Pod>(instruction: &'static Operation, to: &[Slot<T>], from: &[Slot<T>]) {
    if let Some(operands) = operands(from, to.as_ptr().cast(), to.len()) {
        // SAFETY: it reads and writes only slots. The rest is the caller's guarantee.
        let [] = unsafe { marker::operate(instruction, operands) };
    }
}

/// The shared address, the global address and the bytes. `None` if there are no bytes.
#[inline(always)]
#[track_caller]
fn operands<T>(shared: &[Slot<T>], global: *const T, len: usize) -> Option<[u64; 3]> {
    let (in_shared, bytes) = (shared.len(), size_of_val(shared));
    assert!(in_shared == len, "a bulk copy has {in_shared} elements in shared memory, and {len} in global memory");
    assert!(bytes.is_multiple_of(CHUNK), "a bulk copy moves a multiple of 16 bytes, not {bytes}");
    let first = shared.first().filter(|_| bytes > 0)?;
    let global = window::global(global);
    assert!(global.is_multiple_of(CHUNK as u64), "a bulk copy needs global memory that is aligned to 16 bytes");
    Some([window::shared(first, CHUNK), global, bytes as u64])
}
