//! Chooses what goes into a proof, by trying it on sample launches.
//!
//! One claim that fails spoils the whole proof. So a claim goes in only if some sample would pass it.

use crate::analysis::clause::Clause;
use crate::analysis::ranges::{ANY, Ranges, WIDEST};
use crate::ir::{Block, Value};
use gpu_abi::proof::{Integer, Operation, Proof, Relation, Step, StepId, StridedInterval};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The most steps that the host is asked to evaluate.
const MAX_STEPS: usize = 1024;

pub(super) struct Prover<'a> {
    ranges: Ranges<'a>,
    /// The steps that the claims so far depend on.
    needed: BTreeSet<StepId>,
    failures: BTreeSet<StepId>,
}

impl<'a> Prover<'a> {
    pub(super) fn new(ranges: Ranges<'a>) -> Prover<'a> {
        Prover { ranges, needed: BTreeSet::new(), failures: BTreeSet::new() }
    }

    /// Has the proof show that `clause` holds at the end of `block`, if it is likely to.
    pub(super) fn holds(&mut self, clause: Clause, block: Block) -> bool {
        // The clause fails only if all of these hold.
        let (scope, negations) = (self.ranges.facts.at(block), Clause { holds: !clause.holds, ..clause }.split());
        let (mut failure, mut is_likely, mut is_exact) = (None, false, true);
        for &negation in &negations {
            let others = self.ranges.facts.with(scope, negations.iter().copied().filter(|&other| other != negation));
            let Some([fact, _]) = self.ranges.facts.sides(negation, others) else { return false };
            let (failing, is_single) = self.ranges.satisfying(&fact);
            is_likely |= self.can_become_empty(failing);
            is_exact &= is_single;
            failure = Some(failure.map_or(failing, |failure| self.ranges.steps.given(failure, failing)));
        }
        failure.filter(|_| is_likely || is_exact).is_some_and(|failure| {
            let failure = self.ranges.if_reached(failure, scope);
            self.require_empty(failure)
        })
    }

    /// Has the proof show that `values` fit in 32 bits, if they do in the large sample.
    pub(super) fn fit_in_32_bits(&mut self, values: &[Value], signed: bool, block: Block) -> bool {
        let (scope, end, mut failure) = (self.ranges.facts.at(block), self.ranges.steps.constant(1 << 32), None);
        for &value in values {
            let (set, steps) = (self.ranges.set(value, scope), &mut self.ranges.steps);
            let raised = steps.offset(set, if signed { 1 << 31 } else { 0 });
            let beyond = steps.select(raised, Relation::AtLeast, end, Integer { signed: false, ..WIDEST });
            failure = Some(failure.map_or(beyond, |failure| steps.union(failure, beyond)));
        }
        failure
            .is_some_and(|failure| self.ranges.steps.samples()[0].set(failure).is_none() && self.require_empty(failure))
    }

    /// Has the proof show that the address at this offset in the parameters is a multiple of `bytes`.
    pub(super) fn is_multiple(&mut self, at: u32, bytes: u64) -> bool {
        let (steps, unsigned) = (&mut self.ranges.steps, Integer { signed: false, ..WIDEST });
        let address = steps.push_within(Step::Parameter { at, size: 8 }, Some(StridedInterval::ANY));
        let [mask, zero] = [bytes - 1, 0].map(|number| steps.constant(number.cast_signed()));
        let low_bits = steps.apply(address, Operation::And, mask, unsigned);
        let failure = steps.select(low_bits, Relation::Unequal, zero, unsigned);
        self.require_empty(failure)
    }

    pub(super) fn claims(&self) -> usize {
        self.failures.len()
    }

    pub(super) fn finish(self) -> Proof {
        let ids: FxHashMap<StepId, StepId> = self.needed.iter().copied().zip(0..).collect();
        let renumbered = |&id: &StepId| {
            let mut step = self.ranges.steps.written()[id as usize];
            step.inputs().into_iter().for_each(|input| *input = ids[input]);
            step
        };
        let failures = self.failures.iter().map(|failure| ids[failure]).collect();
        Proof { steps: self.needed.iter().map(renumbered).collect(), failures }
    }

    fn inputs(&self, id: StepId) -> Vec<StepId> {
        let mut step = self.ranges.steps.written()[id as usize];
        step.inputs().into_iter().map(|input| *input).collect()
    }

    /// Whether, in some sample, `step` is empty though its inputs are not.
    fn can_become_empty(&self, step: StepId) -> bool {
        let (inputs, mut samples) = (self.inputs(step), self.ranges.steps.samples().iter());
        samples.any(|sample| sample.set(step).is_none() && inputs.iter().all(|&input| sample.set(input).is_some()))
    }

    /// Has the proof show that `failure` is empty, unless it would grow too long.
    fn require_empty(&mut self, failure: StepId) -> bool {
        let (mut new, mut pending) = (BTreeSet::new(), vec![failure]);
        while let Some(step) = pending.pop() {
            if !self.needed.contains(&step) && new.insert(step) {
                pending.extend(self.inputs(step));
            }
        }
        let fits = failure != ANY && self.needed.len() + new.len() <= MAX_STEPS;
        if fits {
            self.needed.append(&mut new);
            self.failures.insert(failure);
        }
        fits
    }
}
