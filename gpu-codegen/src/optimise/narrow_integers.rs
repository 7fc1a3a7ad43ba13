//! Does in 32 bits the 64-bit arithmetic that is known to fit, or whose upper half nothing reads.
//!
//! Rust indexes with `usize`, and a GPU takes two registers and two or more instructions for each such operation.
//!
//! ```text
//! %i = add i64 %row, %x         =>     %low = add nuw nsw i32 (trunc %row), (trunc %x)
//!                                      %i = zext i32 %low to i64
//! ```
//!
//! Between two narrowed instructions the casts cancel. Each [`Fit`] gives one reason why the result is the same.
//!
//! This is the compiler's only narrowing. It runs on loop counters before unrolling, and on everything at the end.
//! `prove_checks` hands it the instructions that fit in the launches that its proof admits.

mod rewrite;
mod short_divisions;
mod small_parameters;

pub(super) use rewrite::rewrite;

use crate::analysis::induction::{InductionVariable, SimpleLoop};
use crate::analysis::{Flow, Loop, checks::Cold, ranges::Ranges};
use crate::ir::{Compare, Intrinsic, Op, Value};
use crate::{kernel::Kernel, problem::Problem};
use rustc_hash::{FxHashMap, FxHashSet};

/// Why an instruction can be narrowed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fit {
    /// Its operands and its result fit in 31 bits.
    Small,
    /// They fit in a `u32`.
    Unsigned,
    /// Its result fits in an `i32`, and so do its operands unless only their low halves count. Sign extension keeps the
    /// order of unsigned numbers too.
    Signed,
    /// Its result fits in a `u32`, and the upper halves of its operands make no other difference.
    Result,
    /// Nothing reads its upper half, and its lower half comes from those of its operands alone.
    Uses,
}

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    for function in kernel.module.definitions() {
        let flow = Flow::of(function);
        short_divisions::widen(kernel, &flow);
        let chosen = choose(flow.instructions(), &mut Ranges::new(kernel, &flow));
        rewrite(&kernel.module, &chosen)?;
        small_parameters::mask(function);
    }
    Ok(())
}

/// Narrows just the induction variables and their tests. Once a loop is unrolled, its counters step by four and no
/// longer show where they end. The rest stays wide until the passes that compare indices have run.
pub(crate) fn run_on_counters(kernel: &Kernel) -> Result<(), Problem> {
    for function in kernel.module.definitions() {
        let (flow, cold) = (Flow::of(function), Cold::of(function));
        let (mut ranges, mut candidates) = (Ranges::new(kernel, &flow), Vec::new());
        for simple in flow.loops().iter().rev().filter(|cycle| !cold.contains(cycle.header)).filter_map(SimpleLoop::of)
        {
            let test =
                simple.backedge_condition().and_then(|clause| Some((clause.condition, simple.counter_test(clause)?)));
            let has_checks = simple.cycle.blocks.iter().any(|&block| cold.check(block).is_some());
            for InductionVariable { phi, next, .. } in simple.affine_variables() {
                // Unrolling drops a `nuw` that comes without `nsw`, and `merge_checks` could then not compare the
                // indices.
                let suits = |fit| !matches!(fit, Fit::Unsigned | Fit::Signed) || !has_checks;
                if fit_by_range(phi, &mut ranges).is_some() && fit_by_range(next, &mut ranges).is_some_and(suits) {
                    candidates.extend([phi, next]);
                    candidates
                        .extend(test.filter(|(_, test)| test.variable.phi == phi).map(|(condition, _)| condition));
                }
            }
            // The bounds of any other variable come from checks, which are about to be merged.
            for phi in
                simple.cycle.header.phis().into_iter().filter(|&phi| has_checks && simple.variable(phi).is_none())
            {
                if phi.ty().int_bits() == Some(64) && ranges.anywhere(phi).fits_i32() {
                    candidates.extend(recurrence(simple.cycle, phi));
                }
            }
        }
        let candidates = FxHashSet::from_iter(candidates);
        let candidates = flow.instructions().into_iter().filter(|each| candidates.contains(each)).collect();
        let chosen = choose(candidates, &mut ranges);
        rewrite(&kernel.module, &chosen)?;
    }
    Ok(())
}

/// What `phi` is computed from within its loop, and the tests of all that against constants, in order.
fn recurrence(cycle: &Loop, phi: Value) -> Vec<Value> {
    let (mut pending, mut members) = (vec![phi], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if cycle.defines(value) && members.insert(value) {
            pending.extend(wide_operands(value).unwrap_or_default());
        }
    }
    let is_test = |each: Value| {
        each.operands_of(Op::ICmp).is_some_and(|[left, right]| members.contains(&left) && right.is_constant())
    };
    let instructions = cycle.blocks.iter().flat_map(|block| block.instructions());
    instructions.filter(|&each| members.contains(&each) && wide_operands(each).is_some() || is_test(each)).collect()
}

