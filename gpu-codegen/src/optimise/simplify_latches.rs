//! Takes loops that go round on several conditions, and leaves what they carry round simplified by those conditions.
//!
//! `a..=b` steps its counter only if that is below `b`, and ends if it was not. LLVM sees a step that may be zero, so it
//! finds no trip count and unrolls not even `-1..=1`. But in every turn that has a successor, the step is one.
//!
//! From Rust 1.99 it always steps, and ends if that overflowed or passed `b`. For signed counters LLVM does not see that
//! the two tests are one.

use super::clause::{Clause, all, with_sense};
use super::trips::Counted;
use crate::analysis::Flow;
use crate::ir::{Builder, Compare, Op, Value};
use crate::kernel::Kernel;

/// How many instructions may lie between a condition and the value that it decides.
const DEPTH: usize = 5;

/// Returns whether anything changed.
pub(crate) fn run(Kernel { module, .. }: &Kernel) -> bool {
    let loops = module.definitions().into_iter().flat_map(|function| Flow::of(function).loops());
    let simplified = |counted: Counted| absorb_overflow_test(counted.latch.terminator()).is_some() | simplify(counted);
    loops.filter(|cycle| Counted::of(cycle).is_some_and(simplified)).count() > 0
}

/// `i + 1` overflows or exceeds `b` exactly when `i >= b`, and likewise downwards.
fn absorb_overflow_test(branch: Value) -> Option<()> {
    // Not a `select`, which would shield the branch from a poison `b`.
    let either = branch.condition().filter(|condition| condition.is_instruction() && condition.is(Op::Or))?;
    let step_of = |field: Value| {
        let step = (field.is_instruction() && field.is(Op::ExtractValue)).then(|| field.operand(0))?;
        step.callee()?.name().starts_with("llvm.sadd.with.overflow.").then_some(step)
    };
    let mut orders = [(0, 1), (1, 0)].into_iter().map(|(flag, test)| (either.operand(flag), either.operand(test)));
    let (step, test) = orders.find_map(|(flag, test)| Some((step_of(flag)?, test)))?;
    let (how, [left, right]) = (test.comparison()?, [0, 1].map(|index| test.operand(index)));
    // Wider than the flag, so a field of the step is its sum.
    left.ty().int_bits().filter(|&bits| bits > 1)?;
    let (how, bound) = match [left, right].map(|side| step_of(side) == Some(step)) {
        [true, _] => (how, right),
        [_, true] => (how.swapped(), left),
        _ => return None,
    };
    let reached = match (step.operand(1).as_signed()?, how) {
        (1, Compare::Sgt) => Compare::Sge,
        (-1, Compare::Slt) => Compare::Sle,
        _ => return None,
    };
    branch.set_condition(Builder::before(branch).compare(reached, step.operand(0), bound));
    Some(())
}

fn simplify(Counted { cycle, latch, .. }: Counted) -> bool {
    let branch = latch.terminator();
    let Some(condition) = branch.condition() else { return false };
    let (builder, holds) = (Builder::before(branch), latch.successors()[0] == cycle.header);
    let clauses = Clause { condition, holds }.split();

    let mut changed = false;
    for phi in cycle.header.instructions().into_iter().filter(|each| each.is(Op::Phi)) {
        for (index, (carried, _)) in phi.incoming().into_iter().enumerate().filter(|(_, (_, from))| *from == latch) {
            if let Some(simpler) = given(&builder, &clauses, carried, DEPTH) {
                phi.set_operand(index, simpler);
                changed = true;
            }
        }
    }
    if changed {
        // A clause counts only where those before it hold.
        let truth = |(index, clause): (usize, &Clause)| {
            let simpler = given(&builder, &clauses[..index], clause.condition, DEPTH);
            with_sense(&builder, simpler.unwrap_or(clause.condition), clause.holds)
        };
        let again = all(&builder, clauses.iter().enumerate().map(truth).collect::<Vec<_>>());
        branch.set_condition(with_sense(&builder, again, holds));
    }
    changed
}

/// What `value` is where `clauses` hold, if they have a bearing on it. Elsewhere it may be poison.
fn given(builder: &Builder, clauses: &[Clause], value: Value, depth: usize) -> Option<Value> {
    if let Some(truth) = clauses.iter().find_map(|clause| clause.decides(value)) {
        return Some(value.ty().constant(truth.into()));
    }
    use Op::{Add, ICmp, SExt, Select, Sub, Xor, ZExt};
    let op = value.is_instruction().then(|| value.op())??;
    (depth > 0 && matches!(op, Add | Sub | Select | ZExt | SExt | Xor | ICmp)).then_some(())?;
    let simpler: Vec<_> = value.operands().into_iter().map(|each| given(builder, clauses, each, depth - 1)).collect();
    let operands: Vec<_> = simpler.iter().zip(value.operands()).map(|(new, old)| new.unwrap_or(old)).collect();
    simpler.iter().any(Option::is_some).then(|| builder.duplicate(value, &operands))
}
