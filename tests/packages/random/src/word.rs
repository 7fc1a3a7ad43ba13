//! What differs between a kernel and the CPU: writable memory, and the ways in which threads pass values.

use crate::BLOCK;
use warploom::{cache, prelude::*};

/// An atomic read-modify-write operation.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Update {
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
    Swap,
}

/// A word that a function may write. The provided methods are the CPU's.
pub trait Word: Sized {
    /// Reads it.
    fn get(&self) -> u32;
    /// Writes it.
    fn set(&self, value: u32);

    /// Writes it with a cache hint.
    fn stream(&self, value: u32) {
        self.set(value);
    }

    /// Changes it atomically, and returns what it held.
    fn update(&self, how: Update, value: u32) -> u32 {
        let old = self.get();
        self.set(match how {
            Update::Add => old.wrapping_add(value),
            Update::Sub => old.wrapping_sub(value),
            Update::Min => old.min(value),
            Update::Max => old.max(value),
            Update::And => old & value,
            Update::Or => old | value,
            Update::Xor => old ^ value,
            Update::Swap => value,
        });
        old
    }

    /// What `passed` gives for lane `source % N` of thread `t`'s tile. In a kernel, that lane computes it.
    fn shuffle<const N: usize>(t: usize, passed: impl Fn(usize) -> u32, source: usize) -> u32 {
        passed(t / N * N + source % N)
    }

    /// Likewise for the block, through shared memory and barriers. It leaves any values in `_shared`.
    fn exchange(_shared: &[Self], _t: usize, passed: impl Fn(usize) -> u32, source: usize) -> u32 {
        passed(source % BLOCK)
    }
}

impl Word for Slot<u32> {
    fn get(&self) -> u32 {
        Slot::get(self)
    }

    fn set(&self, value: u32) {
        Slot::set(self, value);
    }

    fn stream(&self, value: u32) {
        cache::store_streaming(self, value);
    }

    fn update(&self, how: Update, value: u32) -> u32 {
        let word = self.atomic();
        match how {
            Update::Add => word.fetch_add(value),
            Update::Sub => word.fetch_sub(value),
            Update::Min => word.fetch_min(value),
            Update::Max => word.fetch_max(value),
            Update::And => word.fetch_and(value),
            Update::Or => word.fetch_or(value),
            Update::Xor => word.fetch_xor(value),
            Update::Swap => word.swap(value),
        }
    }

    fn shuffle<const N: usize>(t: usize, passed: impl Fn(usize) -> u32, source: usize) -> u32 {
        warp::tile::<N>().shuffle(passed(t), source)
    }

    fn exchange(shared: &[Self], t: usize, passed: impl Fn(usize) -> u32, source: usize) -> u32 {
        shared[t].set(passed(t));
        block::sync();
        let value = shared[source % BLOCK].get();
        block::sync();
        value
    }
}
