//! The types and helpers that random functions use.

use crate::Word;

pub(crate) static PRIMES: [u16; 13] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 65521];

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Record<A, B>(pub(crate) A, pub(crate) B);

#[derive(Clone, Copy, Default)]
pub(crate) enum Choice<A, B> {
    #[default]
    Neither,
    One(A),
    Two(A, B),
}

impl<A: Default, B> Choice<A, B> {
    pub(crate) fn first(self) -> A {
        match self {
            Choice::Neither => A::default(),
            Choice::One(first) | Choice::Two(first, _) => first,
        }
    }
}

pub(crate) trait Tame {
    /// The same value, with one pattern of bits for every NaN.
    fn tame(self) -> Self;
}

pub(crate) trait Digest: Copy {
    /// Folds the value into `before`, so that a change to either changes the result.
    fn digest(self, before: u64) -> u64;
}

macro_rules! floats {
    ($($ty:ident)*) => {$(
        impl Tame for $ty {
            fn tame(self) -> $ty {
                // In integers, since LLVM may take one NaN for another.
                let is_nan = self.to_bits() << 1 > $ty::INFINITY.to_bits() << 1;
                $ty::from_bits(if is_nan { $ty::NAN.to_bits() } else { self.to_bits() })
            }
        }

        impl Digest for $ty {
            fn digest(self, before: u64) -> u64 {
                self.tame().to_bits().digest(before)
            }
        }
    )*};
}
floats!(f32 f64);

macro_rules! integers {
    ($($ty:ident)*) => {$(
        impl Digest for $ty {
            fn digest(self, before: u64) -> u64 {
                before.wrapping_mul(1021).wrapping_add(self as u64)
            }
        }
    )*};
}
integers!(bool u8 i8 u16 i16 u32 i32 u64 i64 usize isize);

impl Digest for u128 {
    fn digest(self, before: u64) -> u64 {
        (self as u64, (self >> 64) as u64).digest(before)
    }
}

impl Digest for i128 {
    fn digest(self, before: u64) -> u64 {
        self.cast_unsigned().digest(before)
    }
}

impl Digest for &u32 {
    fn digest(self, before: u64) -> u64 {
        (*self).digest(before)
    }
}

impl<W: Word> Digest for &W {
    fn digest(self, before: u64) -> u64 {
        self.get().digest(before)
    }
}

impl Digest for &[u32] {
    fn digest(self, before: u64) -> u64 {
        (self.len(), (self.first(), self.last())).digest(before)
    }
}

impl<T: Digest, const N: usize> Digest for [T; N] {
    fn digest(self, mut before: u64) -> u64 {
        for &element in &self {
            before = element.digest(before);
        }
        before
    }
}

impl<A: Digest, B: Digest> Digest for (A, B) {
    fn digest(self, before: u64) -> u64 {
        self.1.digest(self.0.digest(before))
    }
}

impl<A: Digest, B: Digest> Digest for Record<A, B> {
    fn digest(self, before: u64) -> u64 {
        self.1.digest(self.0.digest(before))
    }
}

impl<T: Digest> Digest for Option<T> {
    fn digest(self, before: u64) -> u64 {
        match self {
            Some(value) => value.digest(before),
            None => !before,
        }
    }
}

impl<A: Digest, B: Digest> Digest for Choice<A, B> {
    fn digest(self, before: u64) -> u64 {
        match self {
            Choice::Neither => !before,
            Choice::One(one) => one.digest(before),
            Choice::Two(first, second) => second.digest(first.digest(before)),
        }
    }
}
