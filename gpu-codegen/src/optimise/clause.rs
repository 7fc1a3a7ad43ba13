//! What a branch's condition says, taken apart.

use crate::ir::{Block, Compare, Flow, Op, Value};

/// A condition, and the value that it must have.
#[derive(Clone, Copy, PartialEq, Eq)]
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
    /// What the branches on every way to `block` have shown.
    pub(super) fn known_at(flow: &Flow, block: Block) -> Vec<Clause> {
        let on_entry = |block: Block| {
            let [source] = block.predecessors()[..] else { return None };
            let condition = source.terminator().condition().filter(|_| source.terminator().is(Op::Branch))?;
            Some(Clause { condition, holds: source.successors()[0] == block })
        };
        let dominators = std::iter::successors(Some(block), |&block| flow.dominator(block));
        dominators.filter_map(on_entry).flat_map(Clause::split).collect()
    }

    /// The clauses that together say the same, in the order in which they shield each other from poison.
    pub(super) fn split(self) -> Vec<Clause> {
        let Clause { condition, holds } = self;
        let both = |a, b| {
            [a, b].into_iter().flat_map(|index| Clause { condition: condition.operand(index), holds }.split()).collect()
        };
        let is = |index, truth: bool| condition.operand(index).as_int() == Some(truth.into());
        match (condition.is_instruction().then(|| condition.op()).flatten(), holds) {
            (Some(Op::And), true) | (Some(Op::Or), false) => both(0, 1),
            (Some(Op::Select), true) if is(2, false) => both(0, 1),
            (Some(Op::Select), false) if is(1, true) => both(0, 2),
            (Some(Op::Xor), _) if is(1, true) => Clause { condition: condition.operand(0), holds: !holds }.split(),
            _ => vec![self],
        }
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

    /// Whether this says that `small < large`, as unsigned numbers of any width.
    pub(super) fn orders(self, small: Value, large: Value) -> bool {
        if let Some(Bound { index, limit, inclusive: false }) = self.bound() {
            let is_zero_or_index = small.as_int() == Some(0) || same_number(index, small);
            return is_zero_or_index && same_number(limit, large);
        }
        let differ = self.condition.comparison() == Some(if self.holds { Compare::Ne } else { Compare::Eq });
        differ
            && small.as_int() == Some(0)
            && same_number(self.condition.operand(0), large)
            && same_number(self.condition.operand(1), small)
    }
}

fn same_number(a: Value, b: Value) -> bool {
    let source = |value: Value| if value.is_instruction() && value.is(Op::ZExt) { value.operand(0) } else { value };
    source(a) == source(b) || a.as_int().is_some_and(|number| b.as_int() == Some(number))
}
