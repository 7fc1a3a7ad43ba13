//! What a loop's values are in a given iteration, and which iteration is its last.

use crate::ir::{Block, Builder, Compare, Loop, Module, Op, Value};
use crate::optimise::ranges::Ranges;
use crate::optimise::speculate::{self, Speculator, exact_op};

/// A loop with one way in and one way round.
pub(super) struct Counted<'a> {
    pub(super) cycle: &'a Loop,
    pub(super) entry: Block,
    pub(super) latch: Block,
}

/// The loop goes round again while `counter` compares so with `limit`.
pub(super) struct Ending {
    counter: Value,
    how: Compare,
    limit: Value,
    step: Step,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Up,
    Down,
    /// Up by an amount that is not zero and cannot make the counter wrap.
    By(Value),
}

impl Counted<'_> {
    pub(super) fn is_fixed(&self, value: Value) -> bool {
        speculate::is_computable(value, &|input| !self.cycle.defines(input))
    }

    /// Whether `value` changes by the same amount in every iteration; with `wide`, even once extended to 64 bits.
    pub(super) fn is_linear(&self, value: Value, wide: bool, depth: usize) -> bool {
        if self.is_fixed(value) {
            return true;
        }
        let linear = |index| depth > 0 && self.is_linear(value.operand(index), wide, depth - 1);
        let fixed = |index| self.is_fixed(value.operand(index));
        match exact_op(value).or(value.op().filter(|&op| !wide || op == Op::Phi)) {
            Some(Op::Phi) => self.recurrence(value).is_some_and(|(_, next, _)| !wide || exact_op(next).is_some()),
            Some(Op::Add | Op::Sub) => linear(0) && linear(1),
            Some(Op::Mul) => linear(0) && fixed(1) || fixed(0) && linear(1),
            Some(Op::Shl) => linear(0) && value.operand(1).as_int().is_some(),
            Some(Op::ZExt) => {
                value.ty().int_bits() == Some(64) && depth > 0 && self.is_linear(value.operand(0), true, depth - 1)
            }
            _ => false,
        }
    }

    /// For a phi that starts at something and has a fixed step added each time: the start, the sum and the step.
    fn recurrence(&self, phi: Value) -> Option<(Value, Value, Value)> {
        let from = |block| phi.incoming().into_iter().find(|&(_, source)| source == block).map(|(value, _)| value);
        let (start, next) = (from(self.entry).filter(|_| phi.block() == self.cycle.header)?, from(self.latch)?);
        phi.ty().int_bits().filter(|&bits| bits <= 64 && next.is_instruction() && next.is(Op::Add))?;
        let step = [[0, 1], [1, 0]]
            .into_iter()
            .find(|&[own, _]| next.operand(own) == phi)
            .map(|[_, other]| next.operand(other))?;
        self.is_fixed(step).then_some((start, next, step))
    }

    /// Computes linear values as they are in the first or the `second` iteration.
    pub(super) fn iteration<'b>(
        &self,
        second: bool,
        builder: &'b Builder,
        outside: &'b dyn Fn(Value) -> bool,
    ) -> Speculator<'b> {
        let mut speculator = Speculator::new(builder, outside);
        for phi in self.cycle.header.instructions().into_iter().filter(|each| each.is(Op::Phi)) {
            let Some((start, _, step)) = self.recurrence(phi) else { continue };
            let step = if second { speculator.copy(step) } else { step.ty().zero() };
            let widen = |value| builder.resize(value, builder.int(64), false);
            speculator.assume(phi, false, builder.binary(Op::Add, start, step));
            speculator.assume(phi, true, builder.binary(Op::Add, widen(start), widen(step)));
        }
        speculator
    }

    /// How the latch decides, if the number of iterations follows from that.
    pub(super) fn ending(&self, ranges: &mut Ranges) -> Option<Ending> {
        let test = self.latch.terminator().condition()?;
        let how = test.comparison()?;
        let how = if self.latch.successors()[0] == self.cycle.header { how } else { how.negated() };
        let (left, right) = (test.operand(0), test.operand(1));
        let (counter, how, limit) =
            if self.is_fixed(right) { (left, how, right) } else { (right, how.swapped(), left) };
        self.is_fixed(limit).then_some(())?;

        let phis = self.cycle.header.instructions().into_iter().filter(|each| each.is(Op::Phi));
        let (_, _, amount) = phis
            .filter_map(|phi| self.recurrence(phi).filter(|&(_, next, _)| counter == phi || counter == next))
            .next()?;
        let step = match (amount.as_signed(), how) {
            (Some(1), Compare::Ne | Compare::Ult | Compare::Slt) => Step::Up,
            (Some(-1), Compare::Ne | Compare::Ugt | Compare::Sgt) => Step::Down,
            (_, Compare::Ult) => {
                let (amounts, full) = (ranges.of(amount), u64::MAX >> (64 - counter.ty().int_bits()?));
                let fits = ranges.of(limit).most.checked_add(amounts.most).is_some_and(|most| most <= full);
                (amounts.least > 0 && fits).then_some(Step::By(amount))?
            }
            _ => return None,
        };
        Some(Ending { counter, how, limit, step })
    }
}

impl Ending {
    /// How many times the loop goes round again, as an `i64`. `first` computes values in the first iteration.
    pub(super) fn repeats(&self, module: &Module, builder: &Builder, first: &mut Speculator) -> Value {
        let (counter, limit) = (first.copy(self.counter), first.copy(self.limit));
        let (zero, one) = (limit.ty().zero(), limit.ty().constant(1));
        let distance = match self.step {
            Step::Up => builder.binary(Op::Sub, limit, counter),
            Step::Down => builder.binary(Op::Sub, counter, limit),
            Step::By(amount) => {
                let gap = builder.binary(Op::Sub, builder.binary(Op::Sub, limit, counter), one);
                builder.binary(Op::Add, builder.binary(Op::UDiv, gap, first.copy(amount)), one)
            }
        };
        builder.resize(builder.select(builder.compare(self.how, counter, limit), distance, zero), module.int(64), false)
    }
}
