//! Keeps apart the pairs of instructions that every known ptxas combines wrongly.
//!
//! ```text
//! max.u32 %r2, %r1, 7;          max.u32 %r2, %r1, 7;
//!                          =>   prmt.b32 %r2, %r2, 0, 0x3210;
//! min.s32 %r3, %r2, 255;        min.s32 %r3, %r2, 255;
//! ```
//!
//! The selector `0x3210` picks each byte from its own position, so the `prmt` is an identity. But to ptxas its result
//! is a new value.

use super::Listing;
use super::listing::{Instruction, Register};
use rustc_hash::{FxHashMap, FxHashSet};

/// A 32-bit instruction, and one that must not read its result directly.
const PAIRS: [(&str, &str); 3] = [
    // If a 64-bit value is then subtracted, the borrow is lost.
    ("mul.hi.u32", "cvt.u64.u32"),
    ("mul.hi.s32", "cvt.u64.u32"),
    // It takes these for a clamp, whose result cannot be negative.
    ("max.u32", "min.s32"),
];

pub(super) fn separate<'a>(listing: &mut Listing<'a>, observed: &FxHashSet<Register<'a>>) {
    let instructions = listing.instructions.clone();
    let ours = || instructions.iter().filter(|each| !each.is_inline);
    for (first, second) in PAIRS {
        let inputs: FxHashSet<_> =
            ours().filter(|each| each.opcode == second).flat_map(|each| each.registers_from(1)).collect();
        for each in ours().filter(|each| each.opcode == first) {
            let results = each.registers_in(0).filter(|result| inputs.contains(result));
            listing.lines[each.line].after.extend(results.map(|result| identity(result.name)));
        }
    }

    // It converts a signed bit field to a float as signed, even when the conversion is from an unsigned integer.
    let fields = signed_fields(&instructions);
    for conversion in ours().filter(|each| each.name() == "cvt" && each.ty() == "u32" && makes_float(each)) {
        let inputs = conversion.registers_in(1).filter(|input| fields.contains(input));
        listing.lines[conversion.line].before.extend(inputs.map(|input| identity(input.name)));
    }

    // A select between a constant and a float that may be a NaN becomes a minimum or maximum, which loses the NaN's
    // bits.
    let is_comparison = |each: &&Instruction| each.name() == "setp" && each.ty() == "f32";
    let comparisons: FxHashMap<_, _> =
        ours().filter(is_comparison).filter_map(|each| Some((each.registers_in(0).next()?, each))).collect();
    for select in ours().filter(|each| each.name() == "selp" && each.registers_in(0).any(|it| observed.contains(&it))) {
        let comparison = select.registers_in(3).find_map(|predicate| comparisons.get(&predicate));
        if let Some(float) = comparison.and_then(|comparison| chosen_if_nan(select, comparison)) {
            listing.lines[select.line].before.push(identity(float));
        }
    }
}

fn makes_float(conversion: &Instruction) -> bool {
    conversion.opcode.rsplit('.').nth(1).is_some_and(|result| result.starts_with('f') || result.starts_with("bf"))
}

/// The results of `bfe.s32`, and their copies.
fn signed_fields<'a>(instructions: &[Instruction<'a>]) -> FxHashSet<Register<'a>> {
    let extractions = instructions.iter().filter(|each| each.opcode == "bfe.s32");
    let mut fields: FxHashSet<_> = extractions.flat_map(|each| each.registers_in(0)).collect();
    let mut known = 0;
    while fields.len() > known {
        known = fields.len();
        for copy in instructions.iter().filter(|each| each.name() == "mov") {
            if copy.registers_from(1).any(|input| fields.contains(&input)) {
                fields.extend(copy.registers_in(0));
            }
        }
    }
    fields
}

/// The register that `choice` picks over a constant when it is a NaN in `comparison`.
fn chosen_if_nan<'a>(select: &Instruction<'a>, comparison: &Instruction) -> Option<&'a str> {
    let (chosen, other) = match comparison.opcode.split('.').nth(1)? {
        "ltu" | "leu" | "gtu" | "geu" => (1, 2),
        "lt" | "le" | "gt" | "ge" => (2, 1),
        _ => return None,
    };
    let float = select.registers_in(chosen).next()?;
    let is_compared = comparison.registers_from(1).any(|operand| operand == float);
    (is_compared && select.registers_in(other).next().is_none()).then_some(float.name)
}

pub(super) fn identity(register: &str) -> String {
    format!("prmt.b32 {register}, {register}, 0, 0x3210;")
}
