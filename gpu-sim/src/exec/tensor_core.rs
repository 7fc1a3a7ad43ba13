//! The tensor cores' arithmetic, and the layout of their fragments.
//!
//! A fragment is made of 8-row tiles, one per register. Lane `l` holds row `l / 4` of each tile, and of that row the
//! `l % 4`th part.

use crate::float::{Format, Rounding, power_of_two};
use crate::lanes::{Lanes, WARP};

/// Tensor cores align the terms of a sum to the largest, and drop what lies more than this many bits below it.
const ALIGNED_BITS: i32 = 25;
const MAX_DEPTH: usize = 16;
/// The exponent of a zero, which aligns nothing.
const NO_EXPONENT: i32 = -1000;

/// A row of A or a column of B: each number, and the exponent by which the hardware aligns it. The rest are zeros.
#[derive(Clone, Copy)]
pub(super) struct Factors {
    values: [f64; MAX_DEPTH],
    exponents: [i32; MAX_DEPTH],
}

fn split(format: Format, bits: u64) -> (f64, i32) {
    let value = format.widen(bits);
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(format.min_exponent());
    (value, if value == 0.0 { NO_EXPONENT } else { exponent })
}

impl Format {
    /// What a factor takes in a register or in memory.
    pub(crate) fn stored_bytes(self) -> usize {
        self.bits().next_power_of_two() as usize / 8
    }
}

impl Factors {
    /// `stored` gives each of `depth` numbers in its low bits.
    pub(super) fn new(format: Format, depth: usize, stored: impl Fn(usize) -> u64) -> Self {
        let mut factors = Self { values: [0.0; MAX_DEPTH], exponents: [NO_EXPONENT; MAX_DEPTH] };
        let unused = 8 * format.stored_bytes() as u32 - format.bits();
        for k in 0..depth {
            (factors.values[k], factors.exponents[k]) = split(format, stored(k) >> unused & format.mask());
        }
        factors
    }

    /// The `count` rows of A's fragment, or columns of B's.
    pub(super) fn of_fragment(format: Format, registers: &[&Lanes], count: usize) -> Vec<Self> {
        let (packing, tiles) = (4 / format.stored_bytes(), count / 8);
        let stored = |row: usize, k: usize| {
            let word = registers[k / (4 * packing) * tiles + row / 8][row % 8 * 4 + k / packing % 4];
            word >> (k % packing * 32 / packing)
        };
        (0..count).map(|row| Self::new(format, registers.len() / tiles * 4 * packing, |k| stored(row, k))).collect()
    }

    pub(super) fn negate(&mut self) {
        self.values = self.values.map(|value| -value);
    }

    /// One sum, with the truncations of Hopper's tensor cores.
    fn dot(&self, other: &Self, (addend, exponent): (f64, i32), result: Format) -> u64 {
        let products: [f64; MAX_DEPTH] = std::array::from_fn(|k| self.values[k] * other.values[k]);
        if products.iter().fold(!addend.is_finite(), |any, product| any | !product.is_finite()) {
            return result.narrow(products.iter().fold(addend, |sum, product| sum + product), Rounding::Zero);
        }
        let exponents = self.exponents.iter().zip(&other.exponents).map(|(a, b)| a + b);
        let scale = power_of_two(ALIGNED_BITS - exponents.fold(exponent, i32::max).max(-133));
        let sum = products.iter().fold((addend * scale) as i64, |sum, product| sum + (product * scale) as i64);
        let sum = sum as f64 / scale;
        let overflows = sum.abs() >= power_of_two(128);
        result.narrow(sum, if result == Format::F32 && !overflows { Rounding::Zero } else { Rounding::NearestEven })
    }
}

/// The fragment of `a·b + c`, where `a` has 16 rows, and `b` a multiple of 8 columns. With no `c`, it adds zeros.
pub(super) fn multiply(a: &[Factors], b: &[Factors], c: &[&Lanes], [addend, result]: [Format; 2]) -> Vec<Lanes> {
    // Which register holds a lane's `i`th sum, and at which bit.
    let place = |format: Format, i: usize| if format == Format::F32 { (i, 0) } else { (i / 2, i % 2 * 16) };
    let mut d = vec![[0; WARP]; b.len() * result.bits() as usize / 64];
    for i in 0..b.len() / 2 {
        let ((from, from_bit), (to, to_bit)) = (place(addend, i), place(result, i));
        for lane in 0..WARP {
            let (row, column) = (lane / 4 + i % 4 / 2 * 8, i / 4 * 8 + lane % 4 * 2 + i % 2);
            let addend = split(addend, c.get(from).map_or(0, |register| register[lane] >> from_bit));
            d[to][lane] |= a[row].dot(&b[column], addend, result) << to_bit;
        }
    }
    d
}
