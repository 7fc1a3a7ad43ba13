//! Where the value that an operand has can make a difference.
//!
//! LLVM computes a value as early as it likes, often before the branch that decides whether it is needed. What that
//! branch shows then holds wherever the value is *demanded*, though not where it stands.

use super::{Flow, clause::Clause, speculation};
use crate::ir::{AttributeIndex, Block, Op, Value};
use rustc_hash::FxHashSet;

/// An operand that reaches more instructions than this counts as demanded where it stands.
const MAX_FOLLOWED: usize = 96;
/// How many dominators are searched for branches.
const MAX_DOMINATORS: usize = 48;

/// One operand of an instruction.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub(crate) user: Value,
    pub(crate) index: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Block(Block),
    Edge(Block, Block),
}

impl Use {
    pub(crate) fn all_of(value: Value) -> Vec<Use> {
        let mut seen = FxHashSet::default();
        let users = value.users().into_iter().filter(|&user| seen.insert(user));
        let uses = users.flat_map(|user| (0..user.operands().len()).map(move |index| Use { user, index }));
        uses.filter(|each| each.user.operand(each.index) == value).collect()
    }

    pub(crate) fn set(self, value: Value) {
        self.user.set_operand(self.index, value);
    }

    /// For a `value` that is the same only where the operand is demanded. The calls on the way there lose `noundef`.
    pub(crate) fn set_where_demanded(self, value: Value) {
        let (mut pending, mut seen) = (vec![self.user], FxHashSet::default());
        while let Some(user) = pending.pop().filter(|_| seen.len() <= MAX_FOLLOWED) {
            if speculation::is_harmless(user) && seen.insert(user) {
                pending.extend(user.users());
            }
        }
        for call in seen.into_iter().filter(|each| each.is(Op::Call)) {
            let parameters = (0..call.arguments().len()).map(AttributeIndex::Parameter);
            parameters.chain([AttributeIndex::Result]).for_each(|at| call.remove_at(at, "noundef"));
        }
        self.set(value);
    }

    /// Anywhere else the operand may be any value, or poison.
    pub(crate) fn demanded_at(self) -> Vec<Place> {
        let (mut pending, mut seen, mut places) = (vec![self], FxHashSet::default(), Vec::new());
        while let Some(each @ Use { user, .. }) = pending.pop() {
            if seen.len() > MAX_FOLLOWED {
                return vec![self.place()];
            } else if !speculation::is_harmless(user) {
                places.extend(Some(each.place()).filter(|place| !places.contains(place)));
            } else if seen.insert(user) {
                pending.extend(Use::all_of(user));
            }
        }
        places
    }

    pub(crate) fn place(self) -> Place {
        let block = self.user.block();
        if self.user.is(Op::Phi) { Place::Edge(self.user.incoming()[self.index].1, block) } else { Place::Block(block) }
    }
}

impl Place {
    /// What the branches that lead here have shown, the latest first.
    pub(crate) fn clauses(self, flow: &Flow) -> Vec<Clause> {
        let (block, own) = match self {
            Place::Block(block) => (block, Vec::new()),
            Place::Edge(from, to) => (from, Clause::on_edge(from, to)),
        };
        let dominators = std::iter::successors(Some(block), |&block| flow.dominator(block)).take(MAX_DOMINATORS);
        let on_entry = |block: Block| match block.predecessors()[..] {
            [source] => Clause::on_edge(source, block),
            _ => Vec::new(),
        };
        own.into_iter().chain(dominators.flat_map(on_entry)).collect()
    }
}
