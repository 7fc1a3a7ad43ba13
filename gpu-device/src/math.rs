//! The functions of CUDA's maths library that `f32` and `f64` have no stable method for, under CUDA's names.
//!
//! They come from NVIDIA's libdevice, so they are as accurate as in CUDA: most to a few units in the last place. They
//! give a NaN outside their domains, and work only inside a kernel.
//!
//! ```
//! use warploom::{math, prelude::*};
//!
//! #[kernel]
//! fn gelu(values: &[Slot<f32>]) {
//!     for i in grid::stride(values.len()) {
//!         values[i].update(|x| 0.5 * x * (1.0 + math::erf(x * std::f32::consts::FRAC_1_SQRT_2)));
//!     }
//! }
//!
//! let gpu = Device::open()?;
//! let mut values = gpu.upload(&[1.0])?;
//! gelu::launch(&gpu, Grid::cover(1), &mut values)?;
//! assert!((values.to_vec()?[0] - 0.841_344_7).abs() < 1e-6);
//! # Ok::<(), warploom::Error>(())
//! ```

use crate::marker::{self, Operation};

/// `f32` or `f64`. The trait cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(message = "the functions of `math` take `f32` or `f64`, not `{Self}`")]
pub trait Float: Copy + sealed::Float {}

impl Float for f32 {}
impl Float for f64 {}

mod sealed {
    /// Converts to and from an operation's operand.
    pub trait Float: Sized {
        fn to_operand(value: Self) -> u64;
        fn from_operand(bits: u64) -> Self;
        /// `jn` by the first term of its series, if `x` is so small that the rest is lost in rounding.
        fn small_jn(order: u32, x: Self) -> Option<Self>;
    }

    macro_rules! floats {
        ($($ty:ident)*) => {$(
            impl Float for $ty {
                #[inline(always)]
                fn to_operand(value: $ty) -> u64 {
                    value.to_bits().into()
                }

                #[inline(always)]
                fn from_operand(bits: u64) -> $ty {
                    $ty::from_bits(bits as _)
                }

                #[inline(always)]
                fn small_jn(order: u32, x: $ty) -> Option<$ty> {
                    // From order 64 every such term is zero, and only its sign still changes.
                    let factors = order.min(64 + order % 2);
                    (x * x < $ty::EPSILON && order < 1 << 31).then(|| (1..factors + 1).fold(1.0, |term, k| term * x / (2 * k) as $ty))
                }
            }
        )*};
    }
    floats!(f32 f64);
}

/// Calls libdevice's function `$name` for the caller's `T`, given its constraints for `f32` and for `f64`.
macro_rules! call {
    ($name:ident, $single:expr, $double:expr; $($input:expr),*) => {{
        const SINGLE: &Operation = &Operation::new(concat!("__nv_", stringify!($name), "f"), $single, Operation::PURE);
        const DOUBLE: &Operation = &Operation::new(concat!("__nv_", stringify!($name)), $double, Operation::PURE);
        let inputs = [$($input),*];
        // SAFETY: the constraints are the function's signature, and it does nothing but compute its outputs.
        unsafe { marker::operate(const { if size_of::<T>() == 4 { SINGLE } else { DOUBLE } }, inputs) }
    }};
}

/// Functions whose arguments and result are all floats.
macro_rules! functions {
    (@each $argument:ident $text:literal) => { $text };
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*);)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<T: Float>($($argument: T),*) -> T {
            let [result] = call!(
                $name,
                concat!("=f" $(, functions!(@each $argument ",f"))*),
                concat!("=d" $(, functions!(@each $argument ",d"))*);
                $(T::to_operand($argument)),*
            );
            T::from_operand(result)
        }
    )*};
}

