//! Recognises a loop's induction variables, and the tests on them that end it. Nothing else in the compiler does.

use super::arithmetic::exact_op;
use super::clause::Clause;
use super::{Loop, speculation};
use crate::ir::{Block, Compare, Op, Value};

/// How many instructions deep `is_affine` reads a value.
const DEPTH: usize = 12;

/// A loop with one edge into it and one backedge.
#[derive(Clone, Copy)]
pub(crate) struct SimpleLoop<'a> {
    pub(crate) cycle: &'a Loop,
    /// The header's predecessor outside the loop.
    pub(crate) entry: Block,
    pub(crate) latch: Block,
}

/// A phi of the header that has a step added in each iteration: an integer of at most 64 bits, or a pointer.
#[derive(Clone, Copy)]
pub(crate) struct InductionVariable {
    pub(crate) phi: Value,
    pub(crate) start: Value,
    /// An integer's `add`, or a pointer's `getelementptr`.
    pub(crate) next: Value,
    /// The other operand of `next`. It need not be loop-invariant.
    pub(crate) step: Value,
}

/// `counter` compares so with `limit`, which is loop-invariant.
#[derive(Clone, Copy)]
pub(crate) struct CounterTest {
    /// Its step is loop-invariant.
    pub(crate) variable: InductionVariable,
    /// The variable's phi, or its next value.
    pub(crate) counter: Value,
    pub(crate) how: Compare,
    pub(crate) limit: Value,
}

impl<'a> SimpleLoop<'a> {
    pub(crate) fn of(cycle: &'a Loop) -> Option<Self> {
        let (latches, entries): (Vec<_>, Vec<_>) =
            cycle.header.predecessors().into_iter().partition(|&block| cycle.contains(block));
        let (&[entry], &[latch]) = (&entries[..], &latches[..]) else { return None };
        latch.terminator().is(Op::Branch).then_some(SimpleLoop { cycle, entry, latch })
    }

    /// Whether `value` is computed outside the loop, or could be.
    pub(crate) fn is_invariant(&self, value: Value) -> bool {
        speculation::is_computable(value, &|input| !self.cycle.defines(input))
    }

    pub(crate) fn variable(&self, phi: Value) -> Option<InductionVariable> {
        if phi.instruction_op() != Some(Op::Phi) || phi.block() != self.cycle.header {
            return None;
        }
        let [(first, from), (second, _)] = phi.incoming()[..] else { return None };
        let (start, next) = if from == self.entry { (first, second) } else { (second, first) };
        let step = if phi.ty().is_pointer() {
            next.operands_of(Op::Gep).filter(|&[base, _]| base == phi).map(|[_, index]| index)?
        } else {
            let [left, right] =
                next.operands_of(Op::Add).filter(|_| phi.ty().int_bits().is_some_and(|bits| bits <= 64))?;
            if left == phi { right } else { (right == phi).then_some(left)? }
        };
        Some(InductionVariable { phi, start, next, step })
    }

    /// The integer variables whose steps are loop-invariant.
    pub(crate) fn affine_variables(&self) -> Vec<InductionVariable> {
        self.cycle.header.phis().into_iter().filter_map(|phi| self.affine_variable(phi)).collect()
    }

    fn affine_variable(&self, phi: Value) -> Option<InductionVariable> {
        self.variable(phi).filter(|variable| !phi.ty().is_pointer() && self.is_invariant(variable.step))
    }

    /// Whether the integer `value` changes by the same amount in every iteration.
    pub(crate) fn is_affine(&self, value: Value) -> bool {
        self.is_affine_within(value, false, DEPTH)
    }

    /// If it `is_extended`, its zero extension to 64 bits must be affine.
    fn is_affine_within(&self, value: Value, is_extended: bool, depth: usize) -> bool {
        if self.is_invariant(value) {
            return true;
        }
        let affine = |index| depth > 0 && self.is_affine_within(value.operand(index), is_extended, depth - 1);
        let invariant = |index| self.is_invariant(value.operand(index));
        match exact_op(value).or(value.op().filter(|&op| !is_extended || op == Op::Phi)) {
            Some(Op::Phi) => self.affine_variable(value).is_some_and(|each| !is_extended || each.next.has_nuw()),
            Some(Op::Add | Op::Sub) => affine(0) && affine(1),
            Some(Op::Mul) => affine(0) && invariant(1) || invariant(0) && affine(1),
            Some(Op::Shl) => affine(0) && value.operand(1).as_int().is_some(),
            Some(Op::ZExt) => {
                value.ty().int_bits() == Some(64)
                    && depth > 0
                    && self.is_affine_within(value.operand(0), true, depth - 1)
            }
            _ => false,
        }
    }

    /// The latch's condition, as it is whenever the backedge is taken.
    pub(crate) fn backedge_condition(&self) -> Option<Clause> {
        let condition = self.latch.terminator().condition()?;
        Some(Clause { condition, holds: self.latch.successors()[0] == self.cycle.header })
    }

    /// The parts of that condition which test a counter.
    pub(crate) fn exit_tests(&self) -> Vec<CounterTest> {
        let clauses = self.backedge_condition().into_iter().flat_map(Clause::split);
        clauses.filter_map(|clause| self.counter_test(clause)).collect()
    }

    /// Whether some exit, at the latch or not, compares a counter with a limit and constants alone decide that.
    pub(crate) fn has_constant_trip_count(&self) -> bool {
        let exits =
            self.cycle.blocks.iter().filter(|block| block.successors().iter().any(|&next| !self.cycle.contains(next)));
        let staying = |&block: &Block| {
            block
                .successors()
                .into_iter()
                .filter(|&next| self.cycle.contains(next))
                .flat_map(move |next| Clause::on_edge(block, next))
        };
        let inputs = |test: CounterTest| [test.variable.start, test.variable.step, test.limit];
        exits
            .flat_map(staying)
            .filter_map(|clause| self.counter_test(clause))
            .any(|test| inputs(test).into_iter().all(Value::is_constant))
    }

    pub(crate) fn counter_test(&self, clause: Clause) -> Option<CounterTest> {
        let (left, how, right) = clause.comparison()?;
        let (counter, how, limit) =
            if self.is_invariant(right) { (left, how, right) } else { (right, how.swapped(), left) };
        let mut variables = self.cycle.header.phis().into_iter().filter_map(|phi| self.variable(phi));
        let variable = variables.find(|each| counter == each.phi || counter == each.next)?;
        (self.is_invariant(limit) && self.is_invariant(variable.step)).then_some(CounterTest {
            variable,
            counter,
            how,
            limit,
        })
    }
}

impl CounterTest {
    /// Whether the counter has already had this iteration's step added.
    pub(crate) fn tests_next(&self) -> bool {
        self.counter == self.variable.next
    }
}
