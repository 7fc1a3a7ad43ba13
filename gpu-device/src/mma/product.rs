//! The `mma` instruction, for each pair of types.

use super::{A, Accumulator, B, IntegerAccumulator, Multiplies, Operand};
use crate::f16;
use crate::marker::{self, Operation};
use crate::template::{Template, instruction};
use bytemuck::Pod;
use core::{array::from_fn, fmt::Debug, marker::PhantomData};

/// An [`Accumulator`] or an [`IntegerAccumulator`], for code that is generic over its [`Operand`].
///
/// The trait cannot be implemented outside this crate.
pub trait AnyAccumulator: Copy + Debug + Default + sealed::Registers {
    /// `f32` or `i32`.
    type Sum: Pod + Send;

    /// The sums that this lane holds, in the order of [`Accumulator::positions`].
    fn sums(self) -> [Self::Sum; 4];

    /// The fragment of those sums.
    fn from_sums(sums: [Self::Sum; 4]) -> Self;

    /// Adds `a × b`: `mma`. The whole warp calls it.
    ///
    /// Before `sm_89`, 8-bit floats are multiplied as `f16`.
    #[inline(always)]
    fn add_product<T, U>(&mut self, a: A<T>, b: B<U>)
    where
        T: Operand<Accumulator = Self> + Multiplies<U>,
        U: Operand,
    {
        let mut sums: [u32; 4] = self.sums().map(bytemuck::cast);
        match (T::WIDEN, U::WIDEN) {
            (Some(left), Some(right)) if marker::arch() < 89 => {
                // Each product takes half of every register. Both factors thereby put K in the same new order.
                for shift in [0, 16] {
                    marker::unroll(0);
                    let a = A::<f16>(from_fn(|index| left((a.0[index] >> shift) as u16)), PhantomData);
                    let b = B::<f16>(from_fn(|index| right((b.0[index] >> shift) as u16)), PhantomData);
                    sums = mma(sums, a, b);
                }
            }
            _ => sums = mma(sums, a, b),
        }
        *self = Self::from_sums(sums.map(bytemuck::cast));
    }
}

pub(crate) mod sealed {
    pub trait Registers {
        const EMPTY: Self;
        /// As PTX spells the type.
        const NAME: &str;
        /// The constraint of a register that an instruction reads, and of one that it writes.
        const INPUT: &str;
        const OUTPUT: &str;
    }
}

macro_rules! accumulators {
    ($($ty:ident($sum:ty) $name:literal $class:literal;)*) => {$(
        impl AnyAccumulator for $ty {
            type Sum = $sum;

            #[inline(always)]
            fn sums(self) -> [$sum; 4] {
                self.0
            }

            #[inline(always)]
            fn from_sums(sums: [$sum; 4]) -> Self {
                $ty(sums)
            }
        }

        impl sealed::Registers for $ty {
            const EMPTY: Self = Self::ZERO;
            const NAME: &str = $name;
            const INPUT: &str = $class;
            const OUTPUT: &str = concat!("=", $class);
        }
    )*};
}

accumulators! {
    Accumulator(f32) ".f32" "f";
    IntegerAccumulator(i32) ".s32" "r";
}

const fn template<T: Operand, U: Operand>() -> Template {
    use sealed::Registers;
    let shape = Template::new("mma.sync.aligned.m16n8k").number(T::DEPTH).text(".row.col");
    let types = shape.text(T::Accumulator::NAME).text(T::NAME).text(U::NAME).text(T::Accumulator::NAME);
    let factors = types.text(" {").operands(T::Accumulator::OUTPUT, 4).text("}, {").operands("r", 4).text("}, {");
    factors.operands("r", 2).text("}, {").operands(T::Accumulator::INPUT, 4).text("};")
}

#[inline(always)]
fn mma<T: Operand, U: Operand>([c0, c1, c2, c3]: [u32; 4], a: A<T>, b: B<U>) -> [u32; 4] {
    const FLAGS: u32 = Operation::CONVERGENT | Operation::NO_MEMORY;
    let mma = if const { T::WIDEN.is_some() } {
        instruction!(template::<T, U>(), FLAGS, "`mma` of 8-bit floats", Sm89, 84)
    } else {
        instruction!(template::<T, U>(), FLAGS, "`mma`", Sm80, 70)
    };
    let (A([a0, a1, a2, a3], _), B([b0, b1], _)) = (a, b);
    marker::converge();
    // SAFETY: it reads and writes only registers, and any bits in them are valid.
    let sums = unsafe { marker::operate(mma, [a0, a1, a2, a3, b0, b1, c0, c1, c2, c3].map(u64::from)) };
    sums.map(|bits| bits as u32)
}
