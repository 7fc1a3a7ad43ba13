//! Translates aarch64 inline assembly that only converts floats or does basic arithmetic on them.
//!
//! ```text
//! call i16 asm "fcvt ${0:h}, ${1:s}"(float %x)   =>   bitcast (fptrunc float %x to half) to i16
//! ```
//!
//! Stable Rust has no `f16`, so assembly is how a crate reaches Arm's instructions for it. A block is translated if its
//! operands are all of the class `vreg`, and its lines are all `fadd`, `fsub`, `fmul`, `fdiv`, `fcvt`, `fcvtl`,
//! `fcvtl2`, `fcvtn` or `fcvtn2`. Those touch no memory, and round by a mode that Rust never changes. Each stays one
//! rounding: the assembly would not have fused on the CPU, so it does not here.

use crate::ir::{Asm, Builder, Module, Op, Type, Value};

const REGISTER_BITS: u32 = 128;

/// A register, seen as its low `lanes` floats of `bits` bits: `${0:h}` or `${1}.4s`.
#[derive(Clone, Copy)]
struct Operand {
    register: usize,
    bits: u32,
    lanes: u32,
}

enum ArmInstruction {
    Arithmetic {
        op: Op,
        to: Operand,
        left: Operand,
        right: Operand,
    },
    /// Converts `count` lanes, which begin at a given lane on each side.
    Convert {
        to: Operand,
        to_lane: u32,
        from: Operand,
        from_lane: u32,
        count: u32,
    },
}

/// A block that can be translated. Registers are numbered as in its template, outputs first.
struct Program {
    outputs: Vec<Type>,
    /// The register of each argument.
    inputs: Vec<usize>,
    instructions: Vec<ArmInstruction>,
}

pub(super) fn lower(module: &Module) {
    for call in module.instructions().into_iter().filter(|call| call.is_asm() && !call.has(Asm::OURS)) {
        if let Some(program) = Program::read(call) {
            call.replace(program.translate(module, call));
        }
    }
}

impl Program {
    fn read(call: Value) -> Option<Program> {
        let outputs = call.ty().fields().unwrap_or_else(|| vec![call.ty()]);
        let constraints = call.asm_constraints();
        let mut inputs = Vec::new();
        for (index, constraint) in constraints.split(',').filter(|each| !each.starts_with('~')).enumerate() {
            match constraint {
                "=w" | "=&w" => {}
                "w" => inputs.push(index),
                // An `inout` operand names its output.
                tied => inputs.push(tied.parse().ok().filter(|&output| output < outputs.len())?),
            }
        }
        let fits = |ty: Type| ty.bits().is_some_and(|bits| bits.is_power_of_two() && bits <= REGISTER_BITS);
        if !outputs.iter().copied().chain(call.arguments().into_iter().map(Value::ty)).all(fits) {
            return None;
        }
        let is_register = |register| register < outputs.len() || inputs.contains(&register);
        let template = call.asm_template();
        let lines = template.lines().map(str::trim).filter(|line| !line.is_empty());
        let instructions = lines.map(|line| ArmInstruction::read(line, is_register)).collect::<Option<_>>()?;
        Some(Program { outputs, inputs, instructions })
    }

    /// Puts the block's work before `call`, and returns its result.
    fn translate(&self, module: &Module, call: Value) -> Value {
        // What no input fills is undefined on the CPU, so zeros will do.
        let empty = module.int(8).vector(REGISTER_BITS / 8).zero();
        let values = vec![empty; self.outputs.len() + self.inputs.len()];
        let mut registers = Registers { builder: Builder::before(call), values };
        for (&register, argument) in self.inputs.iter().zip(call.arguments()) {
            registers.set(register, argument);
        }
        self.instructions.iter().for_each(|instruction| instruction.translate(module, &mut registers));
        let outputs =
            Vec::from_iter(self.outputs.iter().enumerate().map(|(register, &ty)| registers.get(register, ty)));
        super::result(&registers.builder, call.ty(), &outputs).unwrap_or_else(|| call.ty().poison())
    }
}

