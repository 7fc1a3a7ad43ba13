//! One trait for code that is generic over the floats of a GPU.

use crate::{AtomicValue, bf16, f16};
use core::fmt::{Debug, Display};
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

/// Expands `$item!` for each function that 16-bit floats compute in `f32`.
macro_rules! functions {
    ($item:ident) => {
        $item!("The square root." sqrt);
        $item!("e to the power of it." exp);
        $item!("2 to the power of it." exp2);
        $item!("The natural logarithm." ln);
        $item!("The logarithm to base 2." log2);
        $item!("The logarithm to base 10." log10);
        $item!("`exp(self) - 1`, accurate near zero." exp_m1);
        $item!("`ln(1 + self)`, accurate near zero." ln_1p);
        $item!("The sine." sin);
        $item!("The cosine." cos);
        $item!("The tangent." tan);
        $item!("The hyperbolic tangent." tanh);
        $item!("`1 / self`." recip);
        $item!("The nearest whole number that is no greater." floor);
        $item!("The nearest whole number that is no less." ceil);
        $item!("The nearest whole number, with halves away from zero." round);
        $item!("The whole part." trunc);
        $item!("1 with its sign, or NaN for a NaN." signum);
        $item!("`self` to the power of `exponent`." powf exponent);
        $item!("The angle of the point `(x, self)`." atan2 x);
        $item!("The length of the vector `(self, other)`." hypot other);
        $item!("Its magnitude, with the sign of `sign`." copysign sign);
        $item!("The least remainder that is not negative." rem_euclid divisor);
    };
}

macro_rules! provided {
    ($doc:literal $name:ident $($other:ident)?) => {
        #[doc = $doc]
        #[inline(always)]
        fn $name(self $(, $other: Self)?) -> Self {
            Self::from_f32(self.to_f32().$name($($other.to_f32())?))
        }
    };
}

/// [`f16`](struct@f16), [`bf16`], `f32` or `f64`, for a kernel that serves them all.
///
/// The 16-bit types compute roots and the like in `f32`, and round the result. The trait cannot be implemented outside
/// this crate.
///
/// ```
/// use warploom::{bf16, float::Float, prelude::*};
///
/// #[kernel]
/// fn silu<T: Float>(mut values: Output<T>) {
///     for (_, x) in values.iter_mut() {
///         *x = *x / (T::ONE + (-*x).exp());
///     }
/// }
///
/// let gpu = Device::open()?;
/// let mut values = gpu.upload(&[0.0, 20.0].map(bf16::from_f32))?;
/// silu::launch(&gpu, Grid::cover(2), &mut values)?;
/// assert_eq!(values.to_vec()?, [0.0, 20.0].map(bf16::from_f32));
/// # Ok::<(), warploom::Error>(())
/// ```
pub trait Float:
    AtomicValue
    + Default
    + Debug
    + Display
    + PartialOrd
    + Send
    + Sync
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + core::iter::Sum
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// The step from 1 to the next value.
    const EPSILON: Self;
    /// The smallest finite value.
    const MIN: Self;
    /// The largest finite value.
    const MAX: Self;
    /// ∞.
    const INFINITY: Self;
    /// −∞.
    const NEG_INFINITY: Self;
    /// Not a number.
    const NAN: Self;

    /// The nearest value.
    fn from_f32(value: f32) -> Self;
    /// The nearest value. For a 16-bit type, `from_f32` is much faster.
    fn from_f64(value: f64) -> Self;
    /// The nearest `f32`.
    fn to_f32(self) -> f32;
    /// The same value.
    fn to_f64(self) -> f64;
    /// `self * factor + addend`, rounded once.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// The magnitude.
    fn abs(self) -> Self;
    /// The lesser value. Any number wins over NaN.
    fn min(self, other: Self) -> Self;
    /// The greater value. Any number wins over NaN.
    fn max(self, other: Self) -> Self;
    /// Whether it is not a number.
    fn is_nan(self) -> bool;
    /// Whether it is neither infinite nor NaN.
    fn is_finite(self) -> bool;

    /// `self` to the power of `exponent`.
    #[inline(always)]
    fn powi(self, exponent: i32) -> Self {
        Self::from_f32(self.to_f32().powi(exponent))
    }

    /// The nearest value from `min` to `max`. A NaN stays one.
    #[inline(always)]
    fn clamp(self, min: Self, max: Self) -> Self {
        let raised = if self < min { min } else { self };
        if raised > max { max } else { raised }
    }

    functions!(provided);
}

/// Methods that call the type's own of the same name.
macro_rules! inherent {
    ($doc:literal $name:ident $($other:ident)?) => {
        inherent!($name($($other)?) -> Self;);
    };
    ($($name:ident($($argument:ident),*) -> $result:ty;)*) => {$(
        #[inline(always)]
        fn $name(self $(, $argument: Self)*) -> $result {
            Self::$name(self $(, $argument)*)
        }
    )*};
}

macro_rules! float {
    ($ty:ident, $zero:expr, $one:expr, $from_f32:expr, $from_f64:expr, $to_f32:expr; $($more:tt)*) => {
        impl Float for $ty {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            const EPSILON: Self = Self::EPSILON;
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;
            const INFINITY: Self = Self::INFINITY;
            const NEG_INFINITY: Self = Self::NEG_INFINITY;
            const NAN: Self = Self::NAN;

            #[inline(always)]
            fn from_f32(value: f32) -> Self {
                $from_f32(value)
            }

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                $from_f64(value)
            }

            #[inline(always)]
            fn to_f32(self) -> f32 {
                $to_f32(self)
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            inherent! {
                mul_add(factor, addend) -> Self;
                abs() -> Self;
                min(other) -> Self;
                max(other) -> Self;
                is_nan() -> bool;
                is_finite() -> bool;
            }
            $($more)*
        }
    };
}

float!(f16, f16::ZERO, f16::ONE, f16::from_f32, f16::from_f64, f32::from;);
float!(bf16, bf16::ZERO, bf16::ONE, bf16::from_f32, bf16::from_f64, f32::from;);
float!(f32, 0.0, 1.0, f32::from, |value| value as f32, f32::from;);
float!(f64, 0.0, 1.0, f64::from, f64::from, |value| value as f32;
    functions!(inherent);

    #[inline(always)]
    fn powi(self, exponent: i32) -> Self {
        Self::powi(self, exponent)
    }
);
