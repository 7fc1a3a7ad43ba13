//! What a branch's condition says, taken apart.

use crate::ir::{Block, Compare, Op, Value};
use rustc_hash::FxHashSet;

/// A condition, and the value that it must have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Clause {
    pub(crate) condition: Value,
    pub(crate) holds: bool,
}

/// `index < limit`, or `index <= limit`.
#[derive(Clone, Copy)]
pub(crate) struct Bound {
    pub(crate) index: Value,
    pub(crate) limit: Value,
    pub(crate) inclusive: bool,
}

impl Clause {
    /// What is known on the edge from `source` to its successor `target`.
    pub(crate) fn on_edge(source: Block, target: Block) -> Vec<Clause> {
        let end = source.terminator();
        match (end.condition(), &source.successors()[..]) {
            (Some(condition), &[yes, no]) if end.is(Op::Branch) && yes != no => {
                Clause { condition, holds: yes == target }.split()
            }
            _ => Vec::new(),
        }
    }

    /// The clauses that together say the same, in the order in which they shield each other from poison.
    pub(crate) fn split(self) -> Vec<Clause> {
        // Conditions share their parts, so the paths to one can double at each level.
        let (mut pending, mut seen, mut clauses) = (vec![self], FxHashSet::default(), Vec::new());
        while let Some(clause @ Clause { condition, holds }) = pending.pop() {
            let part = |index| Clause { condition: condition.operand(index), holds };
            let is = |index, truth: bool| condition.operand(index).as_int() == Some(truth.into());
            match (condition.instruction_op(), holds) {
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

    /// The comparison that it asserts, and its operands.
    pub(crate) fn comparison(self) -> Option<(Value, Compare, Value)> {
        let how = self.condition.comparison()?;
        Some((self.condition.operand(0), if self.holds { how } else { how.negated() }, self.condition.operand(1)))
    }

    pub(crate) fn bound(self) -> Option<Bound> {
        let (left, how, right) = self.comparison()?;
        left.ty().int_bits().filter(|&bits| bits <= 64)?;
        match how {
            Compare::Ult | Compare::Ule => Some(Bound { index: left, limit: right, inclusive: how == Compare::Ule }),
            Compare::Ugt | Compare::Uge => Some(Bound { index: right, limit: left, inclusive: how == Compare::Uge }),
            _ => None,
        }
    }

    /// The truth of `other`, if it is this condition or its opposite.
    pub(crate) fn decides(self, other: Value) -> Option<bool> {
        if other == self.condition {
            return Some(self.holds);
        }
        let (own, how) = (self.condition.comparison()?, other.comparison()?);
        (other.operands() == self.condition.operands() && [own, own.negated()].contains(&how))
            .then_some((how == own) == self.holds)
    }
}
