//! The tensor cores' arithmetic, and the layout of their fragments.
//!
//! A fragment is made of 8-row tiles, one per register. Lane `l` holds row `l / 4` of each tile, and of that row the
//! `l % 4`th part.

use crate::float::{Format, Rounding, power_of_two};
use crate::lanes::{Lanes, WARP};
use crate::program::{Number, Product};

/// The exponent of a zero, which aligns nothing.
const NO_EXPONENT: i32 = -1000;

/// A row of A or a column of B: each number, and the exponent by which the hardware aligns it. The rest are zeros.
///
/// `DEPTH` is 32 for numbers of one byte, and otherwise 16.
#[derive(Clone, Copy)]
pub(super) struct Factors<const DEPTH: usize> {
    values: [f64; DEPTH],
    exponents: [i32; DEPTH],
}

fn split(format: Format, value: f64) -> (f64, i32) {
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(format.min_exponent());
    (value, if value == 0.0 { NO_EXPONENT } else { exponent })
}

impl<const DEPTH: usize> Factors<DEPTH> {
    /// `stored` gives each of `depth` numbers in its low bits.
    pub(super) fn new(number: Number, depth: usize, stored: impl Fn(usize) -> u64) -> Self {
        let mut factors = Self { values: [0.0; DEPTH], exponents: [NO_EXPONENT; DEPTH] };
        for k in 0..depth {
            (factors.values[k], factors.exponents[k]) = match number {
                Number::Integer(int) => (int.value(stored(k)) as f64, 0),
                Number::Float(format) => {
                    let unused = 8 * number.stored_bytes() as u32 - format.bits();
                    split(format, format.widen(stored(k) >> unused & format.mask()))
                }
            };
        }
        factors
    }

    /// The `count` rows of A's fragment, or columns of B's.
    pub(super) fn of_fragment(number: Number, registers: &[&Lanes], count: usize) -> Vec<Self> {
        let (packing, tiles) = (4 / number.stored_bytes(), count / 8);
        let stored = |row: usize, k: usize| {
            let word = registers[k / (4 * packing) * tiles + row / 8][row % 8 * 4 + k / packing % 4];
            word >> (k % packing * 32 / packing)
        };
        (0..count).map(|row| Self::new(number, registers.len() / tiles * 4 * packing, |k| stored(row, k))).collect()
    }

    pub(super) fn negate(&mut self) {
        self.values = self.values.map(|value| -value);
    }

    /// One sum, with the truncations of Hopper's tensor cores. They align its terms to the largest, and drop what lies
    /// too far below that.
    fn dot(&self, other: &Self, (addend, exponent): (f64, i32), result: Format) -> u64 {
        let kept_bits = if DEPTH == 32 { 13 } else { 25 };
        let products: [f64; DEPTH] = std::array::from_fn(|k| self.values[k] * other.values[k]);
        if products.iter().fold(!addend.is_finite(), |any, product| any | !product.is_finite()) {
            return result.narrow(products.iter().fold(addend, |sum, product| sum + product), Rounding::Zero);
        }
        let exponents = self.exponents.iter().zip(&other.exponents).map(|(a, b)| a + b);
        let scale = power_of_two(kept_bits - exponents.fold(exponent, i32::max).max(-133));
        let sum = products.iter().fold((addend * scale) as i64, |sum, product| sum + (product * scale) as i64);
        let sum = sum as f64 / scale;
        if result != Format::F32 || sum.abs() >= power_of_two(128) {
            return result.narrow(sum, Rounding::NearestEven);
        }
        result.narrow(sum, Rounding::Zero) & u64::MAX << (23 - kept_bits).max(0)
    }

    /// One sum of `mma` for 8-bit floats, which Hopper lacks. It multiplies the low and then the high half of each
    /// register as `f16`, and adds `addend` outside the tensor cores.
    fn dot_as_halves(&self, other: &Self, addend: f64, result: Format) -> u64 {
        let sum = [0, 2].into_iter().fold(0.0, |sum, half| {
            let [a, b] = [self, other].map(|factors| {
                let all: [_; 16] =
                    std::array::from_fn(|k| split(Format::F16, factors.values[k / 2 * 4 + half + k % 2]));
                Factors { values: all.map(|(value, _)| value), exponents: all.map(|(_, exponent)| exponent) }
            });
            result.widen(a.dot(&b, split(result, sum), result))
        });
        result.add(addend, sum, Rounding::NearestEven)
    }

    fn dot_of_integers(&self, other: &Self, addend: i32, saturates: bool) -> u64 {
        let sum = self.values.iter().zip(&other.values).map(|(a, b)| a * b).sum::<f64>() as i32;
        (if saturates { addend.saturating_add(sum) } else { addend.wrapping_add(sum) }).cast_unsigned().into()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Instruction {
    Mma,
    Wgmma,
}

/// The fragment of `a·b + c`, where `a` has 16 rows, and `b` a multiple of 8 columns. With no `c`, it adds zeros.
pub(super) fn multiply<const DEPTH: usize>(
    [a, b]: [&[Factors<DEPTH>]; 2],
    c: &[&Lanes],
    Product { addend, result, saturates, .. }: Product,
    instruction: Instruction,
) -> Vec<Lanes> {
    // Which register holds a lane's `i`th sum, and at which bit.
    let place = |number: Number, i: usize| if number.stored_bytes() == 4 { (i, 0) } else { (i / 2, i % 2 * 16) };
    let mut d = vec![[0; WARP]; b.len() * result.stored_bytes() / 8];
    for i in 0..b.len() / 2 {
        let ((from, from_bit), (to, to_bit)) = (place(addend, i), place(result, i));
        for lane in 0..WARP {
            let (row, column) = (&a[lane / 4 + i % 4 / 2 * 8], &b[i / 4 * 8 + lane % 4 * 2 + i % 2]);
            let bits = c.get(from).map_or(0, |register| register[lane] >> from_bit);
            let sum = match (addend, result) {
                (Number::Float(addend), Number::Float(result)) if DEPTH == 32 && instruction == Instruction::Mma => {
                    row.dot_as_halves(column, addend.widen(bits), result)
                }
                (Number::Float(addend), Number::Float(result)) => {
                    row.dot(column, split(addend, addend.widen(bits)), result)
                }
                _ => row.dot_of_integers(column, bits as i32, saturates),
            };
            d[to][lane] |= sum << to_bit;
        }
    }
    d
}
