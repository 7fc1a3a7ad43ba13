//! The set of a loop's counter: a guess from the loop's test, which the host confirms by induction.

use super::facts::Fact;
use super::sets::Sets;
use super::steps::Steps;
use super::sum::Sum;
use crate::ir::{Block, Op, Value};
use crate::optimise::clause::Clause;
use crate::optimise::speculate::exact_op;
use gpu_abi::proof::{Relation, Step, StepId};

impl Sets<'_> {
    pub(super) fn counter(&mut self, phi: Value) -> Option<StepId> {
        let (header, &[first, second]) = (phi.block(), &phi.incoming()[..]) else { return None };
        let [(start, entry), (next, latch)] =
            if self.flow.dominates(header, first.1) { [second, first] } else { [first, second] };
        (!self.flow.dominates(header, entry) && next.is_instruction() && next.is(Op::Add)).then_some(())?;
        let step = next.operand(1 - next.operands().iter().position(|&each| each == phi)?);
        let [way_in, way_round] = [entry, latch].map(|from| self.facts.on_edge(from, header));
        let (first, by) = (self.of(start, way_in), self.of(step, way_round));

        let facts = self.facts.within(way_round);
        let is_about = |fact: &Fact, value| Sum::of(value).beyond(&fact.sum);
        let test = facts.iter().flatten().find(|fact| is_about(fact, phi).or(is_about(fact, next)).is_some())?;
        let limit =
            Some(self.of(test.other, test.before)).filter(|&limit| ![limit, first, by].contains(&Steps::ANY))?;
        let margin = match test.relation {
            Relation::Unequal if step.as_signed().is_some_and(i64::is_negative) => 1,
            Relation::Greater => 1,
            Relation::Less | Relation::Unequal => -1,
            _ => 0,
        };
        let limit = self.read(limit, test.ty);
        let end = match is_about(test, next) {
            Some(gap) => self.plus(limit, gap.wrapping_add(margin)),
            None => {
                let last = self.plus(limit, is_about(test, phi)?.wrapping_add(margin));
                self.add(last, by)
            }
        };
        let guess = self.steps.add(Step::Walk { start: first, by, end });

        let going_on = self.refine(phi, guess, way_round);
        let stepped = self.add(going_on, by);
        let mut stepped = self.refine(next, stepped, way_round);
        let counts_to_limit = test.relation == Relation::Unequal && test.subject == next && step.as_int() == Some(1);
        if counts_to_limit && self.starts_below(start, test.other, [entry, header]) {
            // Sets cannot show that a counter stops at a limit that differs between threads.
            stepped = self.select(stepped, Relation::Less, limit, test.ty);
        }
        Some(self.steps.add(Step::Induction { guess, next: stepped }))
    }

    /// Whether `limit` is fixed before the loop, and is greater than `start`.
    fn starts_below(&self, start: Value, limit: Value, [entry, header]: [Block; 2]) -> bool {
        let is_successor = |value: Value| match (value.as_int(), start.as_int()) {
            (Some(value), Some(start)) => value > start,
            _ => exact_op(value) == Some(Op::Add) && value.operands() == [start, start.ty().constant(1)],
        };
        let is_greatest = limit.is_instruction()
            && limit.callee().is_some_and(|callee| callee.name().starts_with("llvm.umax."))
            && limit.arguments().into_iter().any(is_successor);
        let mut facts = Clause::on_edge(entry, header).into_iter().chain(Clause::known_at(self.flow, entry));
        (!limit.is_instruction() || self.flow.dominates(limit.block(), entry))
            && (is_greatest || facts.any(|fact| fact.orders(start, limit, false)))
    }
}
