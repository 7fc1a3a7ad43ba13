//! Floats of 16 bits, alone and in packed pairs.
//!
//! Each operation is the hardware's instruction where the architecture has it. Elsewhere, and on the host, it is worked
//! out in a wider type and gives the same bits.
#![allow(non_camel_case_types)]

mod pair;
mod rounding;
mod scalar;

pub use pair::{bf16x2, f16x2};
pub use scalar::{bf16, f16};

/// Runs one instruction on floats, given as bits.
macro_rules! compute {
    ($code:expr, $constraints:expr; $($input:expr),*) => {{
        // SAFETY: it computes one register from others, and does nothing else.
        let [bits] = unsafe { $crate::marker::execute!($code, $constraints, PURE; $($input),*) };
        bits as _
    }};
}
use compute;

/// `choose(a, b)`, where a number wins over any NaN, as on the GPU. On Arm, `f32::min` lets a signalling one win.
#[inline(always)]
fn min_or_max(a: f32, b: f32, choose: impl Fn(f32, f32) -> f32) -> f32 {
    match crate::marker::arch() {
        0 if a.is_nan() => b,
        0 if b.is_nan() => a,
        _ => choose(a, b),
    }
}

/// What a scalar and a pair have in common. `$ptx` is the type's name there, and `$class` its register's.
///
/// Each type supplies `elementwise`, which applies a function of `f32` to its elements, and `emulate_mul_add`.
macro_rules! arithmetic {
    ($ty:ident($bits:ty), $ptx:literal, $class:literal, since $arch:literal, sign $sign:literal) => {
        // SAFETY: it is a transparent wrapper of an integer.
        unsafe impl bytemuck::Zeroable for $ty {}
        // SAFETY: as above.
        unsafe impl bytemuck::Pod for $ty {}

        impl $ty {
            /// The value with these bits.
            #[inline(always)]
            pub const fn from_bits(bits: $bits) -> Self {
                Self(bits)
            }

            /// The value's bits.
            #[inline(always)]
            pub const fn to_bits(self) -> $bits {
                self.0
            }

            /// `self * factor + addend`, rounded once. The operators never fuse.
            #[inline(always)]
            pub fn mul_add(self, factor: Self, addend: Self) -> Self {
                if marker::arch() < $arch {
                    return self.emulate_mul_add(factor, addend);
                }
                let (a, b, c) = (self.0, factor.0, addend.0);
                Self(compute!(
                    concat!("fma.rn.", $ptx, " $0, $1, $2, $3;"),
                    concat!("=", $class, ",", $class, ",", $class, ",", $class);
                    a, b, c
                ))
            }

            /// The magnitude.
            #[inline(always)]
            pub const fn abs(self) -> Self {
                Self(self.0 & !$sign)
            }

            /// The lesser value. Any number wins over NaN, and of two zeros either may win.
            #[inline(always)]
            pub fn min(self, other: Self) -> Self {
                if marker::arch() < 80 {
                    return self.elementwise(other, |a, b| $crate::half::min_or_max(a, b, f32::min));
                }
                arithmetic!(@ "min.", $ptx, $class, self, other)
            }

            /// The greater value. Any number wins over NaN, and of two zeros either may win.
            #[inline(always)]
            pub fn max(self, other: Self) -> Self {
                if marker::arch() < 80 {
                    return self.elementwise(other, |a, b| $crate::half::min_or_max(a, b, f32::max));
                }
                arithmetic!(@ "max.", $ptx, $class, self, other)
            }
        }

        impl ops::Neg for $ty {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self(self.0 ^ $sign)
            }
        }

        // An `f32` has more than twice the digits, so rounding its result again gives the nearest value. `sm_80` has
        // only the fused instruction for `bf16`.
        arithmetic!(@ $ty, Add add, AddAssign add_assign, |a, b| match marker::arch() {
            ..$arch => a.elementwise(b, |a, b| a + b),
            ..90 if $arch == 80 => a.mul_add(Self::ONE, b),
            _ => arithmetic!(@ "add.rn.", $ptx, $class, a, b),
        });
        arithmetic!(@ $ty, Sub sub, SubAssign sub_assign, |a, b| match marker::arch() {
            ..$arch => a.elementwise(b, |a, b| a - b),
            ..90 if $arch == 80 => b.mul_add(-Self::ONE, a),
            _ => arithmetic!(@ "sub.rn.", $ptx, $class, a, b),
        });
        arithmetic!(@ $ty, Mul mul, MulAssign mul_assign, |a, b| match marker::arch() {
            ..$arch => a.elementwise(b, |a, b| a * b),
            ..90 if $arch == 80 => a.mul_add(b, -Self::ZERO),
            _ => arithmetic!(@ "mul.rn.", $ptx, $class, a, b),
        });
        arithmetic!(@ $ty, Div div, DivAssign div_assign, |a, b| a.elementwise(b, |a, b| a / b));

        impl PartialEq for $ty {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl fmt::Debug for $ty {
            #[inline]
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.to_f32(), f)
            }
        }
    };
    (@ $name:literal, $ptx:literal, $class:literal, $a:expr, $b:expr) => {
        Self(compute!(concat!($name, $ptx, " $0, $1, $2;"), concat!("=", $class, ",", $class, ",", $class); $a.0, $b.0))
    };
    (@ $ty:ident, $op:ident $method:ident, $assign:ident $assign_method:ident, |$a:ident, $b:ident| $body:expr) => {
        impl ops::$op for $ty {
            type Output = Self;

            #[inline(always)]
            #[allow(clippy::suspicious_arithmetic_impl, clippy::match_overlapping_arm)]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self, other);
                $body
            }
        }

        impl ops::$assign for $ty {
            #[inline(always)]
            fn $assign_method(&mut self, other: Self) {
                *self = ops::$op::$method(*self, other);
            }
        }
    };
}
use arithmetic;
