//! The terms that `merge_checks` makes a guard of.

use super::hull;
use crate::analysis::clause::{Bound, Clause};
use crate::ir::{Builder, Compare, Op, Value};
use crate::optimise::conditions::{all, implies, with_sense};
use crate::optimise::speculator::Speculator;

/// What a guard computes stays in registers until it is used.
pub(super) const MAX_TERMS: usize = 16;

/// One term of a guard: where `path` is taken, `clause` holds, or all of `indices` and `span` past them are in `bound`.
pub(super) struct GuardTerm {
    pub(super) path: Vec<Clause>,
    pub(super) clause: Clause,
    pub(super) bound: Option<Bound>,
    pub(super) indices: Vec<Value>,
    pub(super) span: u64,
    /// Whether it may be evaluated where the original was not.
    pub(super) overtakes: bool,
}

impl GuardTerm {
    pub(super) fn corners(self) -> Vec<GuardTerm> {
        if self.indices.len() < 2 {
            return vec![GuardTerm { bound: None, ..self }];
        }
        hull::reduce(&self.indices, MAX_TERMS)
            .into_iter()
            .map(|corner| GuardTerm { indices: vec![corner.index], span: corner.span, path: self.path.clone(), ..self })
            .collect()
    }

    pub(super) fn build(&self, builder: &Builder, speculator: &mut Speculator) -> Value {
        let mut truth = |clause: &Clause| with_sense(builder, speculator.copy(clause.condition), clause.holds);
        let taken = all(builder, self.path.iter().map(&mut truth).collect::<Vec<_>>());
        let holds = match self.bound {
            None => truth(&self.clause),
            Some(Bound { limit, inclusive, .. }) => {
                // The limit is small, so what the span leaves of it is right as a signed number.
                let margin = limit.ty().constant(self.span.wrapping_sub(inclusive.into()).into());
                let (index, room) =
                    (speculator.copy(self.indices[0]), builder.binary(Op::Sub, speculator.copy(limit), margin));
                if self.span == 0 {
                    builder.compare(Compare::Ult, index, room)
                } else {
                    let zero = limit.ty().zero();
                    builder.compare(
                        Compare::Ult,
                        index,
                        builder.select(builder.compare(Compare::Sgt, room, zero), room, zero),
                    )
                }
            }
        };
        // Ahead of a check that it came after, it may be poison. Either answer is then right, as that check fails.
        let passes = implies(builder, taken, holds);
        if self.overtakes { builder.freeze(passes) } else { passes }
    }
}
