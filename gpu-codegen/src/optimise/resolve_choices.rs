//! Replaces a select, a minimum or a maximum with one of its operands, wherever a branch has already chosen that.
//!
//! ```text
//! %x = select %is_none, undef, %at
//! %p = getelementptr %row, %x           =>     %p = getelementptr %row, %at
//! br %is_none, %skip, %load_from_p
//! ```
//!
//! LLVM does so only for a use that comes after the branch. An `Option` that was made without a branch, and the
//! saturating steps of `nth`, are mostly used before it, in arithmetic that is demanded only after it.

mod defaults;
mod saturating_step;

use crate::analysis::demand::Use;
use crate::analysis::{Flow, clause::Clause};
use crate::ir::{Compare, Intrinsic, Op, Value};
use crate::kernel::Kernel;

/// Returns whether it replaced any.
pub(crate) fn run(kernel: &Kernel) -> bool {
    let mut changed = false;
    for function in kernel.module.definitions() {
        let flow = Flow::of(function);
        changed |= saturating_step::run(kernel, &flow);
        for choice in flow.instructions().into_iter().filter(|&each| is_worth_trying(each)) {
            changed |= defaults::carry(choice) || resolve(choice, &flow, |known| chosen(choice, known));
        }
    }
    changed
}

/// Gives a zero to the integers that are `undef` on some paths, as the payload of a `None` is. LLVM has gained what it
/// can from them by now, and the range analysis must take `undef` for any value.
pub(crate) fn zero_payloads(kernel: &Kernel) {
    let is_choice = |each: &Value| matches!(each.op(), Some(Op::Phi | Op::Select)) && each.ty().int_bits() > Some(1);
    for choice in kernel.module.instructions().into_iter().filter(is_choice) {
        for (index, arm) in choice.operands().into_iter().enumerate() {
            if arm.is_undefined() && !arm.is_poison() {
                choice.set_operand(index, arm.ty().zero());
            }
        }
    }
}

/// Whether a branch may be about `choice`, as far as a quick look tells.
fn is_worth_trying(choice: Value) -> bool {
    match (choice.op(), choice.intrinsic()) {
        (Some(Op::Select), _) => choice.ty().int_bits() != Some(1) && choice.operand(0).ty().int_bits() == Some(1),
        (_, Some(Intrinsic::UMin | Intrinsic::UMax | Intrinsic::SMin | Intrinsic::SMax)) => {
            let [left, right] = [0, 1].map(|index| choice.operand(index));
            !left.is_constant() && left.users().iter().any(|user| user.is(Op::ICmp) && user.operands().contains(&right))
        }
        _ => false,
    }
}

/// Gives each use of `choice` the operand that `chosen` names wherever the use is demanded.
fn resolve(choice: Value, flow: &Flow, chosen: impl Fn(&[Clause]) -> Option<Value>) -> bool {
    let mut changed = false;
    for each in Use::all_of(choice) {
        let mut answers = each.demanded_at().into_iter().map(|place| chosen(&place.clauses(flow)));
        if let Some(first) = answers.next().flatten()
            && answers.all(|other| other == Some(first))
        {
            each.set_where_demanded(first);
            changed = true;
        }
    }
    changed
}

fn chosen(choice: Value, known: &[Clause]) -> Option<Value> {
    let Some(intrinsic) = choice.intrinsic() else {
        let is_known = |clause: Clause| known.iter().any(|fact| fact.decides(clause.condition) == Some(clause.holds));
        let holds = |holds| Clause { condition: choice.operand(0), holds }.split().into_iter().all(is_known);
        return [(true, 1), (false, 2)]
            .into_iter()
            .find(|&(truth, _)| holds(truth))
            .map(|(_, arm)| choice.operand(arm));
    };
    let is_signed = matches!(intrinsic, Intrinsic::SMin | Intrinsic::SMax);
    known.iter().find_map(|fact| {
        let (left, how, right) = fact.comparison().filter(|(_, how, _)| how.is_signed() == is_signed)?;
        let [small, large] = match how {
            Compare::Ult | Compare::Ule | Compare::Slt | Compare::Sle => [left, right],
            Compare::Ugt | Compare::Uge | Compare::Sgt | Compare::Sge => [right, left],
            Compare::Eq | Compare::Ne => return None,
        };
        let is_about_choice = [[small, large], [large, small]].iter().any(|pair| choice.arguments() == pair);
        is_about_choice.then_some(if matches!(intrinsic, Intrinsic::UMin | Intrinsic::SMin) { small } else { large })
    })
}
