//! Gives each key of a warp its place in the sorted tile, in the order of the lanes.

use super::RADIX;
use std::array::from_fn;
use warploom::{Slot, WARP_SIZE, ptx, warp};

/// The next place in `bin`, which `next` has for each bin. Every lane calls it.
#[inline(always)]
pub(super) fn rank(bin: u8, next: &Slot<[u32; RADIX]>) -> u32 {
    let up_to_own = u32::MAX >> (WARP_SIZE - 1 - warp::lane());
    let (peers, next) = (lanes_with_same(bin), &next[usize::from(bin)]);
    let after = next.get() + (peers & up_to_own).count_ones();
    warp::sync();
    if peers <= up_to_own {
        next.set(after);
    }
    warp::sync();
    after - 1
}

/// The places of a thread's keys, two to a register.
pub(super) struct Places<const ITEMS: usize>([u32; ITEMS]);

impl<const ITEMS: usize> Places<ITEMS> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Places([0; ITEMS])
    }

    #[inline(always)]
    pub(super) fn set(&mut self, item: usize, place: u32) {
        self.0[item / 2] += place << (item % 2 * 16);
    }

    #[inline(always)]
    pub(super) fn get(&self, item: usize) -> u32 {
        if item.is_multiple_of(2) { low_half(self.0[item / 2]) } else { self.0[item / 2] >> 16 }
    }
}

/// LLVM would see through a mask, and keep the place unpacked.
#[inline(always)]
fn low_half(word: u32) -> u32 {
    let low: u32;
    // SAFETY: it only computes.
    unsafe { ptx!("prmt.b32 {}, {}, 0, 0x4410;", out(reg) low, in(reg) word, options(pure)) };
    low
}

/// `warp::match_any`, which in hardware takes a step for each distinct value.
#[inline(always)]
fn lanes_with_same(value: u8) -> u32 {
    let [a, b, c, d, e, f, g, h] = from_fn(|bit| lanes_with_same_bit(value, 1 << bit));
    and(and(and(a, b, c), d, e), f, g) & h
}

/// In PTX, so that ptxas gets all the bits into predicates with one instruction.
#[inline(always)]
fn lanes_with_same_bit(value: u8, mask: u32) -> u32 {
    let lanes: u32;
    // SAFETY: every lane runs it, and it only votes.
    unsafe {
        ptx!(
            "{{ .reg .pred set; .reg .b32 bit;",
            "and.b32 bit, {value}, {mask}; setp.ne.u32 set, bit, 0;",
            "vote.sync.ballot.b32 {lanes}, set, 0xffffffff; @!set not.b32 {lanes}, {lanes}; }}",
            lanes = out(reg) lanes,
            value = in(reg) u32::from(value),
            mask = in(reg) mask,
            options(nomem),
        );
    }
    lanes
}

/// One instruction, which ptxas does not find by itself here.
#[inline(always)]
fn and(a: u32, b: u32, c: u32) -> u32 {
    let all: u32;
    // SAFETY: it only computes.
    unsafe { ptx!("lop3.b32 {}, {}, {}, {}, 0x80;", out(reg) all, in(reg) a, in(reg) b, in(reg) c, options(pure)) };
    all
}
