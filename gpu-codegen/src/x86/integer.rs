//! The instructions on general registers and flags.

use super::{Cell, Flag, Instruction, Operand, Register, Translator};
use crate::ir::{Compare, Op, Value};

impl Translator<'_> {
    pub(super) fn integer(&self, Instruction { mnemonic, operands }: &Instruction) -> Option<()> {
        let (builder, name) = (&self.builder, mnemonic.as_str());
        if ["nop", "endbr64", "pause"].contains(&name) || name.starts_with("prefetcht") {
            return Some(());
        }
        let bits = operands.iter().find_map(Operand::bits).unwrap_or(64);
        let (read, one) = (|operand| self.read(operand, bits), self.number(bits, 1));
        match (name, &operands[..]) {
            ("mov" | "movabs", [to, from]) => self.write(to, read(from)?),
            ("movzx" | "movsx" | "movsxd", [to, from]) => {
                self.write(to, builder.resize(self.read(from, from.bits()?)?, builder.int(bits), name != "movzx"))
            }
            ("lea", [to, Operand::Memory(from)]) => {
                self.write(to, builder.resize(self.address(from)?, builder.int(bits), false))
            }
            ("xchg", [left @ Operand::Register(_), right @ Operand::Register(_)]) => {
                let (old_left, old_right) = (read(left)?, read(right)?);
                self.write(left, old_right).and(self.write(right, old_left))
            }
            ("push", [from]) => self.read(from, 64).map(|word| self.push(word)),
            ("pop", [to @ Operand::Register(_)]) => self.write(to, self.pop()),
            ("add" | "adc" | "sub" | "sbb" | "cmp", [to, from]) => {
                let carry = if matches!(name, "adc" | "sbb") { self.flag(Flag::Carry) } else { self.number(1, 0) };
                let op = if name.starts_with('a') { Op::Add } else { Op::Sub };
                let result = self.with_carry(op, read(to)?, read(from)?, carry);
                if name == "cmp" { Some(()) } else { self.write(to, result) }
            }
            ("neg", [to]) => self.write(to, self.with_carry(Op::Sub, one.ty().zero(), read(to)?, self.number(1, 0))),
            ("inc" | "dec", [to]) => {
                let (op, carry) = (if name == "inc" { Op::Add } else { Op::Sub }, self.flag(Flag::Carry));
                let result = self.with_carry(op, read(to)?, one, self.number(1, 0));
                self.set(Cell::Flag(Flag::Carry), carry);
                self.write(to, result)
            }
            ("and" | "or" | "xor" | "test", [to, from]) => {
                let op = match name {
                    "or" => Op::Or,
                    "xor" => Op::Xor,
                    _ => Op::And,
                };
                let result = builder.binary(op, read(to)?, read(from)?);
                self.set_flags(result, self.number(1, 0), self.number(1, 0));
                if name == "test" { Some(()) } else { self.write(to, result) }
            }
            ("not", [to]) => self.write(to, self.not(read(to)?)),
            ("bswap", [to]) if bits >= 32 => {
                self.write(to, builder.call(self.module.intrinsic("llvm.bswap", &[one.ty()]).ok()?, &[read(to)?]))
            }
            ("shl" | "shr" | "sar" | "rol" | "ror", [to]) => self.write(to, self.shift(name, read(to)?, 1)?),
            ("shl" | "shr" | "sar" | "rol" | "ror", [to, Operand::Immediate(count)]) => {
                self.write(to, self.shift(name, read(to)?, *count)?)
            }
            ("imul", [to @ left, right] | [to, left, right]) => {
                self.write(to, self.multiply(read(left)?, read(right)?, true)[0])
            }
            ("mul" | "div", [by]) if bits >= 32 => {
                let [low, high] = [0, 2].map(|number| Operand::Register(Register { number, bits }));
                let [a, d] = [self.read(&low, bits)?, self.read(&high, bits)?];
                let [a, d] =
                    if name == "mul" { self.multiply(a, read(by)?, false) } else { self.divide([a, d], read(by)?) };
                self.write(&low, a).and(self.write(&high, d))
            }
            (_, [to]) => {
                self.write(to, builder.resize(self.condition(name.strip_prefix("set")?)?, builder.int(8), false))
            }
            (_, [to, from]) => {
                self.write(to, builder.select(self.condition(name.strip_prefix("cmov")?)?, read(from)?, read(to)?))
            }
            _ => None,
        }
    }

    /// Whether the condition `code` holds, as in `jne` or `cmovae`.
    pub(crate) fn condition(&self, code: &str) -> Option<Value> {
        let either = |left, right| self.builder.binary(Op::Or, left, right);
        let is_less = || self.builder.binary(Op::Xor, self.flag(Flag::Sign), self.flag(Flag::Overflow));
        Some(match code {
            "z" | "e" => self.flag(Flag::Zero),
            "c" | "b" => self.flag(Flag::Carry),
            "s" => self.flag(Flag::Sign),
            "o" => self.flag(Flag::Overflow),
            "l" => is_less(),
            "be" => either(self.flag(Flag::Carry), self.flag(Flag::Zero)),
            "le" => either(is_less(), self.flag(Flag::Zero)),
            "a" => self.condition("nbe")?,
            "ae" => self.condition("nb")?,
            "g" => self.condition("nle")?,
            "ge" => self.condition("nl")?,
            _ => self.not(self.condition(code.strip_prefix('n')?)?),
        })
    }

    pub(crate) fn push(&self, word: Value) {
        self.builder.store(word, self.move_stack(-8).1).aligned(8);
    }

    fn pop(&self) -> Value {
        self.builder.load(self.builder.int(64), self.move_stack(8).0).aligned(8)
    }

    /// Returns the top of the stack before and after.
    fn move_stack(&self, bytes: i64) -> (Value, Value) {
        let (cell, pointer) = (Cell::Integer(Register::STACK.number), self.module.pointer(crate::ir::Space::Generic));
        let old = self.get(cell);
        let new = self.builder.binary(Op::Add, old, self.number(64, bytes));
        self.set(cell, new);
        (self.builder.word_as(old, pointer), self.builder.word_as(new, pointer))
    }

    fn flag(&self, flag: Flag) -> Value {
        self.get(Cell::Flag(flag))
    }

    fn not(&self, value: Value) -> Value {
        self.builder.binary(Op::Xor, value, self.number(width(value), -1))
    }

    fn is_negative(&self, value: Value) -> Value {
        self.builder.compare(Compare::Slt, value, value.ty().zero())
    }

    fn bit(&self, value: Value, index: i64) -> Value {
        let shifted = self.builder.binary(Op::LShr, value, self.number(width(value), index));
        self.builder.resize(shifted, self.builder.int(1), false)
    }

    fn set_flags(&self, result: Value, carry: Value, overflow: Value) {
        self.set(Cell::Flag(Flag::Zero), self.builder.compare(Compare::Eq, result, result.ty().zero()));
        self.set(Cell::Flag(Flag::Sign), self.is_negative(result));
        self.set(Cell::Flag(Flag::Carry), carry);
        self.set(Cell::Flag(Flag::Overflow), overflow);
    }

    /// Adds or subtracts `right` and `carry`, and sets the flags.
    fn with_carry(&self, op: Op, left: Value, right: Value, carry: Value) -> Value {
        let (builder, xor) = (&self.builder, |left, right| self.builder.binary(Op::Xor, left, right));
        let result = builder.binary(op, builder.binary(op, left, right), builder.resize(carry, left.ty(), false));
        // A subtraction is the addition that undoes it.
        let sum = if op == Op::Add { result } else { left };
        let wraps = |relation| builder.compare(relation, sum, right);
        let other = if op == Op::Add { xor(right, result) } else { xor(left, right) };
        let overflows = builder.binary(Op::And, xor(left, result), other);
        self.set_flags(
            result,
            builder.select(carry, wraps(Compare::Ule), wraps(Compare::Ult)),
            self.is_negative(overflows),
        );
        result
    }

    /// The overflow flag is defined only for a count of one.
    fn shift(&self, name: &str, value: Value, count: i64) -> Option<Value> {
        let (builder, bits) = (&self.builder, i64::from(width(value)));
        if !(1..bits).contains(&count) {
            return None;
        }
        let by = |op, count| builder.binary(op, value, self.number(width(value), count));
        let rotated_left = |count| builder.binary(Op::Or, by(Op::Shl, count), by(Op::LShr, bits - count));
        let (result, lost) = match name {
            "shl" => (by(Op::Shl, count), bits - count),
            "rol" => (rotated_left(count), bits - count),
            "shr" => (by(Op::LShr, count), count - 1),
            "sar" => (by(Op::AShr, count), count - 1),
            _ => (rotated_left(bits - count), count - 1),
        };
        let (carry, overflow) = (self.bit(value, lost), self.is_negative(builder.binary(Op::Xor, value, result)));
        if name.starts_with('r') {
            self.set(Cell::Flag(Flag::Carry), carry);
            self.set(Cell::Flag(Flag::Overflow), overflow);
        } else {
            self.set_flags(result, carry, overflow);
        }
        Some(result)
    }

    /// The low and high halves of the product. The flags say whether the low one is not all of it.
    fn multiply(&self, left: Value, right: Value, signed: bool) -> [Value; 2] {
        let (builder, bits) = (&self.builder, width(left));
        let wide = |value| builder.resize(value, builder.int(2 * bits), signed);
        let product = builder.binary(Op::Mul, wide(left), wide(right));
        let high = builder.binary(Op::LShr, product, self.number(2 * bits, bits.into()));
        let [low, high] = [product, high].map(|half| builder.resize(half, left.ty(), false));
        let overflows = builder.compare(Compare::Ne, wide(low), product);
        self.set_flags(low, overflows, overflows);
        [low, high]
    }

    /// The quotient and the remainder. Where the CPU would fault, they are arbitrary.
    fn divide(&self, [low, high]: [Value; 2], divisor: Value) -> [Value; 2] {
        let (builder, bits) = (&self.builder, width(low));
        let wide = |value| builder.resize(value, builder.int(2 * bits), false);
        let dividend =
            builder.binary(Op::Or, wide(low), builder.binary(Op::Shl, wide(high), self.number(2 * bits, bits.into())));
        let divisor =
            builder.select(builder.compare(Compare::Eq, divisor, divisor.ty().zero()), self.number(bits, 1), divisor);
        [Op::UDiv, Op::URem].map(|op| builder.resize(builder.binary(op, dividend, wide(divisor)), low.ty(), false))
    }
}

fn width(integer: Value) -> u32 {
    integer.ty().int_bits().unwrap_or(64)
}
