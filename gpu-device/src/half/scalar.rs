//! `f16` and `bf16`.

use super::{arithmetic, compute, rounding};
use crate::marker;
use core::{cmp::Ordering, fmt, ops};

/// IEEE's float of 16 bits, with 11 binary digits and a range of ±65,504: CUDA's `__half`.
///
/// It works on the host too, with the same results. [`f16x2`](crate::f16x2) does two operations at once.
///
/// ```
/// use warploom::{f16, prelude::*};
///
/// #[kernel(block = 2)]
/// fn square(values: &[Slot<f16>]) {
///     values[thread::index().x].update(|x| x * x);
/// }
///
/// let gpu = Device::open()?;
/// let mut values = gpu.upload(&[1.5, 300.0].map(f16::from_f32))?;
/// square::launch(&gpu, Grid::blocks(1), &mut values)?;
/// assert_eq!(values.to_vec()?, [f16::from_f32(2.25), f16::INFINITY]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct f16(u16);

/// The upper half of an `f32`, with its range and 8 binary digits: CUDA's `__nv_bfloat16`.
///
/// It has all that [`f16`](struct@f16) has. Before `sm_80`, its arithmetic goes through wider floats.
/// [`bf16x2`](crate::bf16x2) has an example.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct bf16(u16);

impl f16 {
    /// The nearest value.
    #[inline(always)]
    pub fn from_f32(value: f32) -> f16 {
        match marker::arch() {
            0 => f16::from_f64(value.into()),
            _ => f16(compute!("cvt.rn.f16.f32 $0, $1;", "=h,f"; value.to_bits())),
        }
    }

    /// The same value.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        match marker::arch() {
            0 => rounding::f16_to_f32(self.0),
            _ => f32::from_bits(compute!("cvt.f32.f16 $0, $1;", "=f,h"; self.0)),
        }
    }
}

impl bf16 {
    /// The nearest value.
    #[inline(always)]
    pub fn from_f32(value: f32) -> bf16 {
        match marker::arch() {
            ..80 => bf16(rounding::bf16_from_f32(value)),
            _ => bf16(compute!("cvt.rn.bf16.f32 $0, $1;", "=h,f"; value.to_bits())),
        }
    }

    /// The same value.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        f32::from_bits(u32::from(self.0) << 16)
    }
}

macro_rules! scalar {
    ($ty:ident, $fraction:literal) => {
        impl $ty {
            /// 0.
            pub const ZERO: Self = Self(0);
            /// 1.
            pub const ONE: Self = Self::from_f64(1.0);
            /// The step from 1 to the next value.
            pub const EPSILON: Self = Self::from_f64(1.0 / (1 << $fraction) as f64);
            /// The largest finite value.
            pub const MAX: Self = Self(Self::INFINITY.0 - 1);
            /// The smallest finite value.
            pub const MIN: Self = Self(Self::NEG_INFINITY.0 - 1);
            /// ∞.
            pub const INFINITY: Self = Self::from_f64(f64::INFINITY);
            /// −∞.
            pub const NEG_INFINITY: Self = Self::from_f64(f64::NEG_INFINITY);
            /// Not a number.
            pub const NAN: Self = Self(rounding::NAN);

            /// The nearest value. This one works in a constant; at run time `from_f32` is much faster.
            #[inline]
            pub const fn from_f64(value: f64) -> Self {
                Self(rounding::narrow(value, $fraction))
            }

            /// Whether it is not a number.
            #[inline(always)]
            pub const fn is_nan(self) -> bool {
                self.abs().0 > Self::INFINITY.0
            }

            /// Whether it is neither infinite nor NaN.
            #[inline(always)]
            pub const fn is_finite(self) -> bool {
                self.abs().0 < Self::INFINITY.0
            }

            #[inline(always)]
            fn elementwise(self, other: Self, operation: impl Fn(f32, f32) -> f32) -> Self {
                Self::from_f32(operation(self.to_f32(), other.to_f32()))
            }

            #[inline(always)]
            fn emulate_mul_add(self, factor: Self, addend: Self) -> Self {
                Self::from_f64(rounding::fused(self.to_f32(), factor.to_f32(), addend.to_f32()))
            }
        }

        impl From<$ty> for f32 {
            #[inline(always)]
            fn from(value: $ty) -> f32 {
                value.to_f32()
            }
        }

        impl From<$ty> for f64 {
            #[inline(always)]
            fn from(value: $ty) -> f64 {
                value.to_f32().into()
            }
        }

        /// It adds in `f32`, and rounds once.
        impl core::iter::Sum for $ty {
            #[inline(always)]
            fn sum<I: Iterator<Item = Self>>(values: I) -> Self {
                Self::from_f32(values.map(Self::to_f32).sum())
            }
        }

        impl PartialOrd for $ty {
            #[inline(always)]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl fmt::Display for $ty {
            #[inline]
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.to_f32(), f)
            }
        }
    };
}

scalar!(f16, 10);
scalar!(bf16, 7);
arithmetic!(f16(u16), "f16", "h", since 70, sign 0x8000);
arithmetic!(bf16(u16), "bf16", "h", since 80, sign 0x8000);

/// Both crates keep the same bits, so these cost nothing.
#[cfg(feature = "half")]
macro_rules! conversions {
    ($($ty:ident)*) => {$(
        impl From<::half::$ty> for $ty {
            #[inline(always)]
            fn from(value: ::half::$ty) -> Self {
                Self(value.to_bits())
            }
        }

        impl From<$ty> for ::half::$ty {
            #[inline(always)]
            fn from(value: $ty) -> Self {
                Self::from_bits(value.0)
            }
        }
    )*};
}
#[cfg(feature = "half")]
conversions!(f16 bf16);
