//! What a loop's values are in a given iteration, and which iteration is its last.

use super::clause::Clause;
use super::ranges::{Range, Ranges};
use super::speculate::{self, Speculator, exact_op};
use crate::analysis::{Flow, Loop};
use crate::ir::{Block, Builder, Compare, Module, Op, Value};

/// A loop with one way in and one way round.
#[derive(Clone, Copy)]
pub(super) struct Counted<'a> {
    pub(super) cycle: &'a Loop,
    pub(super) entry: Block,
    pub(super) latch: Block,
}

/// A phi that starts at something, and has a fixed step added in each iteration.
#[derive(Clone, Copy)]
pub(super) struct Recurrence {
    pub(super) phi: Value,
    pub(super) start: Value,
    pub(super) next: Value,
    pub(super) step: Value,
}

/// The loop goes round again while `counter` compares so with `limit`.
pub(super) struct Ending {
    pub(super) stepped: Recurrence,
    /// The phi of `stepped`, or its next value.
    counter: Value,
    how: Compare,
    pub(super) limit: Value,
    step: Step,
}

/// How far a loop can go.
pub(super) struct Extent {
    /// The most iterations.
    pub(super) turns: u64,
    /// The largest value of the ending's phi and its next value, neither of which wraps.
    pub(super) most: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Up,
    Down,
    /// Up by an amount that is not zero and cannot make the counter wrap.
    By(Value),
}

impl<'a> Counted<'a> {
    pub(super) fn of(cycle: &'a Loop) -> Option<Self> {
        let entries: Vec<_> = cycle.header.predecessors().into_iter().filter(|&block| !cycle.contains(block)).collect();
        let (&[entry], &[latch]) = (&entries[..], &cycle.latches[..]) else { return None };
        let ways_round = latch.successors().into_iter().filter(|&next| next == cycle.header).count();
        (latch.terminator().is(Op::Branch) && ways_round == 1).then_some(Counted { cycle, entry, latch })
    }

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
            Some(Op::Phi) => self.recurrence(value).is_some_and(|each| !wide || exact_op(each.next).is_some()),
            Some(Op::Add | Op::Sub) => linear(0) && linear(1),
            Some(Op::Mul) => linear(0) && fixed(1) || fixed(0) && linear(1),
            Some(Op::Shl) => linear(0) && value.operand(1).as_int().is_some(),
            Some(Op::ZExt) => {
                value.ty().int_bits() == Some(64) && depth > 0 && self.is_linear(value.operand(0), true, depth - 1)
            }
            _ => false,
        }
    }

    pub(super) fn recurrences(&self) -> Vec<Recurrence> {
        let phis = self.cycle.header.instructions().into_iter().filter(|each| each.is(Op::Phi));
        phis.filter_map(|phi| self.recurrence(phi)).collect()
    }

    fn recurrence(&self, phi: Value) -> Option<Recurrence> {
        let from = |block| phi.incoming().into_iter().find(|&(_, source)| source == block).map(|(value, _)| value);
        let (start, next) = (from(self.entry).filter(|_| phi.block() == self.cycle.header)?, from(self.latch)?);
        phi.ty().int_bits().filter(|&bits| bits <= 64 && next.is_instruction() && next.is(Op::Add))?;
        let step = [[0, 1], [1, 0]]
            .into_iter()
            .find(|&[own, _]| next.operand(own) == phi)
            .map(|[_, other]| next.operand(other))?;
        self.is_fixed(step).then_some(Recurrence { phi, start, next, step })
    }

    /// Computes linear values as they are in the first or the `second` iteration.
    pub(super) fn iteration<'b>(
        &self,
        second: bool,
        builder: &'b Builder,
        outside: &'b dyn Fn(Value) -> bool,
    ) -> Speculator<'b> {
        let mut speculator = Speculator::new(builder, outside);
        for Recurrence { phi, start, step, .. } in self.recurrences() {
            let step = if second { speculator.copy(step) } else { step.ty().zero() };
            let widen = |value| builder.resize(value, builder.int(64), false);
            speculator.assume(phi, false, builder.binary(Op::Add, start, step));
            speculator.assume(phi, true, builder.binary(Op::Add, widen(start), widen(step)));
        }
        speculator
    }

    /// Turns `counter != limit` back into `counter < limit`, in a test that every iteration passes.
    ///
    /// LLVM writes it so for a counter that steps by one from no further than the limit.
    pub(super) fn restore_order(&self, Clause { condition, holds }: Clause) -> Option<()> {
        (condition.comparison()? == if holds { Compare::Ne } else { Compare::Eq }).then_some(())?;
        let sides = [[0, 1], [1, 0]].map(|sides| sides.map(|side| condition.operand(side)));
        let is_counter = |value: Value| value.is_instruction() && value.is(Op::Phi);
        let [counter, limit] =
            sides.into_iter().find(|&[counter, limit]| is_counter(counter) && self.is_fixed(limit))?;
        let Recurrence { start, step, .. } = self.recurrence(counter)?;
        let is_greater = limit.is_instruction()
            && limit.callee().is_some_and(|callee| callee.name().starts_with("llvm.umax."))
            && limit.arguments().contains(&start);
        (step.as_int() == Some(1) && (start.as_int() == Some(0) || is_greater)).then_some(())?;
        let how = if holds { Compare::Ult } else { Compare::Uge };
        condition.replace_uses(Builder::before(condition).compare(how, counter, limit));
        Some(())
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

        let stepped = self.recurrences().into_iter().find(|each| counter == each.phi || counter == each.next)?;
        let amount = stepped.step;
        let step = match (amount.as_signed(), how) {
            (Some(1), Compare::Ne | Compare::Ult | Compare::Slt) => Step::Up,
            (Some(-1), Compare::Ne | Compare::Ugt | Compare::Sgt) => Step::Down,
            (_, Compare::Ult) => {
                let (amounts, full) = (ranges.of(amount), Range::of_type(counter).most);
                let fits = ranges.of(limit).most.checked_add(amounts.most).is_some_and(|most| most <= full);
                (amounts.least > 0 && fits).then_some(Step::By(amount))?
            }
            _ => return None,
        };
        Some(Ending { stepped, counter, how, limit, step })
    }
}

