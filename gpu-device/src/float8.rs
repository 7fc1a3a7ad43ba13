//! Floats of 8 bits, for storage and for the tensor cores.
//!
//! From `sm_89` on, a conversion is the hardware's instruction. Elsewhere, and on the host, it gives the same bits.
#![allow(non_camel_case_types)]

use crate::marker::{self, Operation};
use crate::{f16, f16x2};
use core::{cmp::Ordering, fmt, ops};
use gpu_model::Arch;

/// A float of 8 bits, with 4 binary digits, a range of ±448 and no infinity: CUDA's `__nv_fp8_e4m3`.
///
/// It has no arithmetic: [`mma`](crate::mma) and [`wgmma`](crate::wgmma) multiply it. The range is so small that a
/// tensor, or each row of one, is stored divided by a scale.
///
/// ```
/// use warploom::e4m3;
///
/// let scale = e4m3::scale_for(7000.0);
/// let stored = [7000.0, -1000.0].map(|value| e4m3::from_f32(value / scale));
/// assert_eq!(stored.map(|value| value.to_f32() * scale), [7000.0, -1000.0]);
/// assert_eq!(e4m3::from_f32(1e9), e4m3::MAX);
/// ```
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct e4m3(u8);

/// The upper half of an [`f16`](struct@f16), with 3 binary digits and a range of ±57,344: CUDA's `__nv_fp8_e5m2`.
///
/// It has all that [`e4m3`] has, and infinities, though no conversion gives one.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct e5m2(u8);

const SIGN: u8 = 0x80;
/// The one that the hardware gives.
const NAN: u8 = 0x7f;

/// The nearest float with `fraction` bits after the point, up to the magnitude `max`. Ties round to even.
#[inline(always)]
const fn narrow(value: f32, fraction: u32, max: u8) -> u8 {
    let (bias, dropped, magnitude) = ((1 << (6 - fraction)) - 1, 23 - fraction, value.abs().to_bits());
    let rounded = if magnitude < (128 - bias) << 23 {
        // The last place of this sum is that of a subnormal, so the addition does the rounding.
        let shift = (128 - bias + dropped) << 23;
        (value.abs() + f32::from_bits(shift)).to_bits() - shift
    } else {
        (magnitude - ((127 - bias) << 23) + (1 << (dropped - 1)) - 1 + (magnitude >> dropped & 1)) >> dropped
    };
    let sign = (value.to_bits() >> 24) as u8 & SIGN;
    if value.is_nan() { NAN } else { sign | if rounded < max as u32 { rounded as u8 } else { max } }
}

impl e4m3 {
    /// Whether it is not a number.
    #[inline(always)]
    pub const fn is_nan(self) -> bool {
        self.0 & !SIGN == NAN
    }

    #[inline(always)]
    fn widen(self) -> f16 {
        // These bits are the same digits with an exponent that is 8 too low.
        let small = f16::from_bits(u16::from(self.0 & SIGN) << 8 | u16::from(self.0 & !SIGN) << 7);
        if self.is_nan() { f16::NAN } else { small * const { f16::from_f64(256.0) } }
    }
}

impl e5m2 {
    /// ∞.
    pub const INFINITY: Self = Self(0x7c);
    /// −∞.
    pub const NEG_INFINITY: Self = Self(0xfc);

    /// Whether it is not a number.
    #[inline(always)]
    pub const fn is_nan(self) -> bool {
        self.0 & !SIGN > Self::INFINITY.0
    }

    #[inline(always)]
    fn widen(self) -> f16 {
        if self.is_nan() { f16::NAN } else { f16::from_bits(u16::from(self.0) << 8) }
    }
}

const fn conversion(code: &'static str, constraints: &'static str) -> Operation {
    Operation::new(code, constraints, Operation::PURE).since("an 8-bit float", Arch::Sm89, 81)
}

macro_rules! float8 {
    ($ty:ident, $fraction:literal, $max:literal = $largest:literal) => {
        // SAFETY: it is a `u8`.
        unsafe impl bytemuck::Zeroable for $ty {}
        // SAFETY: it is a `u8`.
        unsafe impl bytemuck::Pod for $ty {}

        impl $ty {
            /// 0.
            pub const ZERO: Self = Self(0);
            /// 1.
            pub const ONE: Self = Self(narrow(1.0, $fraction, $max));
            /// The step from 1 to the next value.
            pub const EPSILON: Self = Self(narrow(1.0 / (1 << $fraction) as f32, $fraction, $max));
            /// The largest finite value.
            pub const MAX: Self = Self($max);
            /// The smallest finite value.
            pub const MIN: Self = Self(SIGN | $max);
            /// Not a number.
            pub const NAN: Self = Self(NAN);

            /// The value with these bits.
            #[inline(always)]
            pub const fn from_bits(bits: u8) -> Self {
                Self(bits)
            }

            /// The value's bits.
            #[inline(always)]
            pub const fn to_bits(self) -> u8 {
                self.0
            }

            /// The nearest finite value, so that what is too large, even ∞, becomes [`MAX`](Self::MAX) or
            /// [`MIN`](Self::MIN). NaN stays NaN.
            #[inline(always)]
            pub fn from_f32(value: f32) -> Self {
                Self::pair_from_f32([value, 0.0])[0]
            }

            /// The same value.
            #[inline(always)]
            pub fn to_f32(self) -> f32 {
                Self::pair_to_f16([self, Self::ZERO]).low().to_f32()
            }

            /// [`from_f32`](Self::from_f32) of two values, in one instruction.
            #[inline(always)]
            pub fn pair_from_f32([low, high]: [f32; 2]) -> [Self; 2] {
                if marker::arch() < 89 {
                    return [Self(narrow(low, $fraction, $max)), Self(narrow(high, $fraction, $max))];
                }
                const NARROW: &Operation =
                    &conversion(concat!("cvt.rn.satfinite.", stringify!($ty), "x2.f32 $0, $1, $2;"), "=h,f,f");
                // SAFETY: it computes one register from others, and does nothing else.
                let [bits] = unsafe { marker::operate(NARROW, [high.to_bits().into(), low.to_bits().into()]) };
                [Self(bits as u8), Self((bits >> 8) as u8)]
            }

            /// The same two values, in one instruction.
            #[inline(always)]
            pub fn pair_to_f16([low, high]: [Self; 2]) -> f16x2 {
                if marker::arch() < 89 {
                    return f16x2::new(low.widen(), high.widen());
                }
                const WIDEN: &Operation = &conversion(concat!("cvt.rn.f16x2.", stringify!($ty), "x2 $0, $1;"), "=r,h");
                // SAFETY: it computes one register from another, and does nothing else.
                let [bits] = unsafe { marker::operate(WIDEN, [u64::from(low.0) | u64::from(high.0) << 8]) };
                f16x2::from_bits(bits as u32)
            }

            /// What to divide values by, so that the `largest` magnitude among them becomes [`MAX`](Self::MAX). It is
            /// never zero.
            #[inline(always)]
            pub fn scale_for(largest: f32) -> f32 {
                (largest.abs() / $largest).max(f32::MIN_POSITIVE)
            }

            /// The magnitude.
            #[inline(always)]
            pub const fn abs(self) -> Self {
                Self(self.0 & !SIGN)
            }
        }

        impl ops::Neg for $ty {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self(self.0 ^ SIGN)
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

        impl PartialEq for $ty {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $ty {
            #[inline(always)]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl fmt::Debug for $ty {
            #[inline]
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.to_f32(), f)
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

float8!(e4m3, 3, 0x7e = 448.0);
float8!(e5m2, 2, 0x7b = 57344.0);
