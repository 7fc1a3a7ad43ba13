//! Makes negation and `abs` change the sign bit alone, of a NaN too.
//!
//! ```text
//! neg.f32 %r2, %r1;            =>   xor.b32 %r2, %r1, 0x80000000;
//! st.global.b32 [%rd1], %r2;        st.global.b32 [%rd1], %r2;
//! ```
//!
//! LLVM means its `neg` and `abs` as operations on bits, and even makes them from `to_bits() ^ SIGN`. To ptxas they are
//! arithmetic, which gives any NaN it likes. They cost nothing as modifiers of other arithmetic, where Rust leaves a
//! NaN's bits unspecified anyway. So only those whose bits are observable become `xor` and `and`.
//!
//! The replacement is exact for every input, and any use that is not known to be float arithmetic counts as observing.

use super::Listing;
use super::listing::{Instruction, Register};
use rustc_hash::{FxHashMap, FxHashSet};

const ARITHMETIC: [&str; 19] = [
    "add", "sub", "mul", "div", "fma", "mad", "rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh", "min", "max",
    "setp", "testp", "cvt",
];

pub(super) fn respell<'a>(listing: &mut Listing<'a>, observed: &FxHashSet<Register<'a>>) {
    let instructions = listing.instructions.clone();
    for instruction in instructions.iter().filter(|each| !each.is_inline) {
        let Some((name @ ("neg" | "abs"), ty)) = instruction.opcode.split_once('.') else { continue };
        let (bits, signs): (u32, u64) = match ty {
            "f16" | "bf16" => (16, 1 << 15),
            "f16x2" | "bf16x2" => (32, 1 << 31 | 1 << 15),
            "f32" => (32, 1 << 31),
            "f64" => (64, 1 << 63),
            _ => continue,
        };
        if let [result, input] = instruction.operands[..]
            && instruction.registers_in(0).any(|result| observed.contains(&result))
        {
            let (opcode, mask) = if name == "neg" { ("xor", signs) } else { ("and", !signs & u64::MAX >> (64 - bits)) };
            listing.replace(instruction, format!("{opcode}.b{bits} \t{result}, {input}, {mask:#x};"));
        }
    }
}

/// The registers whose bits reach anything but float arithmetic.
pub(super) fn observed_registers<'a>(instructions: &[Instruction<'a>]) -> FxHashSet<Register<'a>> {
    let mut pending = Vec::new();
    let mut copied_from: FxHashMap<Register, Vec<Register>> = FxHashMap::default();
    for instruction in instructions {
        match instruction.name() {
            name if ARITHMETIC.contains(&name) && instruction.is_on_floats() => {}
            // Its first input gives a sign to a number, which arithmetic then sees.
            "copysign" => {
                pending.extend(instruction.registers_in(1));
                for result in instruction.registers_in(0) {
                    copied_from.entry(result).or_default().extend(instruction.registers_in(2));
                }
            }
            name if passes_whole_values(name, instruction) => {
                for result in instruction.registers_in(0) {
                    copied_from.entry(result).or_default().extend(instruction.registers_from(1));
                }
            }
            _ => pending.extend(instruction.registers_from(0)),
        }
    }
    let mut observed = FxHashSet::default();
    while let Some(register) = pending.pop() {
        if observed.insert(register) {
            pending.extend(copied_from.remove(&register).unwrap_or_default());
        }
    }
    observed
}

/// Whether the result is one of the inputs, but for its sign. A `mov` that splits or joins registers is not.
fn passes_whole_values(name: &str, instruction: &Instruction) -> bool {
    match name {
        "mov" | "selp" => !instruction.operands.iter().any(|operand| operand.starts_with('{')),
        "neg" | "abs" => instruction.is_on_floats(),
        _ => false,
    }
}
