//! Approximate `f32` maths on the special-function units: CUDA's `__sinf`, `__expf` and the like.
//!
//! `x.sin()` and Rust's other methods are accurate, and take tens of instructions. These take one to three, and are
//! good to about 22 bits. Except in [`tanh`], subnormal arguments and results become zero.
//!
//! A kernel with `fast_math = true` gets these for Rust's own methods and for `/`. On the host they use the accurate
//! methods, so a helper that calls them can be tested there, within a tolerance.
//!
//! ```
//! use warploom::prelude::*;
//!
//! #[kernel(block = 1)]
//! fn approximate(x: f32, out: &[Slot<[f32; 4]>]) {
//!     out[0].set([fast::sin(x), fast::exp(x), fast::rsqrt(x), fast::tanh(x)]);
//! }
//!
//! let gpu = Device::open()?;
//! let (x, mut out) = (0.7f32, gpu.zeros(1)?);
//! approximate::launch(&gpu, Grid::blocks(1), x, &mut out)?;
//! let exact = [x.sin(), x.exp(), x.sqrt().recip(), x.tanh()];
//! assert!(out.to_vec()?[0].iter().zip(exact).all(|(fast, exact)| (fast - exact).abs() < 1e-3));
//! # Ok::<(), warploom::Error>(())
//! ```

use crate::marker::{self, Operation};
use core::f32::consts::{LN_2, LOG2_E, LOG10_2};
use gpu_model::Arch;

const fn intrinsic(name: &'static str) -> Operation {
    Operation::new(name, "", Operation::PURE)
}

const fn instruction(code: &'static str) -> Operation {
    Operation::new(code, "=f,f", Operation::PURE)
}

/// `function`, with zero for subnormal arguments and results.
#[inline]
fn flushed(function: fn(f32) -> f32) -> impl Fn(f32) -> f32 {
    let flush = |x: f32| if x.is_subnormal() { 0f32.copysign(x) } else { x };
    move |x| flush(function(flush(x)))
}

macro_rules! units {
    ($($(#[$doc:meta])* $name:ident = $operation:expr, $on_host:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(x: f32) -> f32 {
            if !marker::in_kernel() {
                return $on_host(x);
            }
            // SAFETY: it takes one float, gives one, and does nothing else.
            let [bits] = unsafe { marker::operate(const { &$operation }, [x.to_bits().into()]) };
            f32::from_bits(bits as u32)
        }
    )*};
}

units! {
    /// The sine, within 2⁻²⁰ from −π to π, and worse the further outside.
    sin = intrinsic("llvm.nvvm.sin.approx.ftz.f"), flushed(f32::sin);
    /// The cosine, as accurate as [`sin`].
    cos = intrinsic("llvm.nvvm.cos.approx.ftz.f"), flushed(f32::cos);
    /// 2 to the power of `x`.
    // Its intrinsic has different names in LLVM 21 and 22.
    exp2 = instruction("ex2.approx.ftz.f32 $0, $1;"), flushed(f32::exp2);
    /// The logarithm to base 2. Near 1 its error is absolute, about 2⁻²².
    log2 = intrinsic("llvm.nvvm.lg2.approx.ftz.f"), flushed(f32::log2);
    /// `1 / x`.
    recip = intrinsic("llvm.nvvm.rcp.approx.ftz.f"), flushed(f32::recip);
    /// The square root.
    sqrt = intrinsic("llvm.nvvm.sqrt.approx.ftz.f"), flushed(f32::sqrt);
    /// `1 / sqrt(x)`.
    rsqrt = intrinsic("llvm.nvvm.rsqrt.approx.ftz.f"), flushed(|x| x.sqrt().recip());
    /// The hyperbolic tangent, good to 11 bits. It needs `sm_75`.
    tanh = instruction("tanh.approx.f32 $0, $1;").since("`fast::tanh`", Arch::Sm75, 70), f32::tanh;
}

/// e to the power of `x`. Its error grows with `x`, by about one unit in the last place for each 1.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    exp2(x * LOG2_E)
}

/// The natural logarithm, as accurate as [`log2`].
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    log2(x) * LN_2
}

/// The logarithm to base 10, as accurate as [`log2`].
#[inline(always)]
pub fn log10(x: f32) -> f32 {
    log2(x) * LOG10_2
}

/// `x` to the power of `y`, for positive `x`, as `exp2(y * log2(x))`.
#[inline(always)]
pub fn powf(x: f32, y: f32) -> f32 {
    exp2(y * log2(x))
}

/// The tangent, as `sin(x) / cos(x)`.
#[inline(always)]
pub fn tan(x: f32) -> f32 {
    div(sin(x), cos(x))
}

/// `x / y`, as `x * recip(y)`: CUDA's `__fdividef`. It is zero where `y` is beyond ±2¹²⁶.
#[inline(always)]
pub fn div(x: f32, y: f32) -> f32 {
    x * recip(y)
}
