//! What `ptx!` expands to.

use crate::declare::{Integer, integer};
use crate::marker::Operation;
use crate::{bf16, bf16x2, f16, f16x2};
use core::{convert::identity, ptr};

/// A type that fits one PTX register.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an operand of `ptx!`",
    label = "PTX has no register of this type",
    note = "operands are `bool`, numbers of 16, 32 and 64 bits, packed pairs and raw pointers"
)]
pub trait Operand: Copy {
    /// LLVM's letter for the register's class.
    const CLASS: u8;
    /// Its bits.
    fn to_word(self) -> u64;
    /// The value of the low bits.
    fn from_word(word: u64) -> Self;
}

macro_rules! operands {
    ($($class:literal: $($ty:ty),* => $to:expr, $from:expr;)*) => {$($(
        impl Operand for $ty {
            const CLASS: u8 = $class;

            #[inline(always)]
            fn to_word(self) -> u64 {
                $to(self) as u64
            }

            #[inline(always)]
            fn from_word(word: u64) -> Self {
                $from(word as _)
            }
        }
    )*)*};
}

operands! {
    b'b': bool => u8::from, |bit: u8| bit & 1 == 1;
    b'h': u16, i16 => identity, identity;
    b'r': u32, i32 => identity, identity;
    b'l': u64, i64, usize, isize => identity, identity;
    b'h': f16, bf16 => Self::to_bits, Self::from_bits;
    b'r': f16x2, bf16x2 => Self::to_bits, Self::from_bits;
    b'f': f32 => Self::to_bits, Self::from_bits;
    b'd': f64 => Self::to_bits, Self::from_bits;
}

impl<T> Operand for *const T {
    const CLASS: u8 = b'l';

    #[inline(always)]
    fn to_word(self) -> u64 {
        self.expose_provenance() as u64
    }

    #[inline(always)]
    fn from_word(word: u64) -> Self {
        ptr::with_exposed_provenance(word as usize)
    }
}

impl<T> Operand for *mut T {
    const CLASS: u8 = b'l';

    #[inline(always)]
    fn to_word(self) -> u64 {
        self.cast_const().to_word()
    }

    #[inline(always)]
    fn from_word(word: u64) -> Self {
        <*const T>::from_word(word).cast_mut()
    }
}

/// The operation whose constraints were put together from its operands' classes.
pub const fn operation(code: &'static str, constraints: &'static [u8], flags: u32) -> Operation {
    match str::from_utf8(constraints) {
        Ok(constraints) => Operation::new(code, constraints, flags),
        Err(_) => panic!("a register's class is a letter"),
    }
}

/// The bits of a `const` operand. PTX reads a negative number as two's complement, so a large `u64` is safe too.
pub const fn immediate<T: Integer>(value: T) -> i64 {
    if size_of::<T>() < 8 {
        return integer(value);
    }
    // SAFETY: it is a primitive integer of eight bytes.
    unsafe { core::mem::transmute_copy(&value) }
}
