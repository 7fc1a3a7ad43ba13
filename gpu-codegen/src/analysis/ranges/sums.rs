//! The set of a sum, taking as one each group of its terms that a fact is about.
//!
//! A test of `x + dx` then still applies once LLVM has made `(x + row) + dx` of an index, and `start < end` shows that
//! `end - start` is positive.

use super::{ANY, Fact, Ranges, Scope, WIDEST, integer};
use crate::analysis::polynomial::{Polynomial, Term};
use crate::ir::Value;
use gpu_abi::proof::{Operation, Relation, StepId};

impl Ranges<'_> {
    /// `None` if no fact is about a part of `value`.
    pub(super) fn grouped_sum(&mut self, value: Value, scope: Scope) -> Option<StepId> {
        if self.facts.within(scope).is_empty() {
            return None;
        }
        let form = self.facts.form(value);
        // A fact about the whole is applied afterwards, as to any value.
        let (groups, rest) = self.take_groups(&form.sum, form.bits, form.sum.terms.len(), scope);
        (!groups.is_empty()).then(|| self.total(groups, &rest, form.bits, scope))
    }

    /// The set of a linear polynomial that need not be a value.
    pub(super) fn linear(&mut self, sum: &Polynomial, bits: u32, scope: Scope) -> StepId {
        let (groups, rest) = self.take_groups(sum, bits, usize::MAX, scope);
        self.total(groups, &rest, bits, scope)
    }

    /// The sets of the differences in `sum`, and of its groups of fewer than `limit` terms; and what is left of it.
    fn take_groups(&mut self, sum: &Polynomial, bits: u32, limit: usize, scope: Scope) -> (Vec<StepId>, Polynomial) {
        let (mut groups, mut rest) = (Vec::new(), sum.clone());
        let facts = self.facts.within(scope);
        for fact in facts.iter().filter(|fact| fact.form.bits == bits) {
            if rest.terms.is_empty() {
                break;
            }
            let terms = &fact.form.sum.terms;
            let is_group = terms.len() < limit && (terms.len() > 1 || terms.len() == 1 && terms[0].weight != 1);
            let (set, factor, without) = if let Some((factor, without)) =
                fact.gap.as_ref().filter(|gap| gap.terms.len() > 1).and_then(|gap| rest.split_off(gap))
                && let Some(set) = self.gap(fact, scope)
            {
                (set, factor, without)
            } else if is_group && let Some((factor, without)) = rest.split_off(&fact.form.sum) {
                (self.set(fact.subject, scope), factor, without)
            } else {
                continue;
            };
            groups.push(self.steps.scale(set, factor));
            rest = without;
        }
        (groups, rest)
    }

    /// `other - subject`, which the fact shows not to wrap.
    fn gap(&mut self, fact: &Fact, scope: Scope) -> Option<StepId> {
        let [small, large] = [fact.subject, fact.other].map(|side| self.set(side, scope));
        let (gap, ty) = match fact.ty {
            ty if !ty.signed => (self.steps.apply(large, Operation::SaturatingSub, small, ty), ty),
            ty if ty.bits < 64 => {
                let [small, large] = [small, large].map(|side| self.steps.read(side, ty));
                (self.steps.apply(large, Operation::Subtract, small, WIDEST), WIDEST)
            }
            _ => return None,
        };
        let min = self.steps.constant((fact.relation == Relation::Less).into());
        (gap != ANY).then(|| self.steps.select(gap, Relation::AtLeast, min, ty))
    }

    fn total(&mut self, mut parts: Vec<StepId>, rest: &Polynomial, bits: u32, scope: Scope) -> StepId {
        for Term { factors, weight } in &rest.terms {
            let (set, narrower) =
                (self.set(factors[0], scope), integer(factors[0], false).filter(|ty| u32::from(ty.bits) < bits));
            let set = narrower.map_or(set, |ty| self.steps.read(set, ty));
            parts.push(self.steps.scale(set, weight.cast_signed()));
        }
        match parts.into_iter().reduce(|total, part| self.steps.add(total, part)) {
            Some(total) => self.steps.offset(total, rest.constant.cast_signed()),
            None => self.steps.constant(rest.constant.cast_signed()),
        }
    }
}
