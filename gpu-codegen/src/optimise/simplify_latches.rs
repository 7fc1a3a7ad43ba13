//! Simplifies the values that a loop carries around its backedge, using the conditions under which that is taken.
//!
//! `a..=b` steps its counter only if that is below `b`, and ends if it was not. LLVM sees a step that may be zero, so
//! it finds no trip count and does not unroll even `-1..=1`. But whenever the backedge is taken, the step is one:
//!
//! ```text
//! %more = icmp ult %i, %b                       %more = icmp ult %i, %b
//! %next = add %i, (zext %more)           =>     %next = add %i, 1
//! br %more, %header, %exit                      br %more, %header, %exit
//! ```
//!
//! The new value goes only into the header's phi, so it is used only where the conditions hold. Elsewhere it may be
//! poison.
//!
//! From Rust 1.99 the range always steps, and ends if that overflowed or passed `b`. For signed counters LLVM does not
//! see that the two tests are one.

use super::conditions::{all, with_sense};
use crate::analysis::{Flow, clause::Clause, induction::SimpleLoop};
use crate::ir::{Builder, Compare, Intrinsic, Op, Value};
use crate::kernel::Kernel;

/// How many instructions may lie between a condition and the value that it decides.
const DEPTH: usize = 5;

/// Returns whether anything changed.
pub(crate) fn run(Kernel { module, .. }: &Kernel) -> bool {
    let mut changed = false;
    for function in module.definitions() {
        for simple in Flow::of(function).loops().iter().filter_map(SimpleLoop::of) {
            changed |= absorb_overflow_test(simple.latch.terminator()).is_some();
            changed |= simplify(simple);
        }
    }
    changed
}

/// `i + 1` overflows or exceeds `b` exactly when `i >= b`, and likewise downwards.
fn absorb_overflow_test(branch: Value) -> Option<()> {
    // Not a `select`, which would shield the branch from a poison `b`.
    let either = branch.condition().filter(|condition| condition.is_instruction() && condition.is(Op::Or))?;
    let step_of =
        |field: Value| Some(field.as_field()?.0).filter(|step| step.intrinsic() == Some(Intrinsic::SAddOverflow));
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

fn simplify(simple @ SimpleLoop { cycle, latch, .. }: SimpleLoop) -> bool {
    let Some(condition) = simple.backedge_condition() else { return false };
    let (branch, clauses) = (latch.terminator(), condition.split());
    let builder = Builder::before(branch);

    let mut changed = false;
    for phi in cycle.header.phis() {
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
        branch.set_condition(with_sense(&builder, again, condition.holds));
    }
    changed
}

/// What `value` is where `clauses` hold, if they have a bearing on it. Elsewhere it may be poison.
fn given(builder: &Builder, clauses: &[Clause], value: Value, depth: usize) -> Option<Value> {
    if let Some(truth) = clauses.iter().find_map(|clause| clause.decides(value)) {
        return Some(value.ty().constant(truth.into()));
    }
    use Op::{Add, ICmp, SExt, Select, Sub, Xor, ZExt};
    if depth == 0 || !matches!(value.instruction_op()?, Add | Sub | Select | ZExt | SExt | Xor | ICmp) {
        return None;
    }
    let simpler: Vec<_> = value.operands().into_iter().map(|each| given(builder, clauses, each, depth - 1)).collect();
    let operands: Vec<_> = simpler.iter().zip(value.operands()).map(|(new, old)| new.unwrap_or(old)).collect();
    simpler.iter().any(Option::is_some).then(|| builder.duplicate(value, &operands))
}
