//! The set of a phi.
//!
//! That of an induction variable is a guess from the loop's test, which is then confirmed by induction: if the guess
//! has the start, and has the next value of each of its members with which the backedge is taken, it has every value.
//! So the guess needs no argument of its own. A wrong one only gives `ANY`.

use super::facts::relation;
use super::{ANY, Bounds, Ranges, Scope};
use crate::analysis::Flow;
use crate::analysis::induction::{InductionVariable, SimpleLoop};
use crate::ir::{Block, Compare, Op, Value};
use gpu_abi::proof::{Integer, Relation, Step, StepId};

/// The last bounds that `with_small_phis` tries.
const SMALL: [u64; 2] = [i32::MAX as u64, u32::MAX as u64];

/// Gives an analysis that also knows which 64-bit phis are small because they all are, like the two ends of a binary
/// search, or the length of a stack.
///
/// It assumes a bound for each, and weakens those that an incoming value exceeds, until the rest confirm each other.
pub(super) fn with_small_phis<'a>(flow: &Flow, new: impl Fn() -> Ranges<'a>) -> Ranges<'a> {
    let mut plain = new();
    let phis = flow.loops().iter().rev().flat_map(|cycle| cycle.header.phis());
    let is_divided = |phi: Value| phi.users().into_iter().any(|user| matches!(user.op(), Some(Op::UDiv | Op::URem)));
    let mut is_large = |phi: Value| match phi.ty().int_bits() {
        Some(64) => !plain.anywhere(phi).fits_u32(),
        Some(32) => is_divided(phi) && !plain.anywhere(phi).fits_i32(),
        _ => false,
    };
    let first_guess = |phi: Value| {
        let is_backedge = |&(_, from): &(Value, Block)| flow.dominates(phi.block(), from);
        let starts = phi.incoming().into_iter().filter(|edge| !is_backedge(edge));
        let min = starts.map(|(start, _)| start.as_int().unwrap_or(0).min(1)).min()?;
        Some((phi, widened(phi, min, min)?))
    };
    let mut assumed = Vec::from_iter(phis.filter(|&phi| is_large(phi)).filter_map(first_guess));
    while !assumed.is_empty() {
        let mut ranges = new();
        for &(phi, Bounds { min, max }) in &assumed {
            let set = ranges.steps.opaque(min, max);
            ranges.phis.insert(phi, set);
        }
        let weaken = |&(phi, Bounds { min, max }): &(Value, Bounds)| {
            let edges = ranges.edges(phi).into_iter().filter(|(value, _)| !value.is_poison());
            let incoming = edges.map(|(value, scope)| ranges.bounds(value, scope));
            let (min, max) = incoming.fold((min, max), |(min, max), each| (min.min(each.min), max.max(each.max)));
            Some((phi, widened(phi, min, max)?))
        };
        let weakened: Vec<_> = assumed.iter().filter_map(weaken).collect();
        if weakened == assumed {
            return ranges;
        }
        assumed = weakened;
    }
    plain
}

/// The next bounds to try that reach `needed`. Where LLVM knew the range of a phi, it has made `phi < 32` into
/// `phi != 32`, which confirms no bound but that one.
fn widened(phi: Value, min: u64, needed: u64) -> Option<Bounds> {
    let tests = phi.users().into_iter().filter(|user| matches!(user.comparison(), Some(Compare::Eq | Compare::Ne)));
    let tested = tests.filter_map(|test| test.operand(1).as_int()).filter(|&number| number < SMALL[0]).max();
    let max = tested.filter(|&number| number > min).into_iter().chain(SMALL).find(|&bound| needed <= bound)?;
    Some(Bounds { min, max })
}

