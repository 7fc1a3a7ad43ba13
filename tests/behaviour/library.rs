//! The library that kernels call.
//!
//! A kernel with a single `arch` runs that architecture's code path on either device.

mod atomics;
mod blocks;
mod cache;
mod fast_math;
mod halves;
mod helpers;
mod inline_ptx;
mod maths;
mod memory;
mod packed;
mod printing;
mod special;
mod textures;
mod views;
mod warps;

use crate::assert_fails;

/// Bits that look random, and are the same in every run.
fn scrambled(count: usize, seed: u32) -> Vec<u32> {
    let mix = |x: u32| (x ^ x >> 16).wrapping_mul(0x45d9_f3b5);
    (0..count as u32).map(|i| mix(mix(mix(i ^ seed << 20).wrapping_add(seed)))).collect()
}

/// Composes two maps `x -> a·x + b`, which is associative and not commutative.
fn compose([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

/// Maps with odd factors, so that no composition forgets one.
fn maps(count: usize) -> Vec<[u32; 2]> {
    scrambled(2 * count, 1).chunks(2).map(|pair| [pair[0] | 1, pair[1]]).collect()
}

fn composed(maps: &[[u32; 2]]) -> [u32; 2] {
    maps.iter().copied().fold([1, 0], compose)
}
