//! What a branch's condition says, taken apart.

use crate::analysis::Flow;
use crate::ir::{Block, Builder, Compare, Op, Value};
use std::collections::HashSet;

/// A condition, and the value that it must have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Clause {
    pub(super) condition: Value,
    pub(super) holds: bool,
}

/// `index < limit`, or `index <= limit`.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub(super) index: Value,
    pub(super) limit: Value,
    pub(super) inclusive: bool,
}

impl Clause {
    /// What is known on the way from `source` to its successor `target`.
    pub(super) fn on_edge(source: Block, target: Block) -> Vec<Clause> {
        let end = source.terminator();
        match (end.condition(), &source.successors()[..]) {
            (Some(condition), &[yes, no]) if end.is(Op::Branch) && yes != no => {
                Clause { condition, holds: yes == target }.split()
            }
            _ => Vec::new(),
        }
    }

    /// What the branches on every way to `block` have shown.
    pub(super) fn known_at(flow: &Flow, block: Block) -> Vec<Clause> {
        let on_entry = |block: Block| match block.predecessors()[..] {
            [source] => Clause::on_edge(source, block),
            _ => Vec::new(),
        };
        std::iter::successors(Some(block), |&block| flow.dominator(block)).flat_map(on_entry).collect()
    }

    /// The clauses that together say the same, in the order in which they shield each other from poison.
    pub(super) fn split(self) -> Vec<Clause> {
        // Conditions share their parts, so the ways to one can double at each level.
        let (mut pending, mut seen, mut clauses) = (vec![self], HashSet::new(), Vec::new());
        while let Some(clause @ Clause { condition, holds }) = pending.pop() {
            let part = |index| Clause { condition: condition.operand(index), holds };
            let is = |index, truth: bool| condition.operand(index).as_int() == Some(truth.into());
            match (condition.is_instruction().then(|| condition.op()).flatten(), holds) {
                _ if !seen.insert(clause) => {}
                (Some(Op::And), true) | (Some(Op::Or), false) => pending.extend([part(1), part(0)]),
                (Some(Op::Select), true) if is(2, false) => pending.extend([part(1), part(0)]),
                (Some(Op::Select), false) if is(1, true) => pending.extend([part(2), part(0)]),
                (Some(Op::Xor), _) if is(1, true) => pending.push(Clause { holds: !holds, ..part(0) }),
                _ => clauses.push(clause),
            }
        }
        clauses
    }

    pub(super) fn bound(self) -> Option<Bound> {
        let how = self.condition.comparison()?;
        let (left, right) = (self.condition.operand(0), self.condition.operand(1));
        left.ty().int_bits().filter(|&bits| bits <= 64)?;
        match if self.holds { how } else { how.negated() } {
            how @ (Compare::Ult | Compare::Ule) => {
                Some(Bound { index: left, limit: right, inclusive: how == Compare::Ule })
            }
            how @ (Compare::Ugt | Compare::Uge) => {
                Some(Bound { index: right, limit: left, inclusive: how == Compare::Uge })
            }
            _ => None,
        }
    }

    /// The truth of `other`, if it is this condition or its opposite.
    pub(super) fn decides(self, other: Value) -> Option<bool> {
        if other == self.condition {
            return Some(self.holds);
        }
        let (own, how) = (self.condition.comparison()?, other.comparison()?);
        (other.operands() == self.condition.operands() && [own, own.negated()].contains(&how))
            .then_some((how == own) == self.holds)
    }

    /// Whether this says that `small < large`, or with `inclusive` that `small <= large`, as unsigned numbers.
    pub(super) fn orders(self, small: Value, large: Value, inclusive: bool) -> bool {
        if let Some(bound) = self.bound() {
            let is_zero_or_index = small.as_int() == Some(0) || same_number(bound.index, small);
            return is_zero_or_index && same_number(bound.limit, large) && (inclusive || !bound.inclusive);
        }
        let differ = self.condition.comparison() == Some(if self.holds { Compare::Ne } else { Compare::Eq });
        differ
            && small.as_int() == Some(0)
            && same_number(self.condition.operand(0), large)
            && same_number(self.condition.operand(1), small)
    }
}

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

fn same_number(a: Value, b: Value) -> bool {
    let source = |value: Value| if value.is_instruction() && value.is(Op::ZExt) { value.operand(0) } else { value };
    source(a) == source(b) || a.as_int().is_some_and(|number| b.as_int() == Some(number))
}
