//! Moves runs of elements between global memory and registers, in the widest accesses that their address allows.

use crate::element::{Bits, Element};
use std::mem::MaybeUninit;
use warploom::{Slot, UInt4, block, cache};

#[repr(C, align(16))]
struct Aligned<T>(MaybeUninit<T>);

/// The bytes in each access to a run, if runs are aligned.
const fn width<T, const RUN: usize>() -> usize {
    1 << (size_of::<[T; RUN]>() | 16).trailing_zeros()
}

#[inline(always)]
fn can_widen<T, const RUN: usize>(base: *const T) -> bool {
    let width = const { width::<T, RUN>() };
    width > align_of::<T>() && base.addr().is_multiple_of(width)
}

/// Calls `$function` with the word type of a run's accesses, and their number.
macro_rules! by_words {
    ($function:ident($from:expr, $to:expr)) => {
        match const { width::<T, RUN>() } {
            16 => $function::<UInt4>($from.cast(), $to.cast(), size_of::<[T; RUN]>() / 16),
            8 => $function::<u64>($from.cast(), $to.cast(), size_of::<[T; RUN]>() / 8),
            4 => $function::<u32>($from.cast(), $to.cast(), size_of::<[T; RUN]>() / 4),
            _ => $function::<u16>($from.cast(), $to.cast(), size_of::<[T; RUN]>() / 2),
        }
    };
}

/// # Safety
///
/// Each start is a multiple of `RUN`, and `base` has that many valid elements there, which no other thread writes.
#[inline(always)]
pub(crate) unsafe fn load_runs<T: Element, const RUN: usize, const ROWS: usize>(
    base: *const T,
    starts: [usize; ROWS],
) -> [[T; RUN]; ROWS] {
    let mut runs = Aligned::<[[T; RUN]; ROWS]>(MaybeUninit::uninit());
    let to = runs.0.as_mut_ptr().cast::<[T; RUN]>();
    // SAFETY: the caller's guarantee. Each run is as aligned as `base`, and both arms copy every run whole.
    unsafe {
        if can_widen::<T, RUN>(base) {
            (0..ROWS).for_each(|row| by_words!(load_words(base.add(starts[row]), to.add(row))));
        } else {
            (0..ROWS * RUN).for_each(|i| to.cast::<T>().add(i).write(base.add(starts[i / RUN] + i % RUN).read()));
        }
        runs.0.assume_init()
    }
}

/// # Safety
///
/// `start` is a multiple of `RUN`, and `base` has that many elements there, which no other thread accesses.
#[inline(always)]
pub(super) unsafe fn store_run<T: Element, const RUN: usize>(base: *mut T, start: usize, run: [T; RUN]) {
    // SAFETY: the caller's guarantee. The run is as aligned as `base`.
    unsafe {
        let to = base.add(start);
        if can_widen::<T, RUN>(base) {
            let run = Aligned(MaybeUninit::new(run));
            by_words!(store_words(run.0.as_ptr(), to));
        } else {
            (0..RUN).for_each(|k| (*to.add(k).cast::<Slot<Bits<T>>>()).set(Bits::new(run[k])));
        }
    }
}

/// A slot's access stays one instruction, where LLVM would split a copy along the fields of the elements.
#[inline(always)]
unsafe fn load_words<W: Element>(from: *const Slot<Bits<W>>, to: *mut Bits<W>, count: usize) {
    // SAFETY: the caller has `count` aligned words on both sides.
    (0..count).for_each(|i| unsafe { to.add(i).write((*from.add(i)).get()) });
}

#[inline(always)]
unsafe fn store_words<W: Element>(from: *const Bits<W>, to: *mut Slot<Bits<W>>, count: usize) {
    // SAFETY: as in `load_words`.
    (0..count).for_each(|i| unsafe { (*to.add(i)).set(from.add(i).read()) });
}

/// Has the block bring `count` elements into L2.
#[inline(always)]
pub(crate) fn prefetch<T>(first: *const T, count: usize) {
    const LINE: usize = 128;
    for line in block::stride((count * size_of::<T>()).div_ceil(LINE)) {
        // SAFETY: the byte is within the span, and is not accessed.
        cache::prefetch_l2(unsafe { &*first.byte_add(line * LINE).cast::<Slot<u8>>() });
    }
}
