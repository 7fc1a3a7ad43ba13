//! The number formats that tensor cores multiply.

use super::{Accumulator, AnyAccumulator, IntegerAccumulator};
use crate::{bf16, bf16x2, e4m3, e5m2, f16, f16x2};
use bytemuck::{Pod, Zeroable};

/// TensorFloat-32: an `f32` of which tensor cores read the sign, the exponent and ten bits of the fraction.
///
/// Any `f32` may be cast to one, which truncates it. [`tf32::from_f32`] rounds.
#[allow(non_camel_case_types)]
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct tf32(u32);

// SAFETY: it is a `u32`.
unsafe impl Zeroable for tf32 {}
// SAFETY: it is a `u32`.
unsafe impl Pod for tf32 {}

impl tf32 {
    const UNREAD: u32 = (1 << 13) - 1;

    /// The nearest one, with ties away from zero as in CUDA.
    #[inline]
    pub const fn from_f32(value: f32) -> tf32 {
        let bits = if value.is_nan() { f32::NAN.to_bits() } else { value.to_bits() + tf32::UNREAD.div_ceil(2) };
        tf32(bits & !tf32::UNREAD)
    }

    /// The value that tensor cores read.
    #[inline]
    pub const fn to_f32(self) -> f32 {
        f32::from_bits(self.0 & !tf32::UNREAD)
    }
}

impl core::fmt::Debug for tf32 {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.to_f32().fmt(f)
    }
}

/// What tensor cores multiply: an [`Element`], `i8` or `u8`.
///
/// The trait cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "tensor cores multiply `f16`, `bf16`, `tf32`, `e4m3`, `e5m2`, `i8` or `u8`, not `{Self}`"
)]
pub trait Operand: Pod + Multiplies<Self> + sealed::Format {
    /// What its products are added to: an [`Accumulator`], or for integers an [`IntegerAccumulator`].
    type Accumulator: AnyAccumulator;
}

/// Says that a left factor of this type can have a right factor of `U`: the same type, the other 8-bit float, or the
/// other 8-bit integer.
#[diagnostic::on_unimplemented(message = "tensor cores cannot multiply `{Self}` by `{U}`")]
pub trait Multiplies<U>: sealed::Pair<U> {}

/// The floats that tensor cores multiply: [`f16`](struct@f16), [`bf16`], [`tf32`], [`e4m3`] or [`e5m2`].
///
/// The trait cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(message = "this needs `f16`, `bf16`, `tf32`, `e4m3` or `e5m2`, not `{Self}`")]
pub trait Element: Operand<Accumulator = Accumulator> {
    /// The depth of one product: 16, or 8 for `tf32`, or 32 for 8-bit types.
    const K: usize = Self::DEPTH;
}

/// The 16-bit elements, which can be transposed on their way and packed from sums.
#[diagnostic::on_unimplemented(message = "this needs `f16` or `bf16`, not `{Self}`")]
pub trait Half: Element + sealed::Pack {
    /// The nearest values. From `sm_80` on, this is one instruction.
    #[inline(always)]
    fn pair_from_f32([low, high]: [f32; 2]) -> [Self; 2] {
        bytemuck::cast(Self::pack(low, high))
    }
}

pub(crate) mod sealed {
    pub trait Format: Sized {
        /// As PTX spells it.
        const NAME: &str;
        const PER_REGISTER: usize = 4 / size_of::<Self>();
        /// Of one product.
        const DEPTH: usize = 32 / size_of::<Self>();
        /// For an 8-bit float, turns two into an `f16x2`.
        const WIDEN: Option<fn(u16) -> u32> = None;

        fn bits(self) -> u32;
    }

    pub trait Pair<U> {}

    pub trait Pack {
        /// Rounds two numbers to the nearest, into one register.
        fn pack(low: f32, high: f32) -> u32;
    }
}

macro_rules! operands {
    ($($accumulator:ident: $($ty:ty),*;)*) => {$($(
        impl Operand for $ty {
            type Accumulator = $accumulator;
        }
        pairs!($ty, $ty);
    )*)*};
}

macro_rules! pairs {
    ($($left:ty, $right:ty);*) => {$(
        impl Multiplies<$right> for $left {}
        impl sealed::Pair<$right> for $left {}
    )*};
}

operands! {
    Accumulator: f16, bf16, tf32, e4m3, e5m2;
    IntegerAccumulator: i8, u8;
}
pairs!(e4m3, e5m2; e5m2, e4m3; i8, u8; u8, i8);

impl Element for tf32 {}
impl Element for e4m3 {}
impl Element for e5m2 {}

macro_rules! bytes {
    ($($ty:ident $name:literal $widen:expr;)*) => {$(
        impl sealed::Format for $ty {
            const NAME: &str = $name;
            const WIDEN: Option<fn(u16) -> u32> = $widen;

            #[inline(always)]
            fn bits(self) -> u32 {
                bytemuck::cast::<Self, u8>(self).into()
            }
        }
    )*};
}

bytes! {
    e4m3 ".e4m3" Some(|pair| e4m3::pair_to_f16(bytemuck::cast(pair)).to_bits());
    e5m2 ".e5m2" Some(|pair| e5m2::pair_to_f16(bytemuck::cast(pair)).to_bits());
    i8 ".s8" None;
    u8 ".u8" None;
}

impl sealed::Format for tf32 {
    const NAME: &str = ".tf32";

    #[inline(always)]
    fn bits(self) -> u32 {
        self.0
    }
}

macro_rules! halves {
    ($($ty:ident in $pair:ident),*) => {$(
        impl Element for $ty {}
        impl Half for $ty {}

        impl sealed::Format for $ty {
            const NAME: &str = concat!(".", stringify!($ty));

            #[inline(always)]
            fn bits(self) -> u32 {
                self.to_bits().into()
            }
        }

        impl sealed::Pack for $ty {
            #[inline(always)]
            fn pack(low: f32, high: f32) -> u32 {
                bytemuck::cast($pair::from_f32([low, high]))
            }
        }
    )*};
}
halves!(f16 in f16x2, bf16 in bf16x2);
