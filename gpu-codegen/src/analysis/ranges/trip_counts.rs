//! How often a loop runs, and from that the set of a variable that the loop does not test.
//!
//! `zip`, `enumerate` and `step_by` make such variables: the loop ends by a pointer or a count of its own.

use super::{ANY, Bounds, Ranges, Scope, WIDEST, integer};
use crate::analysis::arithmetic::{exact_op, same_number, without_casts};
use crate::analysis::induction::{CounterTest, InductionVariable, SimpleLoop};
use crate::analysis::polynomial::{Polynomial, Products};
use crate::ir::{Compare, Intrinsic, Op, Value};
use gpu_abi::proof::{Integer, Operation, Relation, Step, StepId};

const MAX_NESTED_MAXIMA: usize = 3;
const UNSIGNED: Integer = Integer { bits: 64, signed: false };

impl Ranges<'_> {
    /// In iteration `k` the variable is `start + k * step`, whether or not that wraps.
    pub(super) fn by_trip_count(
        &mut self,
        simple: SimpleLoop,
        variable: InductionVariable,
        ty: Integer,
    ) -> Option<StepId> {
        let iterations = self.iterations(simple).filter(|_| simple.is_invariant(variable.step))?;
        let entry = self.entry_scope(simple);
        let [start, step] = [variable.start, variable.step].map(|value| self.set(value, entry));
        let travelled = self.steps.apply(iterations, Operation::Multiply, step, WIDEST);
        let set = self.steps.add(start, travelled);
        let end = self.end_of_strides(simple, variable).map(|end| self.set(end, entry)).filter(|&end| end != ANY);
        match end {
            Some(end) => Some(self.steps.select(set, Relation::Less, end, ty)),
            None if self.steps.is_for_proof() && !self.is_tight(simple, start, entry) => None,
            None => Some(set),
        }
    }

    /// Whether some thread is likely to reach every end of that set, as a proof needs in order to hold. None does if
    /// threads that start later run fewer iterations, or if the loop's body tests the counter to skip its last ones.
    fn is_tight(&mut self, simple: SimpleLoop, start: StepId, entry: Scope) -> bool {
        simple.exit_tests().into_iter().all(|CounterTest { variable, limit, .. }| {
            let comparisons =
                [variable.phi, variable.next].into_iter().flat_map(Value::users).filter(|user| user.is(Op::ICmp));
            let is_body_test =
                |comparison: Value| !comparison.operands().contains(&limit) && !self.facts.is_check(comparison);
            if Vec::from_iter(comparisons).into_iter().any(is_body_test) {
                return false;
            }
            let ends = [variable.start, limit].map(|end| self.set(end, entry));
            limit.ty().is_pointer()
                || self.steps.is_single(start)
                || ends.into_iter().all(|end| self.steps.is_single(end))
        })
    }

    /// The numbers of the iterations that can run, counted from zero.
    pub(super) fn iterations(&mut self, simple: SimpleLoop) -> Option<StepId> {
        simple.exit_tests().into_iter().find_map(|test| {
            let test = strictly(self.as_inequality(simple, test));
            let entry = self.entry_scope(simple);
            let backedges =
                if test.how == Compare::Ne { self.steps_to_meet(test, entry) } else { self.steps_to_pass(test, entry) };
            let (count, first) =
                (self.steps.offset(backedges.filter(|&count| count != ANY)?, 1), self.steps.constant(0));
            let later = self.steps.push(Step::Below(count));
            Some(self.steps.union(first, later))
        })
    }

    /// For `counter != limit`: a number of steps after which they are equal, modulo their width.
    fn steps_to_meet(&mut self, test: CounterTest, entry: Scope) -> Option<StepId> {
        let InductionVariable { start, next, step, .. } = test.variable;
        let (distance, step, ty) = if start.ty().is_pointer() {
            let module = &self.kernel.module;
            let [(base, from), (other, to)] =
                [start, test.limit].map(|end| Polynomial::of_address(module, end, Products::Opaque));
            let bytes =
                step.as_signed().filter(|_| base == other)?.checked_mul(module.stride(next).try_into().ok()?)?;
            (to.minus(&from), bytes, UNSIGNED)
        } else {
            (
                self.facts.form(test.limit).sum.minus(&self.facts.form(start).sum),
                step.as_signed()?,
                integer(start, false)?,
            )
        };
        if step == 0 {
            return None;
        }
        let skipped = Polynomial::constant(test.tests_next().into());
        if let Some(count) = distance.clone().divided(step) {
            let count = self.linear(&count.minus(&skipped), ty.bits.into(), entry);
            return Some(self.steps.read(count, ty));
        }
        // The counter may yet land on the limit, as when `chunks_exact` has rounded a length down. If not, it runs for
        // long.
        let length = Polynomial::default()
            .plus(&distance.plus(&skipped, step.wrapping_neg().cast_unsigned()), step.signum().cast_unsigned());
        let length = Some(self.linear(&length, ty.bits.into(), entry)).filter(|&length| length != ANY)?;
        let [stride, zero] = [step.checked_abs()?, 0].map(|number| self.steps.constant(number));
        let [count, rest] =
            [Operation::Divide, Operation::Remainder].map(|by| self.steps.apply(length, by, stride, ty));
        let misses = self.steps.select(rest, Relation::Unequal, zero, ty);
        let unbounded = self.steps.given(ANY, misses);
        Some(self.steps.union(count, unbounded))
    }

    /// For `counter < limit` or `counter > limit`: the steps until that is false, or nothing if it is at once.
    fn steps_to_pass(&mut self, test: CounterTest, entry: Scope) -> Option<StepId> {
        let InductionVariable { start, step, .. } = test.variable;
        let ty = integer(start, test.how.is_signed())?;
        let rises = matches!(test.how, Compare::Ult | Compare::Slt);
        if !self.cannot_wrap(test, entry) {
            return None;
        }
        let [start, step, limit] = [start, step, test.limit].map(|value| self.set(value, entry));
        let first = if test.tests_next() { self.steps.add(start, step) } else { start };
        let [first, limit] = [first, limit].map(|end| self.steps.read(end, ty));
        let (from, to, stride) = if rises { (first, limit, step) } else { (limit, first, self.steps.scale(step, -1)) };
        let distance =
            Some(self.steps.apply(to, Operation::Subtract, from, WIDEST)).filter(|&distance| distance != ANY)?;
        let (within, stride) =
            (self.steps.push(Step::Below(distance)), self.steps.read(stride, Integer { signed: false, ..ty }));
        let whole = self.steps.apply(within, Operation::Divide, stride, UNSIGNED);
        Some(self.steps.offset(whole, 1))
    }

    /// Whether the counter moves towards the limit of an inequality, and cannot wrap on passing it.
    pub(super) fn cannot_wrap(&mut self, test: CounterTest, scope: Scope) -> bool {
        let InductionVariable { start, next, step, .. } = test.variable;
        let has_flags = scope != Scope::SPECULATED;
        match (test.how, step.as_signed()) {
            (Compare::Ult | Compare::Slt, Some(1)) | (Compare::Ugt | Compare::Sgt, Some(-1)) => true,
            (Compare::Slt, Some(1..)) | (Compare::Sgt, Some(..0)) => has_flags && next.has_nsw(),
            (Compare::Ugt, Some(step @ ..0)) => self.bounds(test.limit, scope).min >= step.unsigned_abs() - 1,
            (Compare::Ult, _) => {
                let (step, limit) = (self.bounds(step, scope), self.bounds(test.limit, scope));
                let fits = limit.max.checked_add(step.max).is_some_and(|max| max <= Bounds::of_type(start).max);
                step.min > 0 && (fits || has_flags && next.has_nuw())
            }
            _ => false,
        }
    }

    /// For a test with `!=`: the inequality that says the same, because the counter steps by one from short of the
    /// limit.
    pub(super) fn order_of(&mut self, simple: SimpleLoop, test: CounterTest) -> Option<Compare> {
        let InductionVariable { start, step, .. } = test.variable;
        let (ends, orders) = match step.as_signed().filter(|_| test.how == Compare::Ne && !start.ty().is_pointer())? {
            1 => ([start, test.limit], [Compare::Ult, Compare::Slt]),
            -1 => ([test.limit, start], [Compare::Ugt, Compare::Sgt]),
            _ => return None,
        };
        let entry = self.entry_scope(simple);
        orders
            .into_iter()
            .find(|how| self.is_ordered(ends, test.tests_next(), how.is_signed(), entry, MAX_NESTED_MAXIMA))
    }

    /// Whether `small <= large` in any launch, or `small < large` if `strictly`.
    fn is_ordered(
        &mut self,
        [small, large]: [Value; 2],
        strictly: bool,
        signed: bool,
        scope: Scope,
        depth: usize,
    ) -> bool {
        let Some(ty) = integer(small, signed) else { return false };
        let same = |a, b| if signed { a == b } else { same_number(a, b) };
        let is_stated = self.facts.within(scope).iter().any(|fact| {
            let is_order = fact.relation == Relation::Less || fact.relation == Relation::AtMost && !strictly;
            is_order && fact.ty.signed == signed && same(fact.subject, small) && same(fact.other, large)
        });
        let is_max = large.intrinsic() == Some(if signed { Intrinsic::SMax } else { Intrinsic::UMax });
        let is_sum = !signed && exact_op(large) == Some(Op::Add) && large.operands().contains(&small);
        let [low, high] = [small, large].map(|side| self.set(side, scope));
        let counterexamples =
            self.steps.select(low, if strictly { Relation::AtLeast } else { Relation::Greater }, high, ty);
        is_stated
            || small == large && !strictly
            || self.steps.bounds(counterexamples).is_none()
            || is_max
                && depth > 0
                && large
                    .arguments()
                    .into_iter()
                    .any(|part| self.is_ordered([small, part], strictly, signed, scope, depth - 1))
            || is_sum
                && (!strictly || self.bounds(large.operand(usize::from(large.operand(0) == small)), scope).min > 0)
    }

    /// If the loop runs `(end - start).div_ceil(step)` times, as `(start..end).step_by(step)` does: that `end`.
    ///
    /// The last value is `start + (count - 1) * step`, and `(count - 1) * step < end - start`.
    fn end_of_strides(&mut self, simple: SimpleLoop, variable: InductionVariable) -> Option<Value> {
        let (entry, InductionVariable { start, step, .. }) = (self.entry_scope(simple), variable);
        let count =
            simple.exit_tests().into_iter().find_map(trip_count).filter(|&count| self.bounds(count, entry).min > 0)?;
        let (dividend, excess) = rounded_up_dividend(without_casts(count), step)?;
        let length = self.facts.form(dividend).sum.minus(&Polynomial::constant(excess));
        if let Some((difference, 1)) =
            length.as_offset().filter(|length| length.constant == 0).and_then(|length| length.scaled)
            && let difference = without_casts(difference)
            && difference.intrinsic() == Some(Intrinsic::USubSat)
        {
            return Some(difference.operand(0))
                .filter(|end| end.ty() == start.ty() && same_number(difference.operand(1), start));
        }
        let facts = self.facts.within(entry);
        let mut orders =
            facts.iter().filter(|fact| !fact.ty.signed && fact.subject == start && dividend.ty() == start.ty());
        orders
            .find(|fact| fact.gap.as_ref().is_some_and(|gap| gap.distance_from(&length) == Some(0)))
            .map(|fact| fact.other)
    }

    pub(super) fn entry_scope(&mut self, simple: SimpleLoop) -> Scope {
        self.facts.on_edge(simple.entry, simple.cycle.header)
    }
}

