//! Translates x86-64 inline assembly that has no jumps and works on registers alone, such as a constant-time crate's.
//!
//! An access to memory is refused, since it may stand for a volatile or an atomic one.

use crate::cpu::Cpu;
use crate::ir::{Asm, AttributeIndex, Builder, Module, Value};
use crate::x86::{Instruction, Operand, Register, Translator};

/// An operand for which rustc picks a register gets one that no CPU has, from this number on.
const FIRST_SPARE: u32 = 100;

pub(super) fn lower(module: &Module) {
    let is_theirs = |call: &Value| call.is_asm() && !call.has(Asm::OURS) && call.is_intel_asm();
    for call in module.instructions().into_iter().filter(is_theirs) {
        let function = module.add_function(call.called_type());
        if translate(module, call, function).is_some() {
            function.make_internal();
            function.add_flags(AttributeIndex::Function, &["alwaysinline", "nounwind"]);
            call.replace(Builder::before(call).call(function, &call.arguments()));
        } else {
            function.delete();
        }
    }
}

/// Gives `function` the body of the assembly in `call`.
fn translate(module: &Module, call: Value, function: Value) -> Option<()> {
    let outputs = if call.ty().is_void() { Vec::new() } else { call.ty().fields().unwrap_or_else(|| vec![call.ty()]) };
    let registers = registers(&call.asm_constraints())?;
    let translator = Translator::new(module, function);
    for (&register, argument) in registers.get(outputs.len()..)?.iter().zip(function.parameters()) {
        translator.pass_in(register, argument)?;
    }
    for line in Cpu::X86_64.statements(&substitute(&call.asm_template(), &registers)?) {
        let instruction = Instruction::read(&line)?;
        let is_stack = |operand: &Operand| operand.registers().any(|register| register.is(Register::STACK));
        let has_address = instruction.operands.iter().any(|operand| matches!(operand, Operand::Memory(_)));
        let is_access =
            has_address && instruction.mnemonic != "lea" || ["push", "pop"].contains(&&*instruction.mnemonic);
        if is_access || instruction.operands.iter().any(is_stack) {
            return None;
        }
        translator.translate(&instruction)?;
    }
    let values = outputs.iter().zip(registers).map(|(&ty, register)| translator.pass_out(register, ty));
    let values = values.collect::<Option<Vec<_>>>()?;
    translator.builder.ret(super::result(&translator.builder, call.ty(), &values));
    Some(())
}

/// The register of each output, and then of each input.
fn registers(constraints: &str) -> Option<Vec<Register>> {
    let mut registers: Vec<Register> = Vec::new();
    for (number, constraint) in
        (FIRST_SPARE..).zip(constraints.split(',').filter(|each| !each.is_empty() && !each.starts_with('~')))
    {
        registers.push(match constraint.trim_start_matches(['=', '&']) {
            "r" | "Q" => Register { number, bits: 64 },
            "q" => Register { number, bits: 8 },
            "x" => Register { number, bits: 128 },
            // An `inout` operand names its output.
            other => match other.parse::<usize>() {
                Ok(output) => *registers.get(output)?,
                Err(_) => Register::named(other.strip_prefix('{')?.strip_suffix('}')?)?,
            },
        });
    }
    Some(registers)
}

/// `template` with a register's name for each `${0:k}`.
fn substitute(template: &str, registers: &[Register]) -> Option<String> {
    let mut pieces = template.split("${");
    let start = pieces.next()?.to_owned();
    pieces.try_fold(start, |text, piece| {
        let (operand, rest) = piece.split_once('}')?;
        let (index, modifier) = operand.split_once(':').unwrap_or((operand, ""));
        let Register { number, bits } = *registers.get(index.parse::<usize>().ok()?)?;
        let name = match (bits, modifier) {
            (128, "" | "x") => format!("xmm{number}"),
            (8, "") | (..128, "b") => format!("r{number}b"),
            (..128, "w") => format!("r{number}w"),
            (..128, "k") => format!("r{number}d"),
            (..128, "q") => format!("r{number}"),
            _ => return None,
        };
        Some(text + &name + rest)
    })
}
