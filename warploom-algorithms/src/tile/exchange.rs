//! Passes values of any type between threads, any of which a user's closure may have stopped.
//!
//! A thread that panics leaves arbitrary bits where its shuffle or its shared memory should have had a value. For an
//! enum or an index those could be invalid. So each barrier and shuffle here also counts the threads, and if one is
//! missing, the others stop too.

use crate::element::{Bits, Element};
use std::mem::MaybeUninit;
use warploom::{Slot, WARP_SIZE, block, ptx, thread, warp};

#[inline(always)]
fn stop() -> ! {
    // SAFETY: the thread ends, as one that panics does. Our kernels leave nothing half written across a barrier.
    unsafe {
        ptx!("exit;");
        std::hint::unreachable_unchecked()
    }
}

/// A barrier, after which every thread of the block is known to have reached it.
#[inline(always)]
pub(crate) fn sync_block() {
    sync_block_if(true);
}

/// [`sync_block`], which also ends the block unless `is_fine` holds in every thread.
#[inline(always)]
pub(crate) fn sync_block_if(is_fine: bool) {
    if block::sync_count(is_fine) != block::size().count() {
        stop();
    }
}

/// After this, every lane of the warp is known to have reached it. It orders no memory.
#[inline(always)]
pub(crate) fn sync_warp() {
    if warp::ballot(true) != u32::MAX {
        stop();
    }
}

/// A value in whole words, which can be read even where it has padding.
#[repr(C)]
pub(super) struct Words<T>([u32; 0], MaybeUninit<T>);

impl<T: Element> Words<T> {
    pub(super) const COUNT: usize = size_of::<Self>() / 4;

    #[inline(always)]
    pub(super) fn new(value: MaybeUninit<T>) -> Self {
        Words([], value)
    }

    /// A slot freezes what it reads.
    #[inline(always)]
    pub(super) fn slots(&mut self) -> &[Slot<u32>] {
        // SAFETY: those are its own bytes, which may hold anything.
        unsafe { std::slice::from_raw_parts(std::ptr::from_mut(self).cast(), Self::COUNT) }
    }

    #[inline(always)]
    pub(super) fn bits(self) -> Bits<T> {
        // SAFETY: `Bits` is a `MaybeUninit`.
        unsafe { std::mem::transmute_copy(&self.1) }
    }
}

/// `warp::shuffle`, for any type.
#[inline(always)]
pub(crate) fn of_lane<T: Element>(value: T, lane: usize) -> T {
    exchange(value, |word| warp::shuffle(word, lane))
}

/// `warp::shuffle_up`, for any type.
#[inline(always)]
pub(crate) fn of_lane_before<T: Element>(value: T, distance: usize) -> T {
    exchange(value, |word| warp::shuffle_up(word, distance))
}

/// `warp::shuffle_down`, for any type.
#[inline(always)]
pub(crate) fn of_lane_after<T: Element>(value: T, distance: usize) -> T {
    exchange(value, |word| warp::shuffle_down(word, distance))
}

/// `shuffle` reads the same lane in every call.
#[inline(always)]
fn exchange<T: Element>(value: T, shuffle: impl Fn(u32) -> u32) -> T {
    let mut words = Words::new(MaybeUninit::new(value));
    let slots = words.slots();
    (0..Words::<T>::COUNT).for_each(|i| slots[i].update(&shuffle));
    sync_warp();
    // SAFETY: that lane was there to give all of its value.
    unsafe { words.bits().assume_valid() }
}

/// For each row, the values of the lanes up to and including this one, combined. Only the first `lanes` count.
#[inline(always)]
pub(crate) fn scan_rows<T: Element, const ROWS: usize>(
    mut rows: [T; ROWS],
    lanes: usize,
    combine: impl Fn(T, T) -> T,
) -> [T; ROWS] {
    for distance in (0..lanes.min(WARP_SIZE).ilog2()).map(|step| 1 << step) {
        let left = of_lane_before(rows, distance);
        if warp::lane() >= distance {
            (0..ROWS).for_each(|row| rows[row] = combine(left[row], rows[row]));
        }
    }
    rows
}

/// `combine` with `None` as its identity.
#[inline(always)]
pub(crate) fn lifted<T>(combine: impl Fn(T, T) -> T + Copy) -> impl Fn(Option<T>, Option<T>) -> Option<T> + Copy {
    #[inline(always)]
    move |left, right| match (left, right) {
        (Some(left), Some(right)) => Some(combine(left, right)),
        (left, None) => left,
        (None, right) => right,
    }
}

/// A user's operator, which must not have barriers or shuffles of its own to meet ours.
#[inline(always)]
pub(crate) fn unsynchronised<T>(combine: impl Fn(T, T) -> T + Copy) -> impl Fn(T, T) -> T + Copy {
    move |left, right| thread::unsynchronised(|| combine(left, right))
}
