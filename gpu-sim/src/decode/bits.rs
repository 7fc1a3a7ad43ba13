//! Logic, shifts and bit fields.

use super::function::{Decoded, Decoder};
use crate::lanes::{Compute, Int};
use crate::ptx::Type;

impl Decoder<'_, '_> {
    pub(super) fn bits(&mut self, name: &str) -> Decoded {
        let int = self.modifiers.int()?;
        let (count, compute) = match name {
            "and" => (2, Compute::vectorised(|a, b, _| a & b)),
            "or" => (2, Compute::vectorised(|a, b, _| a | b)),
            "xor" => (2, Compute::vectorised(|a, b, _| a ^ b)),
            "not" => (1, Compute::vectorised(|a, _, _| !a)),
            "cnot" => (1, Compute::per_lane(move |[a, ..]| u64::from(a & int.mask() == 0))),
            "shl" => (2, Compute::vectorised(|a, b, _| a.unbounded_shl(b as u32))),
            "shr" if int.signed => {
                (2, Compute::vectorised(move |a, b, _| (int.extend(a) as i64 >> (b as u32).min(63)) as u64))
            }
            "shr" => (2, Compute::vectorised(move |a, b, _| (a & int.mask()).unbounded_shr(b as u32))),
            "popc" => (1, Compute::per_lane(move |[a, ..]| (a & int.mask()).count_ones().into())),
            "clz" => (1, Compute::per_lane(move |[a, ..]| ((a & int.mask()).leading_zeros() + int.bits - 64).into())),
            "brev" => (1, Compute::per_lane(move |[a, ..]| a.reverse_bits() >> (64 - int.bits))),
            "bfind" => {
                let as_shift = self.modifiers.take("shiftamt");
                (1, Compute::per_lane(move |[a, ..]| find_leading(int, a, as_shift)))
            }
            "bfe" => (3, Compute::per_lane(move |[a, b, c, _]| extract(int, a, b as u8, c as u8))),
            "bfi" => (4, Compute::per_lane(|[a, b, start, length]| insert(a, b, start as u8, length as u8))),
            "fns" => {
                (3, Compute::per_lane(|[mask, base, offset, _]| find_nth(mask as u32, base as u32, offset as i32)))
            }
            "lop3" => (4, Compute::per_lane(lookup)),
            "prmt" => (3, self.permute()),
            _ => self.with_amount(name, int)?,
        };
        self.compute(if int.bits == 1 { Type::Pred } else { Type::U64 }, count, compute)
    }

    /// The instructions whose bit counts either wrap or clamp at 32.
    fn with_amount(&mut self, name: &str, int: Int) -> Decoded<(usize, Compute)> {
        let clamp = self.modifiers.require(&["clamp", "wrap"])? == "clamp";
        let amount = move |n: u64| if clamp { (n as u32).min(32) } else { n as u32 % 32 };
        let join = |low: u64, high: u64| high << 32 | low & 0xffff_ffff;
        Ok(match name {
            "szext" => {
                let extend = move |a, bits| if bits == 0 { 0 } else { Int { bits, ..int }.extend(a) };
                (2, Compute::per_lane(move |[a, b, ..]| extend(a, amount(b))))
            }
            "bmsk" => (2, Compute::per_lane(move |[start, width, ..]| low_bits(amount(width)) << amount(start))),
            _ if self.modifiers.require(&["l", "r"])? == "l" => {
                (3, Compute::vectorised(move |a, b, c| join(a, b) << amount(c) >> 32))
            }
            _ => (3, Compute::vectorised(move |a, b, c| join(a, b) >> amount(c))),
        })
    }

    fn permute(&mut self) -> Compute {
        // Each mode is a table of ordinary selectors, indexed by the low two bits of the third operand.
        let table: Option<[u64; 4]> = self.modifiers.take_with(|mode| match mode {
            "f4e" => Some([0x3210, 0x4321, 0x5432, 0x6543]),
            "b4e" => Some([0x5670, 0x6701, 0x7012, 0x0123]),
            "rc8" => Some([0x0000, 0x1111, 0x2222, 0x3333]),
            "ecl" => Some([0x3210, 0x3211, 0x3222, 0x3333]),
            "ecr" => Some([0x0000, 0x1110, 0x2210, 0x3210]),
            "rc16" => Some([0x1010, 0x3232, 0x1010, 0x3232]),
            _ => None,
        });
        Compute::per_lane(move |[a, b, c, _]| {
            let (bytes, selectors) = (b << 32 | a & 0xffff_ffff, table.map_or(c, |table| table[c as usize % 4]));
            (0..4).fold(0, |result, i| {
                let selector = selectors >> (4 * i);
                let byte = (bytes >> (selector % 8 * 8)) as i8;
                result | u64::from(if selector & 8 == 0 { byte } else { byte >> 7 } as u8) << (8 * i)
            })
        })
    }
}

fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// The highest bit that differs from the sign.
fn find_leading(int: Int, a: u64, as_shift: bool) -> u64 {
    let magnitude = if a & int.sign() == 0 { a } else { !a } & int.mask();
    magnitude.checked_ilog2().map_or(u64::MAX, |bit| u64::from(if as_shift { int.bits - 1 - bit } else { bit }))
}

fn extract(int: Int, a: u64, start: u8, length: u8) -> u64 {
    let shifted = (int.value(a) >> start.min(64)) as u64;
    if length == 0 { 0 } else { Int { bits: u32::from(length.min(64)), ..int }.extend(shifted) }
}

fn insert(field: u64, into: u64, start: u8, length: u8) -> u64 {
    let mask = low_bits(length.into()).unbounded_shl(start.into());
    into & !mask | field.unbounded_shl(start.into()) & mask
}

fn find_nth(mask: u32, base: u32, offset: i32) -> u64 {
    let (base, skipped) = (base % 32, offset.unsigned_abs().saturating_sub(1) as usize);
    let set = |bit: &u32| mask >> bit & 1 != 0;
    let found = match offset {
        0 => Some(base).filter(set),
        1.. => (base..32).filter(set).nth(skipped),
        _ => (0..=base).rev().filter(set).nth(skipped),
    };
    found.map_or(u64::MAX, u64::from)
}

fn lookup([a, b, c, table]: [u64; 4]) -> u64 {
    let literal = |value: u64, positive: u64| if positive != 0 { value } else { !value };
    let rows = (0..8).filter(|row| table >> row & 1 != 0);
    rows.fold(0, |result, row| result | literal(a, row & 4) & literal(b, row & 2) & literal(c, row & 1))
}
