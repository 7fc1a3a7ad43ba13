//! The tensor cores' operations.

use crate::float::Format;
use crate::lanes::Int;

/// The type of a product's factors or sums.
#[derive(Clone, Copy)]
pub(crate) enum Number {
    Float(Format),
    Integer(Int),
}

impl Number {
    /// What one takes in a register or in memory.
    pub(crate) fn stored_bytes(self) -> usize {
        match self {
            Self::Float(format) => format.bits().next_power_of_two() as usize / 8,
            Self::Integer(int) => int.bits as usize / 8,
        }
    }
}

/// The types of `D = A·B + C`.
#[derive(Clone, Copy)]
pub(crate) struct Product {
    /// Of A and of B, which have one size.
    pub factors: [Number; 2],
    pub addend: Number,
    pub result: Number,
    /// Whether integers stop at their limits, and do not wrap.
    pub saturates: bool,
}

impl Product {
    pub(crate) fn factor_bytes(self) -> usize {
        self.factors[0].stored_bytes()
    }
}

/// A is 16 by `depth`, and B is `depth` by 8.
#[derive(Clone, Copy)]
pub(crate) struct Mma {
    pub depth: usize,
    pub product: Product,
}

impl Mma {
    /// The registers in the fragments of A, B, C and D.
    pub(crate) fn registers(self) -> [usize; 4] {
        let tiles = self.depth * self.product.factor_bytes() / 16;
        [2 * tiles, tiles, self.product.addend.stored_bytes(), self.product.result.stored_bytes()]
    }
}

/// A is 64 by 32 bytes, B is 32 bytes by `columns`, and C is D.
#[derive(Clone, Copy)]
pub(crate) struct Wgmma {
    pub columns: usize,
    pub product: Product,
    pub a_in_registers: bool,
    /// For A and for B.
    pub mn_major: [bool; 2],
    pub negates: bool,
}
