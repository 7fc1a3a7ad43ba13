//! `f16x2` and `bf16x2`.

use super::{arithmetic, bf16, compute, f16};
use crate::marker;
use core::{fmt, ops};

/// Two [`f16`](struct@f16) in one register, which one instruction works on: CUDA's `__half2`.
///
/// The low one comes first in memory. [`bf16x2`] has an example.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct f16x2(u32);

/// Two [`bf16`] in one register, which one instruction works on: CUDA's `__nv_bfloat162`.
///
/// The low one comes first in memory.
///
/// ```
/// use warploom::{bf16, bf16x2, prelude::*};
///
/// #[kernel(block = 2)]
/// fn axpy(a: bf16, x: &[bf16], y: &[Slot<bf16>]) {
///     let (x, y, t) = (cast_slice::<bf16x2>(x), Slot::cast_slice::<bf16x2>(y), thread::index().x);
///     y[t].update(|y| bf16x2::splat(a).mul_add(x[t], y));
/// }
///
/// let gpu = Device::open()?;
/// let (x, mut y) = (gpu.upload(&[1.0, 2.0, 3.0, 4.0].map(bf16::from_f32))?, gpu.upload(&[bf16::ONE; 4])?);
/// axpy::launch(&gpu, Grid::blocks(1), bf16::from_f32(0.5), &x, &mut y)?;
/// assert_eq!(y.to_vec()?, [1.5, 2.0, 2.5, 3.0].map(bf16::from_f32));
/// # Ok::<(), warploom::Error>(())
/// ```
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct bf16x2(u32);

macro_rules! pair {
    ($ty:ident($half:ident), $ptx:literal) => {
        impl $ty {
            /// 0 in both halves.
            pub const ZERO: Self = Self(0);
            /// 1 in both halves.
            pub const ONE: Self = Self::splat($half::ONE);

            /// The pair of these two.
            #[inline(always)]
            pub const fn new(low: $half, high: $half) -> Self {
                Self(low.to_bits() as u32 | (high.to_bits() as u32) << 16)
            }

            /// The pair with `value` in both halves.
            #[inline(always)]
            pub const fn splat(value: $half) -> Self {
                Self::new(value, value)
            }

            /// The first half.
            #[inline(always)]
            pub const fn low(self) -> $half {
                $half::from_bits(self.0 as u16)
            }

            /// The second half.
            #[inline(always)]
            pub const fn high(self) -> $half {
                $half::from_bits((self.0 >> 16) as u16)
            }

            /// The nearest values. From `sm_80` on, this is one instruction.
            #[inline(always)]
            pub fn from_f32([low, high]: [f32; 2]) -> Self {
                if marker::arch() < 80 {
                    return Self::new($half::from_f32(low), $half::from_f32(high));
                }
                Self(compute!(concat!("cvt.rn.", $ptx, ".f32 $0, $1, $2;"), "=r,f,f"; high.to_bits(), low.to_bits()))
            }

            /// The same values, the low one first.
            #[inline(always)]
            pub fn to_f32(self) -> [f32; 2] {
                [self.low().to_f32(), self.high().to_f32()]
            }

            #[inline(always)]
            fn elementwise(self, other: Self, operation: impl Fn(f32, f32) -> f32) -> Self {
                let (a, b) = (self.to_f32(), other.to_f32());
                Self::from_f32([operation(a[0], b[0]), operation(a[1], b[1])])
            }

            #[inline(always)]
            fn emulate_mul_add(self, factor: Self, addend: Self) -> Self {
                let low = self.low().mul_add(factor.low(), addend.low());
                Self::new(low, self.high().mul_add(factor.high(), addend.high()))
            }
        }
    };
}

pair!(f16x2(f16), "f16x2");
pair!(bf16x2(bf16), "bf16x2");
arithmetic!(f16x2(u32), "f16x2", "r", since 70, sign 0x8000_8000);
arithmetic!(bf16x2(u32), "bf16x2", "r", since 80, sign 0x8000_8000);
