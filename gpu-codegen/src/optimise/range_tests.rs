//! Makes one comparison of the two in `x.checked_sub(low).filter(|&x| x < len)`.
//!
//! ```text
//! x >= low && x - low < len     =>     x - low < len
//! ```
//!
//! Where the difference wraps, it is at least `2ⁿ - low`, and the ranges show that this is not below `len`.

use super::conditions::{all, with_sense};
use crate::analysis::clause::{Bound, Clause};
use crate::analysis::polynomial::{Polynomial, Products};
use crate::analysis::{
    Flow,
    ranges::{Bounds, Ranges},
};
use crate::ir::{Builder, Compare, Op, Value};
use crate::kernel::Kernel;

pub(crate) fn run(kernel: &Kernel) {
    let is_logical =
        |each: &Value| each.ty().int_bits() == Some(1) && matches!(each.op(), Some(Op::And | Op::Or | Op::Select));
    for function in kernel.module.definitions() {
        let (flow, mut ranges) = (Flow::of(function), None);
        for condition in flow.instructions().into_iter().filter(is_logical) {
            if condition.users().iter().all(is_logical) {
                continue;
            }
            for holds in [true, false] {
                let mut clauses = Clause { condition, holds }.split();
                let (builder, count) = (Builder::before(condition), clauses.len());
                let mut max = |value| ranges.get_or_insert_with(|| Ranges::new(kernel, &flow)).anywhere(value).max;
                while fuse_one(&mut clauses, &builder, &mut max).is_some() {}
                if clauses.len() < count {
                    let truths =
                        Vec::from_iter(clauses.iter().map(|each| with_sense(&builder, each.condition, each.holds)));
                    condition.replace_uses(with_sense(&builder, all(&builder, truths), holds));
                }
            }
        }
    }
}

/// The fused test takes the place of the lower one, and so shields from poison whatever that did.
fn fuse_one(clauses: &mut Vec<Clause>, builder: &Builder, max: &mut impl FnMut(Value) -> u64) -> Option<()> {
    for (first, [value, low]) in clauses.iter().enumerate().filter_map(|(at, &clause)| Some((at, at_least(clause)?))) {
        let [sum, offset] = [value, low].map(|side| Polynomial::of(side, Products::Opaque));
        let is_upper_test = |&Bound { index, limit, inclusive }: &Bound| {
            !inclusive
                && index.ty() == value.ty()
                && is_never_poison(limit)
                && Polynomial::of(index, Products::Opaque).distance_from(&sum.minus(&offset)) == Some(0)
        };
        let mut uppers =
            clauses.iter().enumerate().filter_map(|(at, clause)| Some((at, clause.bound().filter(is_upper_test)?)));
        if let Some((second, Bound { limit, .. })) = uppers.next().filter(|&(second, _)| second != first)
            && max(low).checked_add(max(limit)).is_some_and(|sum| sum <= Bounds::of_type(value).max)
        {
            if second < first {
                // The upper test says it all, and may shield the clauses between them.
                clauses.remove(first);
                return Some(());
            }
            let condition = builder.compare(Compare::Ult, builder.binary(Op::Sub, value, low), limit);
            clauses[first] = Clause { condition, holds: true };
            clauses.remove(second);
            return Some(());
        }
    }
    None
}

/// The two sides of `value >= low`.
fn at_least(clause: Clause) -> Option<[Value; 2]> {
    if let Some((value, Compare::Ne, zero)) = clause.comparison() {
        return (zero.as_int() == Some(0)).then(|| [value, zero.ty().constant(1)]);
    }
    let Bound { index: low, limit: value, inclusive } = clause.bound()?;
    let above = || {
        low.as_int().filter(|&low| low < Bounds::of_type(value).max).map(|low| value.ty().constant((low + 1).into()))
    };
    Some([value, if inclusive { low } else { above()? }])
}

fn is_never_poison(limit: Value) -> bool {
    if matches!(limit.instruction_op(), Some(Op::Trunc | Op::ZExt)) {
        return !(limit.has_nuw() || limit.has_nsw() || limit.has_nneg()) && is_never_poison(limit.operand(0));
    }
    limit.is_argument() || limit.is(Op::Load) || limit.as_int().is_some()
}
