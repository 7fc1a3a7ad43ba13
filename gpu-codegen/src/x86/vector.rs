//! The instructions on `xmm` registers. Each works lane by lane, as a GPU would anyway.

use super::{Cell, Instruction, Operand, Translator};
use crate::ir::{Compare, Op, Value};

impl Translator<'_> {
    pub(super) fn vector(&self, Instruction { mnemonic, operands }: &Instruction) -> Option<()> {
        // AVX spells the same operations with a `v`, and with a first source apart from the destination.
        let (builder, name) = (&self.builder, mnemonic.strip_prefix('v').unwrap_or(mnemonic));
        if name != mnemonic && operands.iter().any(|operand| matches!(operand, Operand::Memory(_))) {
            return None;
        }
        let (to, immediate, sources) = match &operands[..] {
            [to, .., Operand::Immediate(value)] => (to, Some(*value as usize & 0xff), &operands[..operands.len() - 1]),
            [to, ..] => (to, None, &operands[..]),
            [] => return None,
        };
        let (first, last) = (&sources[sources.len().saturating_sub(2)], sources.last()?);
        let lanes = match (name, immediate) {
            ("movdqa" | "movaps" | "movapd", None) => return self.move_whole(to, last, 16),
            ("movdqu" | "movups" | "movupd", None) => return self.move_whole(to, last, 1),
            ("movd" | "movq", None) => {
                let bits = if name == "movd" { 32 } else { 64 };
                let value = if last.is_vector() { self.lanes(last, bits)?[0] } else { self.read(last, bits)? };
                return if to.is_vector() { self.set_lanes(to, &[value]) } else { self.write(to, value) };
            }
            ("pmovmskb", None) => {
                let signs = builder.compare(Compare::Slt, self.whole(last, 8, 1)?, builder.int(8).vector(16).zero());
                return self.write(
                    to,
                    builder.resize(builder.cast(Op::BitCast, signs, builder.int(16)), builder.int(to.bits()?), false),
                );
            }
            ("sqrtss" | "sqrtsd", None) if last.is_vector() => {
                let bits = if name == "sqrtss" { 32 } else { 64 };
                let (mut lanes, float) = (self.lanes(first, bits)?, self.module.float(bits));
                let argument = builder.cast(Op::BitCast, self.lanes(last, bits)?[0], float);
                let root = builder.call(self.module.intrinsic("llvm.sqrt", &[float]).ok()?, &[argument]);
                lanes[0] = builder.cast(Op::BitCast, root, builder.int(bits));
                lanes
            }
            ("pshufd", Some(order)) => shuffled(&self.lanes(last, 32)?, order),
            ("shufps", Some(order)) => {
                [&shuffled(&self.lanes(first, 32)?, order)[..2], &shuffled(&self.lanes(last, 32)?, order)[2..]].concat()
            }
            ("pshuflw" | "pshufhw", Some(order)) => {
                let mut lanes = self.lanes(last, 16)?;
                let half = &mut lanes[if name == "pshuflw" { 0..4 } else { 4..8 }];
                half.copy_from_slice(&shuffled(half, order));
                lanes
            }
            (_, Some(count)) => self.shifted(name, last, count)?,
            (_, None) => self.combined(name, first, last)?,
        };
        self.set_lanes(to, &lanes)
    }

    fn shifted(&self, name: &str, source: &Operand, count: usize) -> Option<Vec<Value>> {
        let (start, size) = name.split_at_checked(4)?;
        let (bits, count) = (lane_bits(size)?, count as u32);
        let op =
            [("psll", Op::Shl), ("psrl", Op::LShr), ("psra", Op::AShr)].into_iter().find(|each| each.0 == start)?.1;
        let shift = |lane: Value| match op {
            Op::Shl | Op::LShr if count >= bits => lane.ty().zero(),
            _ => self.builder.binary(op, lane, self.number(bits, count.min(bits - 1).into())),
        };
        Some(self.lanes(source, bits)?.into_iter().map(shift).collect())
    }

    /// The result of an instruction with two sources.
    fn combined(&self, name: &str, left: &Operand, right: &Operand) -> Option<Vec<Value>> {
        let builder = &self.builder;
        let pairs = |bits| Some(self.lanes(left, bits)?.into_iter().zip(self.lanes(right, bits)?));
        let each =
            |bits, combine: &dyn Fn(Value, Value) -> Value| Some(pairs(bits)?.map(|(a, b)| combine(a, b)).collect());
        let apply = |op, bits| each(bits, &|a, b| builder.binary(op, a, b));
        let test = |relation, bits| each(bits, &|a, b| builder.resize(builder.compare(relation, a, b), a.ty(), true));
        match name {
            "pand" | "andps" | "andpd" => return apply(Op::And, 32),
            "por" | "orps" | "orpd" => return apply(Op::Or, 32),
            "pxor" | "xorps" | "xorpd" => return apply(Op::Xor, 32),
            "pandn" => {
                return each(32, &|a, b| builder.binary(Op::And, builder.binary(Op::Xor, a, self.number(32, -1)), b));
            }
            "pmuludq" => {
                let low = |lane| builder.binary(Op::And, lane, self.number(64, u32::MAX.into()));
                return each(64, &|a, b| builder.binary(Op::Mul, low(a), low(b)));
            }
            _ => {}
        }
        if let Some(rest) = name.strip_prefix("punpck") {
            let (half, size) = (rest.get(..1)?, rest.get(1..2)?);
            let all = Vec::from_iter(pairs(lane_bits(size)?)?.flat_map(|(a, b)| [a, b]));
            return Some(all.chunks(all.len() / 2).nth(usize::from(half == "h"))?.to_vec());
        }
        let (start, size) = name.split_at_checked(name.len().checked_sub(1)?)?;
        match start {
            "padd" => apply(Op::Add, lane_bits(size)?),
            "psub" => apply(Op::Sub, lane_bits(size)?),
            "pcmpeq" => test(Compare::Eq, lane_bits(size)?),
            "pcmpgt" => test(Compare::Sgt, lane_bits(size)?),
            _ => None,
        }
    }

    fn move_whole(&self, to: &Operand, from: &Operand, align: u64) -> Option<()> {
        let value = self.whole(from, 32, align)?;
        match to {
            Operand::Register(register) if register.is_vector() => self.set(Cell::Vector(register.number), value),
            Operand::Memory(memory) => _ = self.builder.store(value, self.pointer(memory)?).aligned(align),
            _ => return None,
        }
        Some(())
    }

    /// All 128 bits of `operand`, in lanes of `bits`.
    fn whole(&self, operand: &Operand, bits: u32, align: u64) -> Option<Value> {
        let ty = self.builder.int(bits).vector(128 / bits);
        match operand {
            _ if operand.bits().is_some_and(|own| own != 128) => None,
            Operand::Register(register) => {
                Some(self.builder.cast(Op::BitCast, self.get(Cell::Vector(register.number)), ty))
            }
            Operand::Memory(memory) => Some(self.builder.load(ty, self.pointer(memory)?).aligned(align)),
            Operand::Immediate(_) => None,
        }
    }

    /// An operand in memory is aligned, or SSE would fault.
    pub(super) fn lanes(&self, operand: &Operand, bits: u32) -> Option<Vec<Value>> {
        let whole = self.whole(operand, bits, 16)?;
        Some((0..128 / bits).map(|index| self.builder.lane(whole, index)).collect())
    }

    /// The lanes above these become zero.
    pub(super) fn set_lanes(&self, operand: &Operand, lanes: &[Value]) -> Option<()> {
        let (Operand::Register(register), true) = (operand, operand.is_vector()) else { return None };
        let empty = lanes[0].ty().vector(128 / lanes[0].ty().int_bits()?).zero();
        self.set(Cell::Vector(register.number), self.builder.with_lanes(empty, lanes));
        Some(())
    }
}

/// Four lanes, each chosen by two bits of `order`.
fn shuffled(lanes: &[Value], order: usize) -> Vec<Value> {
    (0..4).map(|index| lanes[order >> (2 * index) & 3]).collect()
}

fn lane_bits(letter: &str) -> Option<u32> {
    [("b", 8), ("w", 16), ("d", 32), ("q", 64)].into_iter().find(|each| each.0 == letter).map(|each| each.1)
}