impl Ranges<'_> {
    pub(super) fn phi(&mut self, phi: Value, ty: Integer) -> StepId {
        if let Some(&known) = self.phis.get(&phi) {
            return known;
        }
        self.phis.insert(phi, ANY);
        let set = match self.flow.loop_of(phi.block()).filter(|cycle| cycle.header == phi.block()) {
            Some(cycle) => {
                let variable = SimpleLoop::of(cycle).and_then(|simple| Some((simple, simple.variable(phi)?)));
                match variable.map(|(simple, variable)| self.induction_variable(simple, variable, ty)) {
                    Some(ANY) | None if !self.steps.is_for_proof() => self.by_edges(phi),
                    set => set.unwrap_or(ANY),
                }
            }
            None => {
                let edges = self.edges(phi);
                self.union(edges)
            }
        };
        self.phis.insert(phi, set);
        set
    }

    /// For any phi of a header: what its edges allow, whatever it was in the last iteration.
    fn by_edges(&mut self, phi: Value) -> StepId {
        // The sets that take the phi for any value would hide the result from later questions.
        let (known, edges) = (std::mem::take(&mut self.known), self.edges(phi));
        let set = self.union(edges);
        self.known = known;
        set
    }

    /// Each incoming value, with what is known on its edge.
    fn edges(&mut self, phi: Value) -> Vec<(Value, Scope)> {
        phi.incoming().into_iter().map(|(value, from)| (value, self.facts.on_edge(from, phi.block()))).collect()
    }

    fn induction_variable(&mut self, simple: SimpleLoop, variable: InductionVariable, ty: Integer) -> StepId {
        let by_induction = self.by_induction(simple, variable, ty).unwrap_or(ANY);
        let is_tested = simple.exit_tests().iter().any(|test| test.variable.phi == variable.phi);
        if is_tested && by_induction != ANY {
            return by_induction;
        }
        let by_trip_count = self.by_trip_count(simple, variable, ty).unwrap_or(ANY);
        self.steps.intersect(by_trip_count, by_induction, ty)
    }

    fn by_induction(&mut self, simple: SimpleLoop, variable: InductionVariable, ty: Integer) -> Option<StepId> {
        let InductionVariable { phi, next, .. } = variable;
        let [entry, backedge] = [simple.entry, simple.latch].map(|from| self.facts.on_edge(from, simple.cycle.header));
        let (start, step) = (self.set(variable.start, entry), self.set(variable.step, backedge));
        if start == ANY || step == ANY {
            return None;
        }
        let end = self.guess_end(variable, step, backedge).or_else(|| self.end_of_type(next, ty))?;
        let guess = self.steps.push(Step::Walk { start, by: step, end });

        let continuing = self.continuing(simple, phi, guess, backedge);
        let stepped = self.steps.add(continuing, step);
        let stepped = self.without_wrapping(next, stepped, |_| [continuing, step]);
        let next = self.continuing(simple, next, stepped, backedge);
        Some(self.steps.push(Step::Induction { guess, next }))
    }

    /// The members of `set`, that of a phi or its next value, with which the backedge can be taken.
    fn continuing(&mut self, simple: SimpleLoop, counter: Value, set: StepId, backedge: Scope) -> StepId {
        let mut set = self.refine(counter, set, backedge);
        // Sets cannot show that a counter stops at a limit that differs between threads, if it is tested with `!=`.
        for test in simple.exit_tests().into_iter().filter(|test| test.counter == counter) {
            if let Some(how) = self.order_of(simple, test)
                && let Some(ty) = super::integer(counter, how.is_signed())
            {
                let before = self.entry_scope(simple);
                let limit = self.set(test.limit, before);
                set = self.steps.select(set, relation(how), limit, ty);
            }
        }
        set
    }

    /// The variable's last value, going by the latest fact about it.
    fn guess_end(&mut self, variable: InductionVariable, step: StepId, backedge: Scope) -> Option<StepId> {
        let [phi, next] = [variable.phi, variable.next].map(|value| self.facts.form(value));
        let facts = self.facts.within(backedge);
        let test =
            facts.iter().find(|fact| phi.distance_from(&fact.form).or(next.distance_from(&fact.form)).is_some())?;
        let limit = Some(self.set(test.other, test.before)).filter(|&limit| limit != ANY)?;
        let margin = match test.relation {
            Relation::Unequal if variable.step.as_signed().is_some_and(i64::is_negative) => 1,
            Relation::Greater => 1,
            Relation::Less | Relation::Unequal => -1,
            _ => 0,
        };
        let limit = self.steps.read(limit, test.ty);
        Some(match next.distance_from(&test.form) {
            Some(distance) => self.steps.offset(limit, distance.wrapping_add(margin)),
            None => {
                let last = self.steps.offset(limit, phi.distance_from(&test.form)?.wrapping_add(margin));
                self.steps.add(last, step)
            }
        })
    }

    /// With `nsw`, a variable that starts in the lower half of its type and rises stays there.
    fn end_of_type(&mut self, next: Value, ty: Integer) -> Option<StepId> {
        (next.has_nsw() && !self.steps.is_for_proof()).then(|| self.steps.constant(!(-1 << (ty.bits - 1))))
    }
}
