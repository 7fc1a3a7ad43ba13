//! Translates aarch64 inline assembly that only compares integers and selects among them, as a constant-time crate's
//! does.
//!
//! ```text
//! asm "tst ${2:w}, 255; csel ${0:x}, ${3:x}, ${1:x}, ne"   =>   select (icmp ne (and %c, 255), 0), %new, %old
//! ```

use crate::cpu::Cpu;
use crate::ir::{Asm, Builder, Compare, Module, Op, Value};

pub(super) fn lower(module: &Module) {
    for call in module.instructions().into_iter().filter(|call| call.is_asm() && !call.has(Asm::OURS)) {
        // What a failed attempt leaves has no effect, and no use.
        if let Some(result) = translate(call) {
            call.replace(result);
        }
    }
}

fn translate(call: Value) -> Option<Value> {
    let (builder, constraints) = (Builder::before(call), call.asm_constraints());
    let outputs = call.ty().fields().unwrap_or_else(|| vec![call.ty()]);
    let constraints = Vec::from_iter(constraints.split(',').filter(|each| !each.starts_with('~')));
    let (output_classes, input_classes) = constraints.split_at_checked(outputs.len())?;
    if !output_classes.iter().all(|class| ["=r", "=&r"].contains(class)) {
        return None;
    }
    let mut block = Block { registers: vec![builder.int(64).zero(); constraints.len()], compared: None, builder };
    for ((own, class), argument) in (outputs.len()..).zip(input_classes).zip(call.arguments()) {
        // An `inout` operand names its output.
        let register = if *class == "r" { own } else { class.parse().ok()? };
        *block.registers.get_mut(register)? = block.builder.to_word(argument);
    }
    Cpu::Aarch64
        .statements(&call.asm_template().to_ascii_lowercase())
        .iter()
        .try_for_each(|line| block.translate(line))?;
    let values =
        Vec::from_iter(outputs.iter().zip(&block.registers).map(|(&ty, &word)| block.builder.word_as(word, ty)));
    super::result(&block.builder, call.ty(), &values)
}

struct Block {
    builder: Builder,
    /// In 64 bits, numbered as in the template.
    registers: Vec<Value>,
    /// What the flags were last set from.
    compared: Option<Compared>,
}

#[derive(Clone, Copy)]
enum Compared {
    Difference(Value, Value),
    Bits(Value),
}

impl Block {
    fn translate(&mut self, line: &str) -> Option<()> {
        let (mnemonic, operands) = line.split_once(char::is_whitespace)?;
        let operands = Vec::from_iter(operands.split(',').map(str::trim));
        let (first, bits) = register(operands.first()?)?;
        let (builder, read) = (&self.builder, |text: &str| self.read(text, bits));
        let result = match (mnemonic, &operands[..]) {
            ("cmp" | "tst", &[left, right]) => {
                let (left, right) = (read(left)?, read(right)?);
                let bits = || Compared::Bits(builder.binary(Op::And, left, right));
                self.compared = Some(if mnemonic == "cmp" { Compared::Difference(left, right) } else { bits() });
                return Some(());
            }
            ("mov", &[_, from]) => read(from)?,
            ("and", &[_, left, right]) => builder.binary(Op::And, read(left)?, read(right)?),
            ("orr", &[_, left, right]) => builder.binary(Op::Or, read(left)?, read(right)?),
            ("eor", &[_, left, right]) => builder.binary(Op::Xor, read(left)?, read(right)?),
            ("csel", &[_, yes, no, code]) => builder.select(self.condition(code)?, read(yes)?, read(no)?),
            ("cset" | "csetm", &[_, code]) => {
                builder.resize(self.condition(code)?, builder.int(bits), mnemonic == "csetm")
            }
            _ => return None,
        };
        *self.registers.get_mut(first)? = self.builder.to_word(result);
        Some(())
    }

    fn read(&self, text: &str, bits: u32) -> Option<Value> {
        let (ty, digits) = (self.builder.int(bits), text.trim_start_matches('#'));
        let word = match (register(text), digits.strip_prefix("0x")) {
            (Some((index, own)), _) => *self.registers.get(index).filter(|_| own == bits)?,
            _ if ["wzr", "xzr"].contains(&text) => ty.zero(),
            (_, Some(hexadecimal)) => self.builder.int(64).constant(u64::from_str_radix(hexadecimal, 16).ok()?.into()),
            _ => self
                .builder
                .int(64)
                .constant(digits.parse::<u64>().ok().filter(|number| number.to_string() == digits)?.into()),
        };
        Some(self.builder.resize(word, ty, false))
    }

    fn condition(&self, code: &str) -> Option<Value> {
        use Compare::*;
        let relations = [("eq", Eq), ("ne", Ne), ("lo", Ult), ("ls", Ule), ("hi", Ugt), ("hs", Uge)];
        let signed = [("lt", Slt), ("le", Sle), ("gt", Sgt), ("ge", Sge)];
        match (self.compared?, relations.into_iter().chain(signed).find(|each| each.0 == code)?.1) {
            (Compared::Difference(left, right), relation) => Some(self.builder.compare(relation, left, right)),
            (Compared::Bits(bits), relation @ (Eq | Ne)) => {
                Some(self.builder.compare(relation, bits, bits.ty().zero()))
            }
            (Compared::Bits(_), _) => None,
        }
    }
}

/// The number and the width of `${0:w}` or `${0:x}`.
fn register(text: &str) -> Option<(usize, u32)> {
    let name = text.strip_prefix("${")?.strip_suffix('}')?;
    let (index, modifier) = name.split_once(':').unwrap_or((name, "x"));
    Some((index.parse().ok()?, [("w", 32), ("x", 64)].into_iter().find(|each| each.0 == modifier)?.1))
}
