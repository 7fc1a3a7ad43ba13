//! The types that a radix sort can order.

use crate::element::Element;
use std::cmp::{Ordering, Reverse};
use warploom::{bf16, f16};

/// A type that is sorted by its bytes: an integer, a float, `bool`, `char`, a `Reverse` of one, or a tuple of up to
/// four.
///
/// The order is that of `Ord`, and for floats that of `total_cmp`. No other crate can implement it, since the sort's
/// safety rests on it. To sort by anything else, use a key function or a comparison.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a key that a radix sort can order",
    note = "keys are integers, floats, `bool`, `char`, and `Reverse` or tuples of those",
    note = "for any other order, use `sort_by`, as in `sort_by(Ord::cmp)`"
)]
pub trait SortKey: Element + Digits {}

#[allow(unreachable_pub)]
pub trait Digits: Copy {
    /// How many digits it has, of eight bits each.
    const DIGITS: usize;
    /// Whether any bits are a valid value.
    const IS_PLAIN: bool;
    /// The values whose every digit is as small, and as great, as it can be.
    const EXTREMES: [Self; 2];

    /// Digit 0 is the least significant.
    fn digit(self, index: u32) -> u8;

    fn compare(&self, other: &Self) -> Ordering;
}

/// `$ordered` is an unsigned integer that has the same order.
macro_rules! scalars {
    ($($ty:ty: $is_plain:literal, $extremes:expr, |$key:ident| $ordered:expr;)*) => {$(
        impl SortKey for $ty {}

        impl Digits for $ty {
            const DIGITS: usize = size_of::<$ty>();
            const IS_PLAIN: bool = $is_plain;
            const EXTREMES: [Self; 2] = $extremes;

            #[inline(always)]
            fn digit(self, index: u32) -> u8 {
                let $key = self;
                $ordered.wrapping_shr(8 * index) as u8
            }

            #[inline(always)]
            fn compare(&self, other: &Self) -> Ordering {
                let ordered = |$key: Self| $ordered;
                ordered(*self).cmp(&ordered(*other))
            }
        }
    )*};
}

macro_rules! integers {
    ($($unsigned:ty, $signed:ty;)*) => {$(
        scalars! {
            $unsigned: true, [Self::MIN, Self::MAX], |key| key;
            $signed: true, [Self::MIN, Self::MAX], |key| (key ^ Self::MIN).cast_unsigned();
        }
    )*};
}

/// The sign bit of a positive number is flipped, and every bit of a negative one.
macro_rules! floats {
    ($($ty:ty, $signed:ty;)*) => {$(
        scalars! {
            $ty: true, [Self::from_bits(!0), Self::from_bits(!0 >> 1)], |key| {
                let bits = key.to_bits().cast_signed();
                (bits ^ (bits >> (<$signed>::BITS - 1) | <$signed>::MIN)).cast_unsigned()
            };
        }
    )*};
}

integers!(u8, i8; u16, i16; u32, i32; u64, i64; u128, i128; usize, isize;);
floats!(f16, i16; bf16, i16; f32, i32; f64, i64;);
scalars! {
    bool: false, [false, true], |key| u8::from(key);
    char: false, [char::MIN, char::MAX], |key| u32::from(key);
}

impl<K: SortKey> SortKey for Reverse<K> {}

impl<K: Digits> Digits for Reverse<K> {
    const DIGITS: usize = K::DIGITS;
    const IS_PLAIN: bool = K::IS_PLAIN;
    const EXTREMES: [Self; 2] = [Reverse(K::EXTREMES[1]), Reverse(K::EXTREMES[0])];

    #[inline(always)]
    fn digit(self, index: u32) -> u8 {
        !self.0.digit(index)
    }

    #[inline(always)]
    fn compare(&self, other: &Self) -> Ordering {
        other.0.compare(&self.0)
    }
}

/// Each tuple is given by its fields, and then by the same from last to first.
macro_rules! tuples {
    ($([$($name:ident $field:tt),*] [$($later:ident $later_field:tt),*])*) => {$(
        impl<$($name: SortKey),*> SortKey for ($($name,)*) {}

        impl<$($name: Digits),*> Digits for ($($name,)*) {
            const DIGITS: usize = 0 $(+ $name::DIGITS)*;
            const IS_PLAIN: bool = $($name::IS_PLAIN)&&*;
            const EXTREMES: [Self; 2] = [($($name::EXTREMES[0],)*), ($($name::EXTREMES[1],)*)];

            #[inline(always)]
            fn digit(self, index: u32) -> u8 {
                let mut end = 0;
                $(
                    end += $later::DIGITS as u32;
                    if index < end {
                        return self.$later_field.digit(index + $later::DIGITS as u32 - end);
                    }
                )*
                0
            }

            #[inline(always)]
            fn compare(&self, other: &Self) -> Ordering {
                Ordering::Equal $(.then_with(|| self.$field.compare(&other.$field)))*
            }
        }
    )*};
}

tuples! {
    [A 0, B 1] [B 1, A 0]
    [A 0, B 1, C 2] [C 2, B 1, A 0]
    [A 0, B 1, C 2, D 3] [D 3, C 2, B 1, A 0]
}
