//! Does in 32 bits the 64-bit arithmetic that is known to fit, or whose upper half nothing reads.
//!
//! Rust indexes with `usize`, and a GPU takes two registers and two or more instructions for each such operation.

use super::ranges::Ranges;
use crate::analysis::Flow;
use crate::ir::{Builder, Compare, Module, Op, Value};
use crate::kernel::Kernel;
use crate::problem::Problem;
use std::collections::HashMap;

pub(crate) fn run(Kernel { module, .. }: &Kernel) -> Result<(), Problem> {
    for function in module.definitions() {
        widen_divisions(function);
        let flow = Flow::of(function);
        let mut ranges = Ranges::by_induction(&flow);
        narrow_conversions(function, &mut ranges);
        let chosen = choose(flow.blocks.into_iter().flat_map(|block| block.instructions()).collect(), &mut ranges);
        let mut narrowed = HashMap::new();
        for &(wide, fit) in &chosen {
            let narrow = rebuild(module, wide, fit, &narrowed)?;
            if fit <= Fit::Unsigned
                && narrow.is_instruction()
                && matches!(narrow.op(), Some(Op::Add | Op::Mul | Op::Shl))
            {
                // The back end moves a constant out of an address only if it knows this.
                narrow.promise_no_wrap(fit == Fit::Signed);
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
        for (wide, fit) in chosen {
            if fit == Fit::Uses {
                // What they promise is about the upper half too.
                wide.users().into_iter().filter(|user| user.is(Op::Trunc)).for_each(Value::drop_promises);
            }
            let after_phis = || wide.block().instructions().into_iter().find(|each| !each.is(Op::Phi));
            let place = if wide.is(Op::Phi) { after_phis().unwrap_or(wide) } else { wide };
            wide.replace(Builder::before(place).resize(narrowed[&wide], wide.ty(), false));
        }
        expose_parameters(function);
    }
    Ok(())
}

/// From 64 bits, a conversion to a float takes a slower unit.
fn narrow_conversions(function: Value, ranges: &mut Ranges) {
    for conversion in function.instructions().into_iter().filter(|each| each.is(Op::UiToFp)) {
        let (source, builder) = (conversion.operand(0), Builder::before(conversion));
        if source.ty().int_bits() == Some(64) && u32::try_from(ranges.of(source).most).is_ok() {
            // A new one, since the old may promise that its operand's top bit is clear.
            let low = builder.resize(source, builder.int(32), false);
            conversion.replace(builder.cast(Op::UiToFp, low, conversion.ty()));
        }
    }
}

/// Shows the back end, which does not read a parameter's range, that its upper half is zero.
fn expose_parameters(function: Value) {
    let is_small =
        |value: &Value| value.ty().int_bits() == Some(64) && u32::try_from(Ranges::default().of(*value).most).is_ok();
    for parameter in function.parameters().into_iter().filter(is_small) {
        // In each block that uses it, since the back end looks at one block at a time.
        for user in parameter.users().into_iter().filter(|user| !user.is(Op::Phi) && !user.is(Op::Trunc)) {
            let builder = Builder::before(user);
            let exposed = builder.resize(builder.resize(parameter, builder.int(32), false), parameter.ty(), false);
            let places = user.operands().into_iter().enumerate().filter(|&(_, operand)| operand == parameter);
            places.for_each(|(index, _)| user.set_operand(index, exposed));
        }
    }
}

/// LLVM shrinks a division to as few bits as it can, and a GPU has no arithmetic under 32.
fn widen_divisions(function: Value) {
    let mut ranges = Ranges::default();
    for division in
        function.instructions().into_iter().filter(|each| each.ty().int_bits().is_some_and(|bits| bits < 32))
    {
        let Some(op @ (Op::UDiv | Op::URem)) = division.op() else { continue };
        let builder = Builder::before(division);
        let mut word = |operand: Value| {
            let source = (operand.is_instruction() && operand.is(Op::Trunc)).then(|| operand.operand(0));
            let whole =
                source.filter(|&source| source.ty().int_bits() <= Some(64) && ranges.of(source) == ranges.of(operand));
            builder.resize(whole.unwrap_or(operand), builder.int(32), false)
        };
        let result = builder.binary(op, word(division.operand(0)), word(division.operand(1)));
        for extension in division.users().into_iter().filter(|user| user.is(Op::ZExt)) {
            extension.replace_uses(builder.resize(result, extension.ty(), false));
        }
        division.replace_uses(builder.resize(result, division.ty(), false));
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

/// Why an instruction can be narrowed.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Fit {
    /// Its operands and its result fit in 31 bits.
    Signed,
    /// They fit in 32.
    Unsigned,
    /// Its result does, and the upper halves of its operands make no other difference.
    Result,
    /// Nothing reads its upper half.
    Uses,
}

fn choose(instructions: Vec<Value>, ranges: &mut Ranges) -> Vec<(Value, Fit)> {
    let mut fit_of = |each: Value| fits(each, ranges).or(has_own_low_half(each).then_some(Fit::Uses));
    let mut chosen: HashMap<Value, Fit> = instructions.iter().filter_map(|&each| Some((each, fit_of(each)?))).collect();
    let mut pending = instructions.clone();
    while let Some(each) = pending.pop() {
        let reads_low = |user: &Value| match chosen.get(user) {
            Some(&fit) => fit != Fit::Result || !user.is(Op::Call),
            None => user.is(Op::Trunc) && user.ty().int_bits() <= Some(32),
        };
        if chosen.get(&each) == Some(&Fit::Uses) && !each.users().iter().all(reads_low) {
            chosen.remove(&each);
            pending.extend(each.operands());
        }
    }
    instructions.into_iter().filter_map(|each| Some((each, *chosen.get(&each)?))).collect()
}

/// Whether the low half of `instruction` comes from those of its operands alone.
fn has_own_low_half(instruction: Value) -> bool {
    use Op::*;
    instruction.ty().int_bits() == Some(64)
        && match instruction.op() {
            Some(Add | Sub | Mul | And | Or | Xor | Phi | Select) => true,
            Some(Shl) => instruction.operand(1).as_int().is_some_and(|bits| bits < 32),
            _ => false,
        }
}

fn fits(instruction: Value, ranges: &mut Ranges) -> Option<Fit> {
    let operands =
        numbers(instruction).filter(|operands| operands.iter().all(|each| each.ty().int_bits() == Some(64)))?;
    let result = u32::try_from(ranges.of(instruction).most).ok()?;
    let most = operands.iter().map(|&each| ranges.of(each).most).fold(result.into(), u64::max);
    let shifts_too_far = matches!(instruction.op(), Some(Op::Shl | Op::LShr)) && ranges.of(operands[1]).most >= 32;
    let is_signed = matches!(instruction.comparison(), Some(Compare::Slt | Compare::Sle | Compare::Sgt | Compare::Sge));
    let by_result = matches!(instruction.op(), Some(Op::Add | Op::Sub | Op::And | Op::Phi))
        || intrinsic(instruction) == Some("llvm.umin");
    match most {
        _ if shifts_too_far => None,
        ..0x8000_0000 => Some(Fit::Signed),
        ..=0xffff_ffff if !is_signed => Some(Fit::Unsigned),
        _ => by_result.then_some(Fit::Result),
    }
}

fn low_half(builder: &Builder, value: Value, narrowed: &HashMap<Value, Value>) -> Value {
    let source = if value.is_instruction() && value.is(Op::ZExt) { value.operand(0) } else { value };
    narrowed.get(&value).copied().unwrap_or_else(|| builder.resize(source, builder.int(32), false))
}

fn rebuild(module: &Module, wide: Value, fit: Fit, narrowed: &HashMap<Value, Value>) -> Result<Value, Problem> {
    let builder = Builder::before(wide);
    let low = |index| low_half(&builder, wide.operand(index), narrowed);
    Ok(match (wide.op(), wide.comparison(), intrinsic(wide)) {
        (_, Some(how), _) => builder.compare(how, low(0), low(1)),
        // A minimum with one small operand. Clamping the other is often done once for several.
        (_, _, Some(name)) if fit == Fit::Result => {
            let (clamp, most) = (module.intrinsic(name, &[wide.ty()])?, wide.ty().constant(u32::MAX.into()));
            let clamped = |index| {
                let operand = wide.operand(index);
                let is_small = narrowed.contains_key(&operand)
                    || operand.is(Op::ZExt) && operand.operand(0).ty().int_bits() <= Some(32);
                if is_small {
                    low(index)
                } else {
                    builder.resize(builder.call(clamp, &[operand, most]), builder.int(32), false)
                }
            };
            builder.call(module.intrinsic(name, &[builder.int(32)])?, &[clamped(0), clamped(1)])
        }
        (_, _, Some(name)) => builder.call(module.intrinsic(name, &[builder.int(32)])?, &[low(0), low(1)]),
        (Some(Op::Phi), ..) => builder.phi(builder.int(32)),
        (Some(Op::Select), ..) => builder.select(wide.operand(0), low(1), low(2)),
        (Some(Op::Or), ..) if wide.is_disjoint() => builder.binary(Op::Add, low(0), low(1)),
        (Some(op), ..) => builder.binary(op, low(0), low(1)),
        (None, ..) => return Err(Problem::bug("an unknown instruction was chosen for narrowing")),
    })
}
