//! Comparisons and selections.

use super::arithmetic::{FloatModifiers, single};
use super::function::{Decoded, Decoder, malformed};
use super::modifiers::int_of;
use crate::float::Format;
use crate::lanes::Compute;
use crate::program::{Reg, SINK};
use crate::ptx::Type;

/// The outcomes for which a comparison holds.
#[derive(Clone, Copy)]
struct Relation {
    less: bool,
    equal: bool,
    greater: bool,
    unordered: bool,
}

impl Relation {
    fn named(name: &str) -> Option<Self> {
        let (ordered, unordered) = name.strip_suffix('u').map_or((name, name == "nan"), |ordered| (ordered, true));
        let [less, equal, greater] = match ordered {
            "eq" => [false, true, false],
            "ne" => [true, false, true],
            "lt" | "lo" => [true, false, false],
            "le" | "ls" => [true, true, false],
            "gt" | "hi" => [false, false, true],
            "ge" | "hs" => [false, true, true],
            "num" => [true; 3],
            "nan" => [false; 3],
            _ => return None,
        };
        Some(Self { less, equal, greater, unordered })
    }

    #[inline(always)]
    fn holds<T: PartialOrd>(self, a: T, b: T) -> u64 {
        let (less, equal, greater) = (a < b, a == b, a > b);
        let ordered = less & self.less | equal & self.equal | greater & self.greater;
        u64::from(ordered | !(less | equal | greater) & self.unordered)
    }

    /// Compares two values of type `ty`, or the elements at `index` of two pairs.
    fn compute(self, ty: Type, flags: FloatModifiers, index: u32) -> Compute {
        let int = int_of(ty);
        match ty {
            Type::F32 if !flags.flush => Compute::vectorised(move |a, b, _| self.holds(single(a), single(b))),
            Type::Float(format, _) => {
                let value = move |bits: u64| format.widen(flags.operand(format, bits >> (index * format.bits())));
                Compute::per_lane(move |[a, b, ..]| self.holds(value(a), value(b)))
            }
            _ if int.bits <= 32 => {
                Compute::vectorised(move |a, b, _| self.holds(int.rank(a) as u32, int.rank(b) as u32))
            }
            _ => Compute::vectorised(move |a, b, _| self.holds(a ^ int.sign(), b ^ int.sign())),
        }
    }
}

impl Decoder<'_, '_> {
    /// `setp`, which writes predicates, or `set`, which writes a number.
    pub(super) fn compare(&mut self, to_predicates: bool) -> Decoded {
        let Some(relation) = self.modifiers.take_with(Relation::named) else { return malformed("it lacks a relation") };
        let logic = self.modifiers.one_of(&["and", "or", "xor"]);
        let flags = FloatModifiers { flush: self.modifiers.take("ftz"), ..FloatModifiers::default() };
        let result_type = if to_predicates { Type::Pred } else { self.modifiers.ty()? };
        let ty = self.modifiers.ty()?;
        let (result, a, b, other) = match (self.operands, logic) {
            ([result, a, b], None) => (result, a, b, Reg::ZERO),
            ([result, a, b, c], Some(_)) => (result, a, b, self.input(c, Type::Pred)?),
            _ => return malformed("it has the wrong number of operands"),
        };
        let inputs = [self.input(a, ty)?, self.input(b, ty)?];
        let outputs = self.output_pair(result)?;
        if to_predicates && logic.is_none() && outputs[1] == SINK {
            self.emit_compute(relation.compute(ty, flags, 0), outputs[0], &inputs);
            return Ok(());
        }

        let paired = matches!(ty, Type::Float(_, 2));
        let first = self.temporary(relation.compute(ty, flags, 0), &inputs);
        let second = match paired {
            true => self.temporary(relation.compute(ty, flags, 1), &inputs),
            false => self.temporary(Compute::vectorised(|a, _, _| !a), &[first]),
        };
        let combine: fn(u64, u64) -> u64 = match logic {
            Some("and") => |a, b| a & b,
            Some("xor") => |a, b| a ^ b,
            _ => |a, b| a | b,
        };
        let results =
            [first, second].map(|x| self.temporary(Compute::per_lane(move |[a, b, ..]| combine(a, b)), &[x, other]));
        if to_predicates {
            (0..2).for_each(|i| self.emit_compute(Compute::identity(), outputs[i], &[results[i]]));
        } else {
            let yes = match result_type {
                Type::Float(format, _) => format.one(),
                _ if paired => 0xffff,
                _ => u64::MAX,
            };
            let upper = if paired { yes << 16 } else { 0 };
            self.emit_compute(
                Compute::per_lane(move |[a, b, ..]| ((a & 1) * yes) | ((b & 1) * upper)),
                outputs[0],
                &results,
            );
        }
        Ok(())
    }

    pub(super) fn choose(&mut self, name: &str) -> Decoded {
        let ty = self.modifiers.ty()?;
        match (name, ty) {
            ("selp", _) => {
                let [result, a, b, condition] = self.exactly()?;
                let inputs = [self.input(a, ty)?, self.input(b, ty)?, self.input(condition, Type::Pred)?];
                let output = self.output(result)?;
                self.emit_compute(Compute::vectorised(|a, b, c| b ^ (a ^ b) & (c & 1).wrapping_neg()), output, &inputs);
                Ok(())
            }
            ("slct", _) => {
                let flags = FloatModifiers { flush: self.modifiers.take("ftz"), ..FloatModifiers::default() };
                let float = self.modifiers.require(&["s32", "f32"])? == "f32";
                let first = move |c| if float { single(flags.operand(Format::F32, c)) >= 0.0 } else { c as i32 >= 0 };
                self.compute(ty, 3, Compute::per_lane(move |[a, b, c, _]| if first(c) { a } else { b }))
            }
            (_, Type::Float(format, 1)) => {
                let (normal, infinity) = (1 << format.fraction_bits(), format.infinity());
                let classes = ["finite", "infinite", "number", "notanumber", "normal", "subnormal"];
                let class = self.modifiers.require(&classes)?;
                let magnitudes = match class {
                    "finite" => 0..infinity,
                    "infinite" => infinity..infinity + 1,
                    "number" => 0..infinity + 1,
                    "notanumber" => infinity + 1..u64::MAX,
                    "normal" => normal..infinity,
                    _ => 1..normal,
                };
                // PTX counts zero as normal.
                let zero = class == "normal";
                let test = move |magnitude| magnitudes.contains(&magnitude) || zero && magnitude == 0;
                self.compute(ty, 1, Compute::per_lane(move |[a, ..]| test(a & (format.sign() - 1)).into()))
            }
            _ => malformed("it takes only floats"),
        }
    }
}
