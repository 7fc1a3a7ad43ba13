//! The types that `sum`, `min` and `max` take.

use super::instruction::Redux;
use crate::{bf16, bf16x2, f16, f16x2};
use bytemuck::Pod;

/// An integer, a float or a packed pair, which warps and blocks can `sum` and take the `min` and `max` of.
///
/// For other types and operations there is `reduce`. The trait cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number", note = "`reduce` takes any `Pod` type")]
pub trait Number: Pod + core::ops::Add<Output = Self> {
    /// The instructions for the sum, the minimum and the maximum. No other crate can name their type.
    #[doc(hidden)]
    const REDUX: Option<[Redux; 3]>;
    #[doc(hidden)]
    fn least(self, other: Self) -> Self;
    #[doc(hidden)]
    fn greatest(self, other: Self) -> Self;
}

macro_rules! numbers {
    ($redux:expr; $($ty:ty)*) => {$(
        impl Number for $ty {
            const REDUX: Option<[Redux; 3]> = $redux;

            #[inline(always)]
            fn least(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline(always)]
            fn greatest(self, other: Self) -> Self {
                self.max(other)
            }
        }
    )*};
}

numbers!(Some([Redux::Add, Redux::Min, Redux::Max]); i32);
numbers!(Some([Redux::Add, Redux::UnsignedMin, Redux::UnsignedMax]); u32);
numbers!(None; u8 u16 u64 u128 usize i8 i16 i64 i128 isize f32 f64 f16 bf16 f16x2 bf16x2);
