//! `ldmatrix` and `mma`.
//!
//! A fragment is made of 8-row tiles, one per register. Lane `l` holds row `l / 4` of each tile, and of that row the
//! `l % 4`th part.

use super::view::Action;
use super::{Outcome, Runner};
use crate::FaultKind;
use crate::float::{Format, Rounding, power_of_two};
use crate::lanes::{Mask, WARP, lanes};
use crate::program::{Access, Instr, Mma};

/// Tensor cores align the terms of a sum to the largest, and drop what lies more than this many bits below it.
const ALIGNED_BITS: i32 = 25;

impl Mma {
    /// Factors in one register.
    fn packing(self) -> usize {
        if self.factors == Format::TF32 { 1 } else { 2 }
    }

    /// The registers in the fragments of A, B, C and D.
    pub(crate) fn registers(self) -> [usize; 4] {
        let tiles = self.depth / (4 * self.packing());
        [2 * tiles, tiles, self.addend.bits() as usize / 8, self.result.bits() as usize / 8]
    }
}

/// A number, and the exponent by which the hardware aligns it.
#[derive(Clone, Copy, Default)]
struct Term {
    value: f64,
    exponent: i32,
}

impl Term {
    fn new(format: Format, bits: u64) -> Self {
        let value = format.widen(bits);
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(format.min_exponent());
        Self { value, exponent: if value == 0.0 { -1000 } else { exponent } }
    }
}

impl Runner<'_> {
    fn require_whole_warp(&self) -> Outcome {
        let detail = "a matrix instruction needs 32 lanes, and the block's last warp has fewer";
        match self.warp.exists {
            Mask::MAX => Ok(()),
            _ => Err(self.fault(FaultKind::DivergentWarp, "warp operation", 0, detail)),
        }
    }

    pub(super) fn load_matrix(&mut self, instr: &Instr, access: &Access, transpose: bool) -> Outcome {
        self.require_whole_warp()?;
        let addresses = self.addresses(instr.inputs[0], access);
        // Eight lanes give the addresses of each tile's rows.
        let mut left = Mask::MAX >> (WARP - 8 * instr.outputs.len());
        self.count_traffic(access, &addresses, left, Action::Copy);
        let mut rows = [[0; 8]; WARP];
        while left != 0 {
            let (extent, group) = self.next_group(access, &addresses, &mut left, Action::Read)?;
            let view = Self::view(self.cx, &self.block.shared, &self.warp.local, extent);
            for lane in lanes(group) {
                rows[lane] = std::array::from_fn(|i| view.get(addresses[lane] + 2 * i as u64, lane, 2) & 0xffff);
            }
        }
        for (&output, tile) in instr.outputs.iter().zip(rows.chunks(8)) {
            let at = |row: usize, column: usize| if transpose { tile[column][row] } else { tile[row][column] };
            *self.row(output) =
                std::array::from_fn(|lane| at(lane / 4, lane % 4 * 2) | at(lane / 4, lane % 4 * 2 + 1) << 16);
        }
        Ok(())
    }

    pub(super) fn mma(&mut self, instr: &Instr, mma: Mma) -> Outcome {
        self.require_whole_warp()?;
        let ([a_count, b_count, ..], packing) = (mma.registers(), mma.packing());
        let (a_regs, rest) = instr.inputs.split_at(a_count);
        let (b_regs, c_regs) = rest.split_at(b_count);
        let factor = |reg, row: usize, k: usize| {
            let bits = self.read(reg)[row % 8 * 4 + k / packing % 4] & 0xffff_ffff;
            Term::new(mma.factors, bits >> if packing == 1 { 13 } else { k % 2 * 16 })
        };
        let (mut a, mut b) = ([[Term::default(); 16]; 16], [[Term::default(); 16]; 8]);
        for k in 0..mma.depth {
            let tile = k / (4 * packing);
            (0..16).for_each(|row| a[row][k] = factor(a_regs[2 * tile + row / 8], row, k));
            (0..8).for_each(|column| b[column][k] = factor(b_regs[tile], column, k));
        }

        // Which register holds a lane's `i`th sum, and at which bit.
        let place = |format: Format, i: usize| if format == Format::F32 { (i, 0) } else { (i / 2, i % 2 * 16) };
        let mut d = [[0; WARP]; 4];
        for (lane, i) in (0..WARP).flat_map(|lane| (0..4).map(move |i| (lane, i))) {
            let (row, column) = (lane / 4 + i / 2 * 8, lane % 4 * 2 + i % 2);
            let ((from, from_bit), (to, to_bit)) = (place(mma.addend, i), place(mma.result, i));
            let addend = Term::new(mma.addend, self.read(c_regs[from])[lane] >> from_bit);
            d[to][lane] |= dot(&a[row][..mma.depth], &b[column], addend, mma.result) << to_bit;
        }
        instr.outputs.iter().zip(d).for_each(|(&output, values)| *self.row(output) = values);
        Ok(())
    }
}

/// One sum, with the truncations of Hopper's tensor cores.
fn dot(a: &[Term], b: &[Term], addend: Term, result: Format) -> u64 {
    let products =
        || a.iter().zip(b).map(|(a, b)| Term { value: a.value * b.value, exponent: a.exponent + b.exponent });
    let plain = products().fold(addend.value, |sum, term| sum + term.value);
    if !plain.is_finite() {
        return result.narrow(plain, Rounding::Zero);
    }
    let largest = products().fold(addend.exponent, |largest, term| largest.max(term.exponent)).max(-133);
    let scale = power_of_two(ALIGNED_BITS - largest);
    let sum = products().fold((addend.value * scale) as i64, |sum, term| sum + (term.value * scale) as i64);
    let sum = sum as f64 / scale;
    let overflows = sum.abs() >= power_of_two(128);
    result.narrow(sum, if result == Format::F32 && !overflows { Rounding::Zero } else { Rounding::NearestEven })
}