impl Ending {
    pub(super) fn extent(&self, flow: &Flow, counted: &Counted, ranges: &mut Ranges) -> Option<Extent> {
        let Recurrence { start, next, step, .. } = self.stepped;
        let (first, last, steps) = (ranges.of(start), ranges.of(self.limit), ranges.of(step));
        let late = u64::from(self.counter != next);
        // Otherwise the counter could start beyond its limit, and go all the way round to it.
        let mut is_ordered = |small: Value, large: Value| {
            let inclusive = late == 1;
            let (most, least) = (ranges.of(small).most, ranges.of(large).least);
            let facts = || Clause::known_at(flow, counted.entry).into_iter();
            most < least || inclusive && most == least || facts().any(|fact| fact.orders(small, large, inclusive))
        };
        // One below a limit of zero has wrapped, which matters only if something looks at it.
        let ends_whole = late == 0 || last.least > 0 || next.users().len() == 1;
        match (self.step, self.how) {
            (Step::Up, Compare::Ne) if is_ordered(start, self.limit) => {
                let most = last.most.checked_add(late).filter(|&most| most <= Range::of_type(start).most)?;
                Some(Extent { turns: most.saturating_sub(first.least), most })
            }
            (Step::Down, Compare::Ne | Compare::Ugt) if ends_whole && is_ordered(self.limit, start) => {
                Some(Extent { turns: first.most.saturating_sub(last.least).checked_add(late)?, most: first.most })
            }
            (Step::Up | Step::By(_), Compare::Ult) => {
                let highest = last.most.saturating_sub(1).checked_add(late * steps.most)?.max(first.most);
                let most = highest.checked_add(steps.most).filter(|&most| most <= Range::of_type(start).most)?;
                Some(Extent { turns: (most - first.least) / steps.least, most })
            }
            _ => None,
        }
    }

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
