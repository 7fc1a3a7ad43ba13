//! Builds conditions.

use crate::analysis::{checks::Check, clause::Clause};
use crate::ir::{Builder, Op, Value};

/// `condition`, or its negation unless it `holds`.
pub(super) fn with_sense(builder: &Builder, condition: Value, holds: bool) -> Value {
    if holds { condition } else { builder.binary(Op::Xor, condition, condition.ty().constant(1)) }
}

/// Whether all of `conditions` hold. One may be poison if an earlier one is false.
pub(super) fn all(builder: &Builder, conditions: impl IntoIterator<Item = Value>) -> Value {
    let both = |first, second| builder.select(first, second, builder.int(1).zero());
    conditions.into_iter().reduce(both).unwrap_or_else(|| builder.int(1).constant(1))
}

/// `conclusion`, or true where `premise` is false.
pub(super) fn implies(builder: &Builder, premise: Value, conclusion: Value) -> Value {
    builder.select(premise, conclusion, builder.int(1).constant(1))
}

/// Makes `check` stop testing `clauses`, which are now known to hold.
pub(super) fn remove_clauses(check: &Check, clauses: &[Clause]) {
    let builder = Builder::before(check.branch);
    let left = check.clauses.iter().filter(|clause| !clauses.contains(clause));
    let passes = all(&builder, left.map(|clause| with_sense(&builder, clause.condition, clause.holds)));
    check.branch.set_condition(with_sense(&builder, passes, check.passes_on_true));
}
