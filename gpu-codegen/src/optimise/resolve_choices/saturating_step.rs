//! Simplifies a step that stops short at the end of a range, and is followed by a test for that end.
//!
//! ```text
//! taken = min(len - i, step)
//! if max(i, i + taken) < len { use(taken) }     =>     if i < len && i + step < len { use(step) }
//! ```
//!
//! That is how `nth`, and so `skip` and `step_by`, advance over a `zip`.
//!
//! If `i < len`, nothing here wraps, as `len` and `step` are below 2⁶³. The minimum is then `len - i`, and both tests
//! fail, or it is `step`, and they are the same.

use super::resolve;
use crate::analysis::{Flow, clause::Clause, ranges::Ranges};
use crate::ir::{Builder, Compare, Intrinsic, Op, Value};
use crate::kernel::Kernel;
use crate::optimise::conditions::{all, with_sense};

struct Step {
    /// Holds if the step ends before `len`.
    test: Clause,
    end: Value,
    taken: Value,
    index: Value,
    step: Value,
    len: Value,
}

/// Returns whether there were any.
pub(super) fn run(kernel: &Kernel, flow: &Flow) -> bool {
    let steps = Vec::from_iter(flow.instructions().into_iter().filter_map(Step::tested_by));
    if steps.is_empty() {
        return false;
    }
    let mut ranges = Ranges::new(kernel, flow);
    let judged = Vec::from_iter(steps.into_iter().filter_map(|each| {
        let [len, step, index] =
            [each.len, each.step, each.index].map(|value| ranges.at(value, each.test.condition.block()).max < 1 << 63);
        (len && step).then_some((each, index))
    }));
    for &(Step { test, end, taken, index, step, len }, is_index_small) in &judged {
        let builder = Builder::before(end);
        let reached = builder.binary(Op::Add, index, step);
        let sides = if is_index_small { vec![reached] } else { vec![index, reached] };
        let builder = Builder::before(test.condition);
        let tests = Vec::from_iter(sides.into_iter().map(|side| builder.compare(Compare::Ult, side, len)));
        test.condition.replace(with_sense(&builder, all(&builder, tests.clone()), test.holds));
        let has_passed =
            |known: &[Clause]| tests.iter().all(|&condition| known.contains(&Clause { condition, holds: true }));
        resolve(end, flow, |known| has_passed(known).then_some(reached));
        resolve(taken, flow, |known| has_passed(known).then_some(step));
    }
    !judged.is_empty()
}

impl Step {
    fn tested_by(condition: Value) -> Option<Step> {
        let mut tests = [true, false].into_iter().map(|holds| Clause { condition, holds });
        let (test, bound) = tests.find_map(|test| Some((test, test.bound().filter(|bound| !bound.inclusive)?)))?;
        let (end, len) = (bound.index, bound.limit);
        let either_way = |value: Value| [[0, 1], [1, 0]].map(|order| order.map(|index| value.operand(index)));
        if end.intrinsic() != Some(Intrinsic::UMax) || end.ty().int_bits() != Some(64) {
            return None;
        }
        let adds_to =
            |&[index, sum]: &[Value; 2]| sum.operands_of::<2>(Op::Add).is_some_and(|all| all.contains(&index));
        let [index, sum] = either_way(end).into_iter().find(adds_to)?;
        let [_, taken] = either_way(sum).into_iter().find(|&[first, _]| first == index)?;
        taken.intrinsic().filter(|&intrinsic| intrinsic == Intrinsic::UMin)?;
        let [_, step] =
            either_way(taken).into_iter().find(|[left, _]| left.operands_of(Op::Sub) == Some([len, index]))?;
        Some(Step { test, end, taken, index, step, len })
    }
}
