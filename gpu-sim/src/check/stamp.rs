//! The record of one access: who made it, where in the code, and when.

use crate::lanes::{WARP, WARPGROUP};
use crate::program::{PC_BITS, Pc};

const THREAD_BITS: u32 = 10;
/// From here on, a time is the index of a `Completion`.
const ASYNCHRONOUS: u32 = 1 << 31;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    /// One more than the block's number; zero for no access.
    pub(super) block: u32,
    pub(super) time: u32,
    /// From the top: whether it is atomic only within its block, the position, and the thread.
    packed: u32,
}

impl Stamp {
    pub(super) fn new(block: u32, time: u32, pc: Pc) -> Self {
        Self { block, time, packed: pc << THREAD_BITS }
    }

    /// The same access by `thread` rather than thread 0, or by a lane rather than lane 0.
    #[inline(always)]
    pub(crate) fn by(self, thread: usize) -> Self {
        Self { packed: self.packed | thread as u32, ..self }
    }

    pub(super) fn with_block_scope(self, block_scope: bool) -> Self {
        Self { packed: self.packed | u32::from(block_scope) << (THREAD_BITS + PC_BITS), ..self }
    }

    /// A `cp.async` that has not been waited for, which nothing is ordered after.
    pub(crate) fn in_flight(self) -> Self {
        self.completed_by(!ASYNCHRONOUS)
    }

    pub(super) fn completed_by(self, completion: u32) -> Self {
        Self { time: ASYNCHRONOUS | completion, ..self }
    }

    /// `None` unless it is asynchronous.
    #[inline(always)]
    pub(super) fn completion(self) -> Option<usize> {
        self.time.checked_sub(ASYNCHRONOUS).map(|index| index as usize)
    }

    pub(crate) fn block_number(self) -> u64 {
        u64::from(self.block - 1)
    }

    pub(crate) fn thread(self) -> usize {
        (self.packed % (1 << THREAD_BITS)) as usize
    }

    pub(crate) fn pc(self) -> Pc {
        (self.packed >> THREAD_BITS) % (1 << PC_BITS)
    }

    pub(super) fn has_block_scope(self) -> bool {
        self.packed >> (THREAD_BITS + PC_BITS) != 0
    }

    /// How many of a warp, a warpgroup and a block are too small to hold both threads.
    #[inline(always)]
    pub(super) fn distance(self, other: Self) -> u8 {
        let apart = self.thread() ^ other.thread();
        if self.block == other.block { u8::from(apart >= WARP) + u8::from(apart >= WARPGROUP) } else { 3 }
    }
}