functions! {
    /// The error function.
    erf(x);
    /// `1 - erf(x)`, accurate even where that is tiny.
    erfc(x);
    /// `exp(x²) * erfc(x)`, accurate even where `erfc` underflows.
    erfcx(x);
    /// The inverse of [`erf`], from −1 to 1.
    erfinv(x);
    /// The inverse of [`erfc`], from 0 to 2.
    erfcinv(x);
    /// The cumulative distribution function of the standard normal distribution.
    normcdf(x);
    /// The inverse of [`normcdf`], from 0 to 1.
    normcdfinv(x);
    /// The gamma function.
    tgamma(x);
    /// The natural logarithm of the gamma function's absolute value.
    lgamma(x);
    /// The Bessel function of the first kind and order 0. Beyond ±8 the error of the Bessel functions is absolute.
    j0(x);
    /// The Bessel function of the first kind and order 1.
    j1(x);
    /// The Bessel function of the second kind and order 0, for positive `x`.
    y0(x);
    /// The Bessel function of the second kind and order 1, for positive `x`.
    y1(x);
    /// The modified Bessel function of the first kind and order 0.
    cyl_bessel_i0(x);
    /// The modified Bessel function of the first kind and order 1.
    cyl_bessel_i1(x);
    /// `sin(π * x)`. It is faster than `sin`, and the product is not rounded.
    sinpi(x);
    /// `cos(π * x)`. It is faster than `cos`, and the product is not rounded.
    cospi(x);
    /// 10 to the power of `x`.
    exp10(x);
    /// `1 / sqrt(x)`, within 2 units in the last place. It takes subnormals, which `fast::rsqrt` flushes.
    rsqrt(x);
    /// `1 / cbrt(x)`.
    rcbrt(x);
    /// `1 / hypot(x, y)`.
    rhypot(x, y);
    /// The length of a vector, with no overflow or underflow on the way.
    norm3d(x, y, z);
    /// The length of a vector, with no overflow or underflow on the way.
    norm4d(x, y, z, w);
    /// `1 / norm3d(x, y, z)`.
    rnorm3d(x, y, z);
    /// `1 / norm4d(x, y, z, w)`.
    rnorm4d(x, y, z, w);
    /// `x - n * y` exactly, for the integer `n` that is nearest to `x / y`, or the even one of two.
    remainder(x, y);
    /// The float that follows `x` in the direction of `towards`.
    nextafter(x, towards);
    /// [`ilogb`] as a float: −∞ for zero, ∞ for an infinity, and a NaN for a NaN.
    logb(x);
}

/// The Bessel function of the first kind. It takes time in proportion to `order`, and is a NaN from order 2³¹.
#[inline(always)]
pub fn jn<T: Float>(order: u32, x: T) -> T {
    // libdevice gives a NaN at and near zero.
    T::small_jn(order, x).unwrap_or_else(|| {
        let [result] = call!(jn, "=f,r,f", "=d,r,d"; order.into(), T::to_operand(x));
        T::from_operand(result)
    })
}

/// The Bessel function of the second kind, for positive `x`. Its `order` is as for [`jn`].
#[inline(always)]
pub fn yn<T: Float>(order: u32, x: T) -> T {
    let [result] = call!(yn, "=f,r,f", "=d,r,d"; order.into(), T::to_operand(x));
    T::from_operand(result)
}

/// [`sinpi`] and [`cospi`] together.
#[inline(always)]
pub fn sincospi<T: Float>(x: T) -> (T, T) {
    let [sin, cos] = call!(sincospi, "=*f,=*f,f", "=*d,=*d,d"; T::to_operand(x));
    (T::from_operand(sin), T::from_operand(cos))
}

/// `x` times 2 to the power of `exponent`: C's `ldexp`, and its `scalbn`.
#[inline(always)]
pub fn ldexp<T: Float>(x: T, exponent: i32) -> T {
    let [result] = call!(ldexp, "=f,f,r", "=d,d,r"; T::to_operand(x), exponent.cast_unsigned().into());
    T::from_operand(result)
}

/// The fraction and the exponent from which [`ldexp`] gives `x`. The fraction's size is at least 0.5 and below 1.
///
/// For zero, an infinity or a NaN they are `x` and 0.
#[inline(always)]
pub fn frexp<T: Float>(x: T) -> (T, i32) {
    let [fraction, exponent] = call!(frexp, "=f,=*r,f", "=d,=*r,d"; T::to_operand(x));
    (T::from_operand(fraction), exponent as i32)
}

/// `floor(log2(|x|))` exactly. It is `i32::MIN` for zero or a NaN, and `i32::MAX` for an infinity.
#[inline(always)]
pub fn ilogb<T: Float>(x: T) -> i32 {
    let [exponent] = call!(ilogb, "=r,f", "=r,d"; T::to_operand(x));
    exponent as i32
}

/// The [`remainder`], and a number with the sign of its quotient `n` and at least the three low bits of `|n|`.
#[inline(always)]
pub fn remquo<T: Float>(x: T, y: T) -> (T, i32) {
    let [remainder, quotient] = call!(remquo, "=f,=*r,f,f", "=d,=*r,d,d"; T::to_operand(x), T::to_operand(y));
    (T::from_operand(remainder), quotient as i32)
}