impl ArmInstruction {
    fn read(line: &str, is_register: impl Fn(usize) -> bool) -> Option<ArmInstruction> {
        let (mnemonic, operands) = line.split_once(char::is_whitespace)?;
        let read = |text: &str| Operand::read(text.trim()).filter(|operand| is_register(operand.register));
        let operands: Vec<Operand> = operands.split(',').map(read).collect::<Option<_>>()?;
        let shape = |operand: Operand| (operand.lanes, operand.bits);
        match operands[..] {
            [to, left, right] if shape(to) == shape(left) && shape(to) == shape(right) => {
                let op = match mnemonic {
                    "fadd" => Op::FAdd,
                    "fsub" => Op::FSub,
                    "fmul" => Op::FMul,
                    "fdiv" => Op::FDiv,
                    _ => return None,
                };
                Some(ArmInstruction::Arithmetic { op, to, left, right })
            }
            [to, from] => {
                let count = to.lanes.min(from.lanes);
                // A name that ends in 2 uses the upper half of the register that has the narrower floats.
                let (to_lane, from_lane) = match (mnemonic, shape(to), shape(from)) {
                    ("fcvt", (1, _), (1, _)) if to.bits != from.bits => (0, 0),
                    ("fcvtl", (4, 32), (4, 16)) | ("fcvtl", (2, 64), (2, 32)) => (0, 0),
                    ("fcvtl2", (4, 32), (8, 16)) | ("fcvtl2", (2, 64), (4, 32)) => (0, count),
                    ("fcvtn", (4, 16), (4, 32)) | ("fcvtn", (2, 32), (2, 64)) => (0, 0),
                    ("fcvtn2", (8, 16), (4, 32)) | ("fcvtn2", (4, 32), (2, 64)) => (count, 0),
                    _ => return None,
                };
                Some(ArmInstruction::Convert { to, to_lane, from, from_lane, count })
            }
            _ => None,
        }
    }

    fn translate(&self, module: &Module, registers: &mut Registers) {
        let builder = &registers.builder;
        let read = |operand: Operand, lane| registers.lane(operand.register, module.float(operand.bits), lane);
        let (to, lanes): (Operand, Vec<Value>) = match *self {
            ArmInstruction::Arithmetic { op, to, left, right } => {
                (to, (0..to.lanes).map(|lane| builder.binary(op, read(left, lane), read(right, lane))).collect())
            }
            ArmInstruction::Convert { to, to_lane, from, from_lane, count } => {
                let op = if to.bits > from.bits { Op::FpExt } else { Op::FpTrunc };
                let convert = |lane| builder.cast(op, read(from, from_lane + lane), module.float(to.bits));
                let kept = (0..to_lane).map(|lane| read(to, lane));
                (to, kept.chain((0..count).map(convert)).collect())
            }
        };
        registers.set_lanes(to.register, module.float(to.bits), &lanes);
    }
}

impl Operand {
    fn read(text: &str) -> Option<Operand> {
        let (name, arrangement) = text.strip_prefix("${")?.split_once('}')?;
        let (register, modifier) = name.split_once(':').unwrap_or((name, ""));
        let (lanes, bits) = match (modifier, arrangement) {
            ("h", "") => (1, 16),
            ("s", "") => (1, 32),
            ("d", "") => (1, 64),
            ("", ".4h") => (4, 16),
            ("", ".8h") => (8, 16),
            ("", ".2s") => (2, 32),
            ("", ".4s") => (4, 32),
            ("", ".2d") => (2, 64),
            _ => return None,
        };
        Some(Operand { register: register.parse().ok()?, bits, lanes })
    }
}

/// Each value is a vector of 128 bits, of whichever type was last written. LLVM removes the casts between them.
struct Registers {
    builder: Builder,
    values: Vec<Value>,
}

impl Registers {
    fn lane(&self, register: usize, element: Type, lane: u32) -> Value {
        self.builder.lane(self.builder.cast(Op::BitCast, self.values[register], register_type(element)), lane)
    }

    /// As on the CPU, the lanes above these become zero.
    fn set_lanes(&mut self, register: usize, element: Type, lanes: &[Value]) {
        let insert = |vector, (index, &lane)| self.builder.with_lane(vector, index, lane);
        self.values[register] = (0..).zip(lanes).fold(register_type(element).zero(), insert);
    }

    /// The number or vector of type `ty` in the register's low bits.
    fn get(&self, register: usize, ty: Type) -> Value {
        let lane = |index| self.lane(register, ty.scalar(), index);
        match ty.lanes() {
            None => lane(0),
            Some(count) => (0..count).fold(ty.poison(), |all, index| self.builder.with_lane(all, index, lane(index))),
        }
    }

    fn set(&mut self, register: usize, value: Value) {
        let lanes = match value.ty().lanes() {
            None => vec![value],
            Some(count) => (0..count).map(|index| self.builder.lane(value, index)).collect(),
        };
        self.set_lanes(register, value.ty().scalar(), &lanes);
    }
}

/// The vector of `element` that fills a register.
fn register_type(element: Type) -> Type {
    element.vector(REGISTER_BITS / element.bits().unwrap_or(REGISTER_BITS))
}
