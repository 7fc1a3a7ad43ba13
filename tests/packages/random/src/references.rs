//! The arrays and helpers that random functions about references use.

use std::ptr;

pub(crate) static STATIC: [u32; 5] = [9, 0xffff_0001, 4, 0x8000_0002, 77];
pub(crate) const LITERAL: [u32; 4] = [6, 0, 0xdead_beef, 0x0100_0003];
/// Pointers in an initialiser, of which one is past the end.
pub(crate) static ROWS: [&[u32]; 3] = [&STATIC, STATIC.split_at(2).1, STATIC.split_at(5).1];

pub(crate) fn spread<const N: usize>(seed: u64) -> [u32; N] {
    let mut words = [0; N];
    for (i, word) in words.iter_mut().enumerate() {
        *word = seed.rotate_right(7 * i as u32) as u32 ^ i as u32;
    }
    words
}

pub(crate) fn head<T>(all: &[T], count: usize) -> &[T] {
    &all[..count.min(all.len())]
}

pub(crate) fn tail<T>(all: &[T], skipped: usize) -> &[T] {
    &all[skipped.min(all.len())..]
}

pub(crate) fn address(word: Option<&u32>) -> *const u32 {
    word.map_or(ptr::null(), ptr::from_ref)
}

/// By the distance between addresses, which is out of range for an element of any other array.
pub(crate) fn index_of(all: &[u32], word: &u32) -> usize {
    (ptr::from_ref(word).addr().wrapping_sub(all.as_ptr().addr()) / 4).min(all.len())
}

#[inline(never)]
pub(crate) fn identity<T>(value: T) -> T {
    // Or LLVM would use the argument in place of the result.
    std::hint::black_box(value)
}

#[inline(never)]
pub(crate) fn read(word: Option<&u32>) -> u32 {
    word.map_or(11, |word| !word)
}

#[inline(never)]
pub(crate) fn complement(word: Option<&mut u32>) {
    if let Some(word) = word {
        *word = !*word;
    }
}

#[inline(never)]
pub(crate) fn larger<'a>(one: Option<&'a u32>, other: Option<&'a u32>) -> Option<&'a u32> {
    one.max(other)
}

#[inline(never)]
pub(crate) fn keep_larger<'a>(best: &mut Option<&'a u32>, word: &'a u32) {
    *best = Some(word).max(*best);
}

#[inline(never)]
pub(crate) fn last_above(all: &[u32], limit: u32) -> Option<&u32> {
    all.iter().rfind(|&&word| word > limit)
}
