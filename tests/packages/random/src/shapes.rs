//! The types and helpers that the shapes use.

use crate::Entry;

/// Folds `word` into `sum`, so that the order matters.
pub(crate) fn mix(sum: u32, word: u32) -> u32 {
    sum.wrapping_mul(31).wrapping_add(word)
}

/// Lets one closure serve for any item of an iterator or a stack.
pub(crate) trait Key {
    /// Depends on every part of the value, or on both ends of a slice.
    fn key(&self) -> u32;
}

/// An item of a stack.
pub(crate) trait Make {
    /// Some value that depends on `word`.
    fn of(word: u32) -> Self;
}

macro_rules! numbers {
    ($($ty:ident)*) => {$(
        impl Key for $ty {
            fn key(&self) -> u32 {
                *self as u32
            }
        }

        impl Make for $ty {
            fn of(word: u32) -> $ty {
                word as $ty
            }
        }
    )*};
}
numbers!(u8 u16 u32 usize f32);

impl<T: Key> Key for &T {
    fn key(&self) -> u32 {
        T::key(self)
    }
}

impl<T: Key> Key for &[T] {
    fn key(&self) -> u32 {
        (self.len(), (self.first(), self.last())).key()
    }
}

impl<T: Key> Key for Option<T> {
    fn key(&self) -> u32 {
        self.as_ref().map_or(77, T::key)
    }
}

impl<A: Key, B: Key> Key for (A, B) {
    fn key(&self) -> u32 {
        mix(self.0.key(), self.1.key())
    }
}

impl<A: Make, B: Make> Make for (A, B) {
    fn of(word: u32) -> Self {
        (A::of(word), B::of(word >> 8))
    }
}

impl<T: Key + Copy, const N: usize> Key for [T; N] {
    fn key(&self) -> u32 {
        self.iter().fold(0, |sum, element| mix(sum, element.key()))
    }
}

impl<T: Make + Copy, const N: usize> Make for [T; N] {
    fn of(word: u32) -> Self {
        [T::of(word); N]
    }
}

impl Key for Entry {
    fn key(&self) -> u32 {
        mix(self.key, self.value) ^ u32::from(self.halves[1]) ^ u32::from(self.bytes[2])
    }
}

/// The state of a scanner.
#[derive(Clone, Copy)]
pub(crate) enum Mode {
    Start,
    Word,
    Number,
    Quote,
    Escape,
}

impl Mode {
    pub(crate) fn of(word: u32) -> Mode {
        match word % 5 {
            0 => Mode::Start,
            1 => Mode::Word,
            2 => Mode::Number,
            3 => Mode::Quote,
            _ => Mode::Escape,
        }
    }
}
