//! Integer arithmetic.

use super::function::{Decoded, Decoder, malformed};
use crate::lanes::{Compute, Int};
use crate::program::Reg;
use crate::ptx::Type;

impl Decoder<'_, '_> {
    pub(super) fn integer(&mut self, name: &str) -> Decoded {
        if let Some(pair) = self.modifiers.one_of(&["s16x2", "u16x2"]) {
            return self.integer_pair(name, Int { bits: 16, signed: pair == "s16x2" });
        }
        let int = self.modifiers.int()?;
        let carry_out = self.modifiers.take("cc");
        if carry_out || matches!(name, "addc" | "subc" | "madc") {
            return self.with_carry(name, int, carry_out);
        }
        let (count, compute) = match name {
            "add" if self.modifiers.take("sat") => {
                (2, Compute::per_lane(move |[a, b, ..]| int.saturate(int.value(a) + int.value(b))))
            }
            "sub" if self.modifiers.take("sat") => {
                (2, Compute::per_lane(move |[a, b, ..]| int.saturate(int.value(a) - int.value(b))))
            }
            "add" => (2, Compute::vectorised(|a, b, _| a.wrapping_add(b))),
            "sub" => (2, Compute::vectorised(|a, b, _| a.wrapping_sub(b))),
            "neg" => (1, Compute::vectorised(|a, _, _| a.wrapping_neg())),
            "abs" => (1, Compute::per_lane(move |[a, ..]| int.value(a).unsigned_abs() as u64)),
            "min" | "max" => {
                let (larger, relu) = (name == "max", self.modifiers.take("relu"));
                (2, Compute::vectorised(move |a, b, _| min_or_max(int, larger, relu, a, b)))
            }
            // PTX leaves division by zero unspecified; here it gives all ones.
            "div" if int.signed => (2, signed_division(int, i64::wrapping_div)),
            "rem" if int.signed => (2, signed_division(int, i64::wrapping_rem)),
            "div" => {
                (2, Compute::per_lane(move |[a, b, ..]| int.extend(a).checked_div(int.extend(b)).unwrap_or(u64::MAX)))
            }
            "rem" => {
                (2, Compute::per_lane(move |[a, b, ..]| int.extend(a).checked_rem(int.extend(b)).unwrap_or(u64::MAX)))
            }
            "sad" => (3, Compute::per_lane(move |[a, b, c, _]| c.wrapping_add(int.rank(a).abs_diff(int.rank(b))))),
            // A missing third input is zero, so `mul` is `mad`.
            _ => (if name.starts_with("mul") { 2 } else { 3 }, self.multiply_add(int, name.ends_with("24"))?),
        };
        self.compute(Type::U64, count, compute)
    }

    fn multiply_add(&mut self, int: Int, narrow: bool) -> Decoded<Compute> {
        let factor = if narrow { Int { bits: 24, ..int } } else { int };
        let shift = if narrow { 16 } else { int.bits };
        Ok(match self.modifiers.require(&["lo", "hi", "wide"])? {
            "hi" if self.modifiers.take("sat") => Compute::per_lane(move |[a, b, c, _]| {
                int.saturate(int.value(product(factor, a, b, shift)) + int.value(c))
            }),
            "hi" => Compute::per_lane(move |[a, b, c, _]| product(factor, a, b, shift).wrapping_add(c)),
            "lo" if !narrow => Compute::vectorised(|a, b, c| a.wrapping_mul(b).wrapping_add(c)),
            _ => Compute::vectorised(move |a, b, c| factor.extend(a).wrapping_mul(factor.extend(b)).wrapping_add(c)),
        })
    }

    fn with_carry(&mut self, name: &str, int: Int, carry_out: bool) -> Decoded {
        let multiplies = name.starts_with("mad");
        let (output, mut inputs) = self.signature(Type::U64, if multiplies { 3 } else { 2 })?;
        if multiplies {
            let shift = if self.modifiers.require(&["lo", "hi"])? == "hi" { int.bits } else { 0 };
            let product = self.temporary(Compute::per_lane(move |[a, b, ..]| product(int, a, b, shift)), &inputs);
            inputs = vec![product, inputs[2]];
        } else if !name.starts_with("add") && !name.starts_with("sub") {
            return malformed("it has no carry");
        }
        inputs.push(if name.ends_with('c') { Reg::Row(self.carry) } else { Reg::ZERO });
        let sign = if name.starts_with("sub") { -1 } else { 1 };
        let sum = move |[a, b, carry, _]: [u64; 4]| {
            i128::from(a & int.mask()) + sign * (i128::from(b & int.mask()) + i128::from(carry & 1))
        };
        // The result may overwrite an input, so the new carry comes first.
        let carry = carry_out.then(|| self.temporary(Compute::per_lane(move |x| (sum(x) >> int.bits) as u64), &inputs));
        self.emit_compute(Compute::per_lane(move |x| sum(x) as u64), output, &inputs);
        if let Some(carry) = carry {
            self.emit_compute(Compute::identity(), self.carry, &[carry]);
        }
        Ok(())
    }

    fn integer_pair(&mut self, name: &str, int: Int) -> Decoded {
        if !matches!(name, "add" | "min" | "max") {
            return malformed("it does not take pairs");
        }
        let (add, larger, relu) = (name == "add", name == "max", name != "add" && self.modifiers.take("relu"));
        let half =
            move |a: u64, b: u64| 0xffff & if add { a.wrapping_add(b) } else { min_or_max(int, larger, relu, a, b) };
        self.compute(Type::U64, 2, Compute::per_lane(move |[a, b, ..]| half(a, b) | half(a >> 16, b >> 16) << 16))
    }

    pub(super) fn dot_product(&mut self, name: &str) -> Decoded {
        let (count, skipped) = match name {
            "dp4a" => (4, 0),
            _ => (2, if self.modifiers.require(&["lo", "hi"])? == "hi" { 16 } else { 0 }),
        };
        let left = Int { bits: 32 / count, ..self.modifiers.int()? };
        let right = Int { bits: 8, ..self.modifiers.int()? };
        let dot = move |[a, b, c, _]: [u64; 4]| {
            let term = |i| left.extend(a >> (i * left.bits)).wrapping_mul(right.extend(b >> (skipped + i * 8)));
            (0..count).map(term).fold(c, u64::wrapping_add)
        };
        self.compute(Type::U64, 3, Compute::per_lane(dot))
    }
}

/// The whole product, shifted right.
fn product(int: Int, a: u64, b: u64, shift: u32) -> u64 {
    (int.value(a).wrapping_mul(int.value(b)) >> shift) as u64
}

#[inline(always)]
fn min_or_max(int: Int, larger: bool, relu: bool, a: u64, b: u64) -> u64 {
    let chosen = if (int.rank(a) < int.rank(b)) == larger { b } else { a };
    if relu && chosen & int.sign() != 0 { 0 } else { chosen }
}

fn signed_division(int: Int, divide: fn(i64, i64) -> i64) -> Compute {
    Compute::per_lane(move |[a, b, ..]| match int.extend(b) {
        0 => u64::MAX,
        b => divide(int.extend(a) as i64, b as i64) as u64,
    })
}
