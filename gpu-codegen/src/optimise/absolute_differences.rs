//! Turns each absolute difference in a sum into `sad`, which takes one instruction for three.
//!
//! ```text
//! sum + a.abs_diff(b)     =>     sad(a, b, sum)
//! ```

use super::sums;
use crate::analysis::clause::Clause;
use crate::ir::{Builder, Compare, Intrinsic, Module, Op, Value};
use crate::{kernel::Kernel, problem::Problem};

struct Difference {
    term: Value,
    operands: [Value; 2],
    signed: bool,
}

pub(crate) fn run(Kernel { module, .. }: &Kernel) -> Result<(), Problem> {
    let blocks = module.definitions().into_iter().flat_map(Value::blocks);
    blocks.flat_map(sums::in_block).try_for_each(|sum| rewrite(module, sum))
}

fn rewrite(module: &Module, sum: Value) -> Result<(), Problem> {
    let (mut differences, mut others) = (Vec::new(), Vec::new());
    for term in sums::terms(sum).unwrap_or_default() {
        match Difference::of(term) {
            Some(difference) => differences.push(difference),
            None => others.push(term),
        }
    }
    if differences.is_empty() {
        return Ok(());
    }
    // In the order of the source, or every operand would be live until the last is loaded.
    let order = sum.block().instructions();
    differences.sort_by_cached_key(|difference| order.iter().position(|&each| each == difference.term));
    let builder = Builder::before(sum);
    let mut total =
        others.into_iter().reduce(|total, term| builder.binary(Op::Add, total, term)).unwrap_or(sum.ty().zero());
    for Difference { operands, signed, .. } in differences {
        let [a, b] = operands.map(|operand| builder.resize(operand, sum.ty(), signed));
        total = builder
            .call(module.intrinsic(if signed { "llvm.nvvm.sad.i" } else { "llvm.nvvm.sad.ui" }, &[])?, &[a, b, total]);
    }
    sum.replace_uses(total);
    Ok(())
}

impl Difference {
    fn of(term: Value) -> Option<Difference> {
        // A difference fits its operands' width as an unsigned number.
        let value = if term.instruction_op()? == Op::ZExt { term.operand(0) } else { term };
        let (operands, signed) = Difference::as_magnitude(value).or_else(|| Difference::as_choice(value))?;
        (term.users().len() == 1).then_some(Difference { term, operands, signed })
    }

    /// `abs(a - b)`, or `max(a, b) - min(a, b)`.
    fn as_magnitude(value: Value) -> Option<([Value; 2], bool)> {
        if value.intrinsic() == Some(Intrinsic::Abs) {
            return Some((value.operand(0).operands_of(Op::Sub).filter(|_| value.operand(0).has_nsw())?, true));
        }
        let [greater, lesser] = value.operands_of(Op::Sub)?;
        let signed = match (greater.intrinsic()?, lesser.intrinsic()?) {
            (Intrinsic::UMax, Intrinsic::UMin) => false,
            (Intrinsic::SMax, Intrinsic::SMin) => true,
            _ => return None,
        };
        let (a, b) = (greater.operand(0), greater.operand(1));
        [[a, b], [b, a]].contains(&[lesser.operand(0), lesser.operand(1)]).then_some(([a, b], signed))
    }

    /// `if a < b { b - a } else { a - b }`.
    fn as_choice(value: Value) -> Option<([Value; 2], bool)> {
        let [condition, yes, no] = value.operands_of(Op::Select)?;
        let (left, how, right) = Clause { condition, holds: true }.comparison()?;
        let (lesser, greater, signed) = match how {
            Compare::Ult | Compare::Ule => (left, right, false),
            Compare::Ugt | Compare::Uge => (right, left, false),
            Compare::Slt | Compare::Sle => (left, right, true),
            Compare::Sgt | Compare::Sge => (right, left, true),
            _ => return None,
        };
        let is_it = yes.operands_of(Op::Sub)? == [greater, lesser] && no.operands_of(Op::Sub)? == [lesser, greater];
        is_it.then_some(([lesser, greater], signed))
    }
}