/// Those of `instructions` that can be narrowed, in their order.
fn choose(instructions: Vec<Value>, ranges: &mut Ranges) -> Vec<(Value, Fit)> {
    let mut fit_of = |each: Value| fit_by_range(each, ranges).or(has_own_low_half(each).then_some(Fit::Uses));
    let mut chosen: FxHashMap<Value, Fit> =
        instructions.iter().filter_map(|&each| Some((each, fit_of(each)?))).collect();
    let mut pending = instructions.clone();
    while let Some(each) = pending.pop() {
        let reads_only_low_half = |user: &Value| match chosen.get(user) {
            Some(&fit) => fit != Fit::Result || !user.is(Op::Call),
            None => user.is(Op::Trunc) && user.ty().int_bits() <= Some(32),
        };
        if chosen.get(&each) == Some(&Fit::Uses) && !each.users().iter().all(reads_only_low_half) {
            chosen.remove(&each);
            pending.extend(each.operands());
        }
    }
    instructions.into_iter().filter_map(|each| Some((each, *chosen.get(&each)?))).collect()
}

/// The 64-bit operands, if `instruction` is of a kind that works at any width.
pub(super) fn wide_operands(instruction: Value) -> Option<Vec<Value>> {
    use {Intrinsic::*, Op::*};
    let operands = match instruction.op()? {
        Add | Sub | Mul | Shl | LShr | UDiv | URem | SDiv | SRem | And | Or | Xor | Phi | ICmp | UiToFp | SiToFp => {
            instruction.operands()
        }
        Select => instruction.operands().split_off(1),
        Call if matches!(instruction.intrinsic()?, UMin | UMax | SMin | SMax | USubSat) => instruction.arguments(),
        _ => return None,
    };
    operands.iter().all(|operand| operand.ty().int_bits() == Some(64)).then_some(operands)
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

fn fit_by_range(instruction: Value, ranges: &mut Ranges) -> Option<Fit> {
    unsigned_fit(instruction, ranges).or_else(|| fits_as_signed(instruction, ranges).then_some(Fit::Signed))
}

fn fits_as_signed(instruction: Value, ranges: &mut Ranges) -> bool {
    use Op::*;
    let Some(operands) = wide_operands(instruction) else { return false };
    let mut fits =
        |value: Value| value.ty().int_bits() != Some(64) || ranges.fits_signed_word(value, instruction.block());
    let reads_signs = matches!(instruction.op(), Some(ICmp | SiToFp))
        || instruction.intrinsic().is_some_and(|intrinsic| intrinsic != Intrinsic::USubSat);
    (has_own_low_half(instruction) || reads_signs && operands.into_iter().all(&mut fits)) && fits(instruction)
}

fn unsigned_fit(instruction: Value, ranges: &mut Ranges) -> Option<Fit> {
    let (operands, block) = (wide_operands(instruction)?, instruction.block());
    let result = if instruction.ty().int_bits() == Some(64) { max_where_used(instruction, ranges) } else { 0 };
    if result > u32::MAX.into() {
        return None;
    }
    if instruction.is(Op::Phi) {
        return Some(Fit::Result);
    }
    let operands = Vec::from_iter(operands.into_iter().map(|operand| ranges.at(operand, block).max));
    let is_signed = instruction.comparison().is_some_and(Compare::is_signed)
        || instruction.is(Op::SiToFp)
        || matches!(instruction.intrinsic(), Some(Intrinsic::SMin | Intrinsic::SMax));
    match operands.iter().copied().fold(result, u64::max) {
        _ if matches!(instruction.op(), Some(Op::Shl | Op::LShr)) && operands[1] >= 32 => None,
        ..0x8000_0000 => Some(Fit::Small),
        ..=0xffff_ffff if !is_signed => Some(Fit::Unsigned),
        _ if has_own_low_half(instruction) || instruction.intrinsic() == Some(Intrinsic::UMin) => Some(Fit::Result),
        _ => None,
    }
}

/// What only a phi uses matters only when the phi takes it. So a counter may overshoot, or wrap, in its last step.
fn max_where_used(instruction: Value, ranges: &mut Ranges) -> u64 {
    let own = ranges.at(instruction, instruction.block()).max;
    match instruction.users()[..] {
        [phi] if phi.is(Op::Phi) => own.min(ranges.anywhere(phi).max),
        _ => own,
    }
}
