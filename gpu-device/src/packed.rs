//! Instructions on the small integers in a 32-bit word: CUDA's `__dp4a`, `__dp2a_lo`, `__dp2a_hi` and `__byte_perm`.
//!
//! A dot product takes arrays or [`Vector`](crate::Vector)s, each signed or unsigned. Keep them in memory as vectors,
//! which load in one instruction. The sum is a `u32` if both are unsigned and an `i32` otherwise, and it wraps.
//!
//! These work on the host too, where they are meant for checking results and are slow.
//!
//! ```
//! use warploom::{packed, prelude::*};
//!
//! #[kernel(block = 1)]
//! fn dot(pixels: &[Vector<u8, 4>], weights: &[Vector<i8, 4>], out: &[Slot<i32>]) {
//!     out[0].set(pixels.iter().zip(weights).fold(0, |sum, (&a, &b)| packed::dp4a(a, b, sum)));
//! }
//!
//! let gpu = Device::open()?;
//! let (pixels, weights) = ([Vector::new([255, 1, 2, 3]); 2], [Vector::new([-1, 10, 10, 10]); 2]);
//! let mut out = gpu.zeros(1)?;
//! dot::launch(&gpu, Grid::blocks(1), &gpu.upload(&pixels)?, &gpu.upload(&weights)?, &mut out)?;
//! assert_eq!(out.to_vec()?, [2 * (60 - 255)]);
//! # Ok::<(), warploom::Error>(())
//! ```

use crate::marker::{self, Operation, execute};
use bytemuck::{Pod, cast};

/// An integer of which `N` fill a word, and have a dot product with bytes of type `B`. The trait cannot be implemented
/// outside this crate.
#[diagnostic::on_unimplemented(
    message = "there is no such dot product of {N} `{Self}`",
    note = "`dp4a` takes four `i8` or `u8`, and `dp2a` two `i16` or `u16`; the other side is four `i8` or `u8`"
)]
pub trait Dot<B, const N: usize>: Pod + Into<i32> + sealed::Dot<B, N> {
    /// `u32` if both types are unsigned, and otherwise `i32`.
    type Sum: Pod;
}

mod sealed {
    pub trait Dot<B, const N: usize> {
        /// For each run of `N` of the four bytes.
        const INSTRUCTIONS: &[super::Operation];

        fn widen(byte: B) -> i32;
    }
}

macro_rules! dots {
    ($($a:ty, $b:ty, $count:literal => $sum:ty, [$($code:literal),*];)*) => {$(
        impl Dot<$b, $count> for $a {
            type Sum = $sum;
        }

        impl sealed::Dot<$b, $count> for $a {
            const INSTRUCTIONS: &[Operation] = &[$(Operation::new($code, "=r,r,r,r", Operation::PURE)),*];

            #[inline(always)]
            fn widen(byte: $b) -> i32 {
                byte.into()
            }
        }
    )*};
}

// The intrinsics for `dp2a` need an immediate operand, which an operation cannot give them.
dots! {
    i8, i8, 4 => i32, ["llvm.nvvm.idp4a.s.s"];
    i8, u8, 4 => i32, ["llvm.nvvm.idp4a.s.u"];
    u8, i8, 4 => i32, ["llvm.nvvm.idp4a.u.s"];
    u8, u8, 4 => u32, ["llvm.nvvm.idp4a.u.u"];
    i16, i8, 2 => i32, ["dp2a.lo.s32.s32 $0, $1, $2, $3;", "dp2a.hi.s32.s32 $0, $1, $2, $3;"];
    i16, u8, 2 => i32, ["dp2a.lo.s32.u32 $0, $1, $2, $3;", "dp2a.hi.s32.u32 $0, $1, $2, $3;"];
    u16, i8, 2 => i32, ["dp2a.lo.u32.s32 $0, $1, $2, $3;", "dp2a.hi.u32.s32 $0, $1, $2, $3;"];
    u16, u8, 2 => u32, ["dp2a.lo.u32.u32 $0, $1, $2, $3;", "dp2a.hi.u32.u32 $0, $1, $2, $3;"];
}

/// `sum + a[0] * b[0] + … + a[3] * b[3]`.
///
/// ```
/// assert_eq!(warploom::packed::dp4a([1i8, -2, 3, -4], [200u8, 1, 1, 1], 1000), 1197);
/// ```
#[inline(always)]
pub fn dp4a<A: Dot<B, 4>, B: Pod>(a: impl Into<[A; 4]>, b: impl Into<[B; 4]>, sum: A::Sum) -> A::Sum {
    dot::<A, B, 4, 0>(a.into(), b.into(), sum)
}

/// `sum + a[0] * b[0] + a[1] * b[1]`.
///
/// ```
/// assert_eq!(warploom::packed::dp2a_lo([1000i16, -1], [1i8, 2, 3, 4], 0), 998);
/// ```
#[inline(always)]
pub fn dp2a_lo<A: Dot<B, 2>, B: Pod>(a: impl Into<[A; 2]>, b: impl Into<[B; 4]>, sum: A::Sum) -> A::Sum {
    dot::<A, B, 2, 0>(a.into(), b.into(), sum)
}

/// `sum + a[0] * b[2] + a[1] * b[3]`.
///
/// ```
/// assert_eq!(warploom::packed::dp2a_hi([1000i16, -1], [1i8, 2, 3, 4], 0), 2996);
/// ```
#[inline(always)]
pub fn dp2a_hi<A: Dot<B, 2>, B: Pod>(a: impl Into<[A; 2]>, b: impl Into<[B; 4]>, sum: A::Sum) -> A::Sum {
    dot::<A, B, 2, 1>(a.into(), b.into(), sum)
}

/// With run number `RUN` of `N` bytes in `b`.
#[inline(always)]
fn dot<A: Dot<B, N>, B: Pod, const N: usize, const RUN: usize>(a: [A; N], b: [B; 4], sum: A::Sum) -> A::Sum {
    if !marker::in_kernel() {
        let products = a.into_iter().zip(&b[RUN * N..]).map(|(a, &b)| a.into() * A::widen(b));
        return cast(products.fold(cast(sum), i32::wrapping_add));
    }
    let words: [u32; 3] = [cast(a), cast(b), cast(sum)];
    let inputs = [words[0].into(), words[1].into(), words[2].into()];
    // SAFETY: it takes three words, gives one, and does nothing else.
    let [sum] = unsafe { marker::operate(const { &A::INSTRUCTIONS[RUN] }, inputs) };
    cast(sum as u32)
}

/// Picks four of the eight bytes of `low` and `high`, which are numbered from the least significant of `low`.
///
/// Hexadecimal digit `i` of `selector`, modulo 8, is the number of the result's byte `i`. The upper four digits are
/// ignored.
///
/// ```
/// assert_eq!(warploom::packed::byte_perm(0x3322_1100, 0x7766_5544, 0x0473), 0x0044_7733);
/// ```
#[inline(always)]
pub fn byte_perm(low: u32, high: u32, selector: u32) -> u32 {
    if !marker::in_kernel() {
        let bytes = (u64::from(high) << 32 | u64::from(low)).to_le_bytes();
        return u32::from_le_bytes([0, 4, 8, 12].map(|shift| bytes[(selector >> shift & 7) as usize]));
    }
    // SAFETY: it takes three words, gives one, and does nothing else.
    let [word] = unsafe { execute!("llvm.nvvm.prmt", "", PURE; low, high, selector & 0x7777) };
    word as u32
}