/// `counter >= 3` as `counter > 2`, which is how `chunks_exact` counts its length down.
fn strictly(test: CounterTest) -> CounterTest {
    match (test.how, test.limit.as_int().and_then(|limit| limit.checked_sub(1))) {
        (Compare::Uge, Some(below)) => {
            CounterTest { how: Compare::Ugt, limit: test.limit.ty().constant(below.into()), ..test }
        }
        _ => test,
    }
}

/// The value that a loop counts up to from zero, or down from to zero. Unless that is zero, it bounds the trip count.
fn trip_count(test: CounterTest) -> Option<Value> {
    let InductionVariable { start, step, .. } = test.variable;
    match (step.as_signed().filter(|_| test.tests_next() && !start.ty().is_pointer())?, test.how) {
        (1, Compare::Ne | Compare::Ult) if start.as_int() == Some(0) => Some(test.limit),
        (-1, Compare::Ne | Compare::Ugt) if test.limit.as_int() == Some(0) => Some(start),
        _ => None,
    }
}

/// If `count` is at most `length.div_ceil(divisor)`: a dividend, and by how much that exceeds `length`.
fn rounded_up_dividend(count: Value, divisor: Value) -> Option<(Value, u64)> {
    let power = divisor.as_int().filter(|divisor| divisor.is_power_of_two());
    let dividend_of = |value: Value, [general, by_power]: [Op; 2], operand: Option<u64>| {
        let value = without_casts(value);
        let general = value.operands_of(general).filter(|&[_, by]| same_number(by, divisor));
        let by_power = || value.operands_of(by_power).filter(|&[_, by]| operand.is_some() && by.as_int() == operand);
        general.or_else(by_power).map(|[dividend, _]| dividend)
    };
    let quotient_of = |value| dividend_of(value, [Op::UDiv, Op::LShr], power.map(|power| power.ilog2().into()));
    // `(length + divisor - 1) / divisor`, which is only smaller if the sum wraps.
    if let Some(dividend) = quotient_of(count) {
        return Some((dividend, divisor.as_int()?.checked_sub(1)?));
    }
    // `length / divisor + (length % divisor != 0)`
    let [left, right] = count.operands_of(Op::Add)?;
    [[left, right], [right, left]].into_iter().find_map(|[quotient, rounding]| {
        let (length, test) = (quotient_of(quotient)?, without_casts(rounding));
        let is_test = |&[_, zero]: &[Value; 2]| test.comparison() == Some(Compare::Ne) && zero.as_int() == Some(0);
        let [remainder, _] = test.operands_of(Op::ICmp).filter(is_test)?;
        let tested = dividend_of(remainder, [Op::URem, Op::And], power.map(|power| power - 1))?;
        same_number(tested, length).then_some((length, 0))
    })
}
