//! A library as strict as they come, in edition 2021, where rustdoc pipes each doctest to rustc.
//!
//! ```
//! use warploom::prelude::*;
//!
//! #[kernel(block = 1)]
//! fn apply<F: Fn(u32) -> u32>(f: F, values: &[Slot<u32>]) {
//!     values[0].update(f);
//! }
//!
//! let gpu = Device::open()?;
//! let (mut values, step) = (gpu.upload(&[1])?, 4);
//! apply::launch(&gpu, Grid::blocks(1), move |x| x + step, &mut values)?;
//! library::map::launch(&gpu, Grid::cover(1), |x: u32| x * 3, &mut values)?;
//! assert_eq!(values.to_vec()?, [15]);
//! # Ok::<(), warploom::Error>(())
//! ```
#![no_std]
#![forbid(unsafe_code, missing_docs, missing_debug_implementations, missing_copy_implementations)]
#![forbid(unused, nonstandard_style, deprecated, unreachable_pub, unused_qualifications, unused_results)]
#![forbid(elided_lifetimes_in_paths, single_use_lifetimes, trivial_casts, trivial_numeric_casts, unused_lifetimes)]
#![deny(warnings, clippy::pedantic, clippy::nursery, clippy::undocumented_unsafe_blocks)]

use warploom::prelude::*;

/// What [`scale`] multiplies by.
#[constant]
pub static FACTOR: u32 = 2;

/// Two numbers.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pair(pub u32, pub u32);

/// Multiplies by [`FACTOR`], and adds.
#[kernel(block = [32, 1], max_registers = 32, min_occupancy = 0.25, fma = false)]
pub fn scale(gen: Pair, _unused: (), values: &[Slot<u32>]) {
    if let Some(value) = values.get(thread::global_index().x) {
        value.update(|x| x * *FACTOR + gen.0);
    }
}

/// Applies `f` to each value.
#[kernel(block = 32)]
pub fn map<T: Pod>(f: impl Fn(T) -> T, values: &[Slot<T>]) {
    if let Some(value) = values.get(thread::global_index().x) {
        value.update(f);
    }
}

/// Takes each of the other kinds of parameter.
#[kernel(block = 32)]
pub fn kinds(pairs: &[Pair], image: View2d<'_, f32>, out: &[Slot<Pair>]) {
    out[image.width()].set(pairs[0]);
}

#[kernel(block = N)]
fn seven_parameters<const N: usize>(one: u8, two: u8, three: u8, four: u8, five: u8, six: &[u8], out: &[Slot<u8>]) {
    #[shared(max = N)]
    let spare: [u8];
    spare[0].set(one + two + three + four + five + six[0]);
    out[0].set(spare[0].get());
}

/// The value of the block's other thread. Jump threading would copy the barrier into both branches.
#[device]
#[must_use]
pub fn exchange(value: u32) -> u32 {
    #[shared]
    let both: [u32; 2];

    let first = thread::index().x == 0;
    if first {
        both[0].set(value);
    } else {
        both[1].set(value);
    }
    block::sync();
    #[unroll(2)]
    for _ in 0..2 {}
    if first { both[1].get() } else { both[0].get() }
}

/// Overflows, where a debug build's MIR has a check.
#[inline]
#[must_use]
pub const fn bump(value: u32) -> u32 {
    value + u32::MAX
}

/// Calls `f`, in a crate that must compile it.
#[kernel(block = 1, library = true, variants = false)]
pub fn call(f: impl Fn()) {
    f();
}
