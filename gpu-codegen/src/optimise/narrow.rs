//! Does in 32 bits the 64-bit arithmetic whose operands and result are known to fit.
//!
//! Rust indexes with `usize`, and a GPU takes two registers and two or more instructions for each such operation.

use super::ranges::Ranges;
use crate::ir::{Builder, Compare, Flow, Module, Op, Value};
use crate::problem::Problem;
use std::collections::HashMap;

pub(super) fn run(module: &Module) -> Result<(), Problem> {
    for function in module.definitions() {
        let mut ranges = Ranges::default();
        let instructions = Flow::of(function).blocks.into_iter().flat_map(|block| block.instructions());
        let chosen: Vec<(Value, bool)> =
            instructions.filter_map(|each| Some((each, fits(each, &mut ranges)?))).collect();
        let is_small =
            |value: &Value| value.ty().int_bits() == Some(64) && u32::try_from(ranges.of(*value).most).is_ok();
        let small: Vec<Value> = function.parameters().into_iter().filter(is_small).collect();
        let mut narrowed = HashMap::new();
        for &(wide, signed_too) in &chosen {
            let narrow = rebuild(module, wide, &narrowed)?;
            if narrow.is_instruction() && matches!(narrow.op(), Some(Op::Add | Op::Mul | Op::Shl)) {
                // The back end moves a constant out of an address only if it knows this.
                narrow.promise_no_wrap(signed_too);
            }
            narrowed.insert(wide, narrow);
        }
        for (phi, _) in chosen.iter().filter(|(each, _)| each.is(Op::Phi)) {
            // A block may come twice, and must give the same value each time.
            let mut given = HashMap::new();
            for (value, from) in phi.incoming() {
                let value = given
                    .entry(from)
                    .or_insert_with(|| low_half(&Builder::before(from.terminator()), value, &narrowed));
                narrowed[phi].add_incoming(*value, from);
            }
        }
        for (wide, _) in chosen {
            let after_phis = || wide.block().instructions().into_iter().find(|each| !each.is(Op::Phi));
            let place = if wide.is(Op::Phi) { after_phis().unwrap_or(wide) } else { wide };
            wide.replace(Builder::before(place).resize(narrowed[&wide], wide.ty(), false));
        }
        function
            .instructions()
            .into_iter()
            .filter(|each| each.is(Op::Mul))
            .for_each(|product| expose_halves(product, &small));
    }
    Ok(())
}

/// Shows the back end, which does not read a parameter's range, that a wide product has a 32-bit factor.
fn expose_halves(product: Value, small: &[Value]) {
    for (index, factor) in product.operands().into_iter().enumerate().filter(|(_, factor)| small.contains(factor)) {
        let builder = Builder::before(product);
        product.set_operand(index, builder.resize(builder.resize(factor, builder.int(32), false), factor.ty(), false));
    }
}

/// The operands that are numbers, if `instruction` is of a kind that works at any width.
fn numbers(instruction: Value) -> Option<Vec<Value>> {
    use Op::*;
    match instruction.op()? {
        Add | Sub | Mul | Shl | LShr | UDiv | URem | And | Or | Xor | Phi | ICmp => Some(instruction.operands()),
        Select => Some(instruction.operands().split_off(1)),
        Call if intrinsic(instruction).is_some() => Some(instruction.arguments()),
        _ => None,
    }
}

fn intrinsic(call: Value) -> Option<&'static str> {
    let name = call.callee()?.name();
    ["llvm.umin", "llvm.umax", "llvm.usub.sat"].into_iter().find(|known| name.strip_suffix(".i64") == Some(known))
}

/// If `instruction` can be narrowed, whether its result also fits in a signed 32 bits.
fn fits(instruction: Value, ranges: &mut Ranges) -> Option<bool> {
    let operands =
        numbers(instruction).filter(|operands| operands.iter().all(|each| each.ty().int_bits() == Some(64)))?;
    let shifts_too_far = matches!(instruction.op(), Some(Op::Shl | Op::LShr)) && ranges.of(operands[1]).most >= 32;
    let is_signed = matches!(instruction.comparison(), Some(Compare::Slt | Compare::Sle | Compare::Sgt | Compare::Sge));
    // A phi's own range covers the values that actually arrive.
    let judged = if instruction.is(Op::Phi) { &[][..] } else { &operands };
    let most = judged.iter().chain([&instruction]).map(|&each| ranges.of(each).most).max()?;
    let signed_too = i32::try_from(most).is_ok();
    (u32::try_from(most).is_ok() && !shifts_too_far && (signed_too || !is_signed)).then_some(signed_too)
}

fn low_half(builder: &Builder, value: Value, narrowed: &HashMap<Value, Value>) -> Value {
    let source = if value.is_instruction() && value.is(Op::ZExt) { value.operand(0) } else { value };
    narrowed.get(&value).copied().unwrap_or_else(|| builder.resize(source, builder.int(32), false))
}

fn rebuild(module: &Module, wide: Value, narrowed: &HashMap<Value, Value>) -> Result<Value, Problem> {
    let builder = Builder::before(wide);
    let low = |index| low_half(&builder, wide.operand(index), narrowed);
    Ok(match (wide.op(), wide.comparison(), intrinsic(wide)) {
        (_, Some(how), _) => builder.compare(how, low(0), low(1)),
        (_, _, Some(name)) => builder.call(module.intrinsic(name, &[builder.int(32)])?, &[low(0), low(1)]),
        (Some(Op::Phi), ..) => builder.phi(builder.int(32)),
        (Some(Op::Select), ..) => builder.select(wide.operand(0), low(1), low(2)),
        (Some(Op::Or), ..) if wide.is_disjoint() => builder.binary(Op::Add, low(0), low(1)),
        (Some(op), ..) => builder.binary(op, low(0), low(1)),
        (None, ..) => return Err(Problem::bug("an unknown instruction was chosen for narrowing")),
    })
}
