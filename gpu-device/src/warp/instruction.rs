//! The hardware's warp instructions, widened from 32 bits to any `Pod`.
//!
//! They touch no memory, and return plain bits. Lanes that disagree on `members`, or never arrive, can therefore get
//! wrong values, wait for ever or end the launch with a fault, but break no rule of Rust's.

use crate::marker::{self, execute};
use bytemuck::Pod;

/// How a shuffle finds the lane to read.
#[derive(Clone, Copy)]
pub(super) enum ShuffleMode {
    Lane,
    Up,
    Down,
    Xor,
}

/// The lanes of a mask, which includes the running one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Members(pub(super) u32);

macro_rules! warp_intrinsic {
    ($name:literal; $($input:expr),*) => {{
        marker::converge();
        // SAFETY: the operands are the intrinsic's, and the module's comment says why it cannot do harm.
        unsafe { execute!(concat!("llvm.nvvm.", $name), "", CONVERGENT; $($input),*) }
    }};
}

impl Members {
    #[inline(always)]
    pub(super) fn active() -> Members {
        marker::converge();
        // SAFETY: it only reads a register.
        let [mask] = unsafe { execute!("activemask.b32 $0;", "=r", CONVERGENT | NO_MEMORY;) };
        Members(mask as u32)
    }

    #[inline(always)]
    pub(super) fn sync(self) {
        let [] = warp_intrinsic!("bar.warp.sync"; self.0);
    }

    /// The other lane's value, and whether that lane lies within `bounds`, which is PTX's packed segment and limit.
    #[inline(always)]
    pub(super) fn shuffle<T: Pod>(self, value: T, source: ShuffleMode, operand: u32, bounds: u32) -> (T, bool) {
        let mut found = false;
        let value = map_words(value, |word| {
            let [word, inside] = match source {
                ShuffleMode::Lane => warp_intrinsic!("shfl.sync.idx.i32p"; self.0, word, operand, bounds),
                ShuffleMode::Up => warp_intrinsic!("shfl.sync.up.i32p"; self.0, word, operand, bounds),
                ShuffleMode::Down => warp_intrinsic!("shfl.sync.down.i32p"; self.0, word, operand, bounds),
                ShuffleMode::Xor => warp_intrinsic!("shfl.sync.bfly.i32p"; self.0, word, operand, bounds),
            };
            found = inside != 0;
            word as u32
        });
        (value, found)
    }

    #[inline(always)]
    pub(super) fn all(self, vote: bool) -> bool {
        let [all] = warp_intrinsic!("vote.all.sync"; self.0, vote);
        all != 0
    }

    #[inline(always)]
    pub(super) fn any(self, vote: bool) -> bool {
        let [any] = warp_intrinsic!("vote.any.sync"; self.0, vote);
        any != 0
    }

    #[inline(always)]
    pub(super) fn ballot(self, vote: bool) -> u32 {
        let [votes] = warp_intrinsic!("vote.ballot.sync"; self.0, vote);
        // The hardware also counts lanes outside the mask that happen to run the same instruction.
        votes as u32 & self.0
    }

    #[inline(always)]
    pub(super) fn match_any<T: Pod>(self, value: T) -> u32 {
        let mut equal = self.0;
        map_words(value, |word| {
            let [lanes] = warp_intrinsic!("match.any.sync.i32"; self.0, word);
            equal &= lanes as u32;
            word
        });
        equal
    }
}

/// One of the reductions that `sm_80` has for 32-bit integers.
#[derive(Clone, Copy)]
pub enum Redux {
    Add,
    Min,
    Max,
    UnsignedMin,
    UnsignedMax,
}

impl Redux {
    #[inline(always)]
    pub(super) fn over<T: Pod>(self, Members(mask): Members, value: T) -> T {
        map_words(value, |word| {
            let [result] = match self {
                Redux::Add => warp_intrinsic!("redux.sync.add"; word, mask),
                Redux::Min => warp_intrinsic!("redux.sync.min"; word, mask),
                Redux::Max => warp_intrinsic!("redux.sync.max"; word, mask),
                Redux::UnsignedMin => warp_intrinsic!("redux.sync.umin"; word, mask),
                Redux::UnsignedMax => warp_intrinsic!("redux.sync.umax"; word, mask),
            };
            result as u32
        })
    }
}

/// Passes `value` through `change` 32 bits at a time, the last of them padded with zeros.
#[inline(always)]
fn map_words<T: Pod>(mut value: T, mut change: impl FnMut(u32) -> u32) -> T {
    let (words, whole, rest) = ((&raw mut value).cast::<u32>(), size_of::<T>() / 4, size_of::<T>() % 4);
    // SAFETY: each access lies within `value`, whose bytes are all initialised and may take any bits.
    unsafe {
        let mut index = 0;
        while index < whole {
            words.add(index).write_unaligned(change(words.add(index).read_unaligned()));
            index += 1;
        }
        if rest != 0 {
            let (tail, mut word) = (words.add(whole).cast::<u8>(), 0u32);
            tail.copy_to_nonoverlapping((&raw mut word).cast(), rest);
            word = change(word);
            tail.copy_from_nonoverlapping((&raw const word).cast(), rest);
        }
    }
    value
}
