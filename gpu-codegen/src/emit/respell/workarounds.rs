//! Hides from ptxas before 13.4, and so from drivers up to that release, two patterns that it miscompiles.
//!
//! ```text
//! max.s32 %r3, %r1, %r2;        max.s32 %r3, %r1, %r2;
//!                          =>   prmt.b32 %r3, %r3, 0, 0x3210;
//! max.s32 %r5, %r3, %r4;        max.s32 %r5, %r3, %r4;
//! ```
//!
//! - It fuses two integer minima, or two maxima, into one of three inputs, and drops a negation of an inner input.
//! - It decides a branch from an earlier comparison of the same operands, though that was unsigned and this is signed,
//!   or that was of integers and this is of floats.
//!
//! An identity `prmt` is a new value to ptxas, and a needless one changes no result. Each is on a line that
//! [`gpu_toolkit::faults::ptx_for`] blanks for a ptxas without these bugs.

use super::Listing;
use super::listing::{Instruction, Register};
use gpu_toolkit::faults::WORKAROUND;
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) fn insert(listing: &mut Listing) {
    let instructions = listing.instructions.clone();
    let mut values = ValueClasses::of(&instructions);
    separate_extrema(listing, &instructions, &mut values);
    separate_comparisons(listing, &instructions, &mut values);
}

fn separate_extrema<'a>(listing: &mut Listing, instructions: &[Instruction<'a>], values: &mut ValueClasses<'a>) {
    let is_fusible = |each: &&Instruction| {
        matches!(each.name(), "min" | "max") && matches!(each.ty(), "s16" | "u16" | "s32" | "u32")
    };
    let mut inputs = FxHashSet::default();
    for outer in instructions.iter().filter(is_fusible) {
        inputs.extend(outer.registers_from(1).map(|input| (outer.name(), values.class(input))));
    }
    for inner in instructions.iter().filter(is_fusible).filter(|each| !each.is_inline) {
        for result in inner.registers_in(0).filter(|&result| inputs.contains(&(inner.name(), values.class(result)))) {
            listing.lines[inner.line].after.push(Identity::First.on(result, inner.ty()));
        }
    }
}

/// How a comparison interprets the bits of its operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Interpretation {
    Equality,
    Unsigned,
    Signed,
    Float,
}

impl Interpretation {
    fn of(instruction: &Instruction) -> Option<Interpretation> {
        let condition = instruction.opcode.strip_prefix("setp.")?.split('.').next()?;
        match instruction.ty() {
            "f32" | "f64" => Some(Interpretation::Float),
            "b32" | "b64" | "u32" | "u64" | "s32" | "s64" if matches!(condition, "eq" | "ne") => {
                Some(Interpretation::Equality)
            }
            "u32" | "u64" => Some(Interpretation::Unsigned),
            "s32" | "s64" => Some(Interpretation::Signed),
            _ => None,
        }
    }
}

fn separate_comparisons<'a>(listing: &mut Listing, instructions: &[Instruction<'a>], values: &mut ValueClasses<'a>) {
    let comparisons = || instructions.iter().filter_map(|each| Some((each, Interpretation::of(each)?)));
    let mut interpretations = FxHashSet::default();
    for (comparison, interpretation) in comparisons() {
        interpretations.extend(comparison.registers_from(1).map(|operand| (values.class(operand), interpretation)));
    }
    for (comparison, interpretation) in comparisons().filter(|(each, _)| !each.is_inline) {
        let (identity, conflicting) = match interpretation {
            Interpretation::Signed => (Identity::First, &[Interpretation::Unsigned][..]),
            Interpretation::Float => {
                (Identity::Second, &[Interpretation::Equality, Interpretation::Unsigned, Interpretation::Signed][..])
            }
            Interpretation::Equality | Interpretation::Unsigned => continue,
        };
        let mut has_conflict =
            |operand| conflicting.iter().any(|&other| interpretations.contains(&(values.class(operand), other)));
        if let Some(operand) = comparison.registers_from(1).find(|&operand| has_conflict(operand)) {
            let line = &mut listing.lines[comparison.line];
            line.before.push(identity.on(operand, comparison.ty()));
            line.after.push(Identity::Both.on(operand, comparison.ty()));
        }
    }
}

/// Identity `prmt`s, named after the operands that hold the register. ptxas cannot tell that they are equal.
#[derive(Clone, Copy)]
enum Identity {
    First,
    Second,
    Both,
}

impl Identity {
    fn on(self, Register { name, .. }: Register, ty: &str) -> String {
        let permute = |word: &str| match self {
            Identity::First => super::fusions::identity(word),
            Identity::Second => format!("prmt.b32 {word}, 0, {word}, 0x7654;"),
            Identity::Both => format!("prmt.b32 {word}, {word}, {word}, 0x3210;"),
        };
        let code = match &ty[1..] {
            "16" => format!("{{ .reg .b64 %wide; cvt.u64.u16 %wide, {name}; cvt.u16.u64 {name}, %wide; }}"),
            "32" => permute(name),
            _ => format!(
                "{{ .reg .b32 %low, %high; mov.b64 {{%low, %high}}, {name}; {} mov.b64 {name}, {{%low, %high}}; }}",
                permute("%low")
            ),
        };
        format!("{code} {WORKAROUND}")
    }
}

/// Classes of registers that ptxas may find to hold the same value: a union-find forest.
#[derive(Default)]
struct ValueClasses<'a> {
    parents: FxHashMap<Register<'a>, Register<'a>>,
}

impl<'a> ValueClasses<'a> {
    fn of(instructions: &[Instruction<'a>]) -> Self {
        // ptxas inlines calls, and keeps in registers what local memory it can.
        const MEMORY: Register = Register { function: 0, name: "" };
        let is_private = |each: &Instruction| each.opcode.split('.').any(|word| matches!(word, "param" | "local"));
        let has_calls = instructions.iter().any(|each| each.name() == "call");
        let through_memory = |each| is_private(each) && (has_calls || !each.opcode.contains(".param"));

        let (mut values, mut first_results) = (ValueClasses::default(), FxHashMap::default());
        for instruction in instructions {
            let is_on_integers =
                !instruction.opcode.split('.').any(|word| word.starts_with('f') || word.starts_with("bf"));
            match instruction.name() {
                "st" if through_memory(instruction) => values.join(MEMORY, instruction.registers_from(1)),
                "ld" if through_memory(instruction) => values.join(MEMORY, instruction.registers_in(0)),
                "st" => {}
                name => {
                    let Some(result) = instruction.registers_in(0).next() else { continue };
                    if name == "mov" || (name == "cvt" && is_on_integers) {
                        values.join(result, instruction.registers_from(0));
                    } else {
                        let expression = (result.function, instruction.opcode, &instruction.operands[1..]);
                        values.join(*first_results.entry(expression).or_insert(result), [result]);
                    }
                }
            }
        }
        values
    }

    fn join(&mut self, register: Register<'a>, others: impl IntoIterator<Item = Register<'a>>) {
        let class = self.class(register);
        for other in others {
            let other = self.class(other);
            if other != class {
                self.parents.insert(other, class);
            }
        }
    }

    fn class(&mut self, register: Register<'a>) -> Register<'a> {
        let path: Vec<_> = std::iter::successors(Some(register), |each| self.parents.get(each).copied()).collect();
        let root = path[path.len() - 1];
        self.parents.extend(path[..path.len() - 1].iter().map(|&each| (each, root)));
        root
    }
}
