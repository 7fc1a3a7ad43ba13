//! Finds the blocks that can only panic, and the *checks*: the branches into them, such as bounds checks.

use super::clause::Clause;
use super::effects::{Effect, effect, ends_in_panic};
use crate::conventions::PANIC;
use crate::ir::{Block, Module, Op, Value};
use rustc_hash::FxHashSet;

/// A branch that goes on if all its clauses hold, and otherwise to a cold block.
pub(crate) struct Check {
    pub(crate) branch: Value,
    pub(crate) passes_on_true: bool,
    pub(crate) clauses: Vec<Clause>,
}

/// The blocks of a function from which a thread can only panic, with no other visible effect. The rest are *warm*.
pub(crate) struct Cold(FxHashSet<Block>);

pub(crate) fn can_panic(module: &Module) -> bool {
    module.function(PANIC).is_some_and(Value::is_used)
}

impl Cold {
    pub(crate) fn of(function: Value) -> Cold {
        let is_visible = |each: Value| each.is(Op::Ret) || effect(each) > Effect::Stores && !ends_in_panic(each);
        let blocks = function.blocks();
        let has_visible_effect = |block: &Block| block.instructions().into_iter().any(is_visible);
        let mut pending: Vec<Block> = blocks.iter().copied().filter(has_visible_effect).collect();
        let mut cold: FxHashSet<Block> = blocks.into_iter().collect();
        while let Some(block) = pending.pop() {
            if cold.remove(&block) {
                pending.extend(block.predecessors());
            }
        }
        Cold(cold)
    }

    pub(crate) fn contains(&self, block: Block) -> bool {
        self.0.contains(&block)
    }

    /// For blocks that a pass has made.
    pub(crate) fn extend(&mut self, blocks: impl IntoIterator<Item = Block>) {
        self.0.extend(blocks);
    }

    pub(crate) fn warm_successors(&self, block: Block) -> Vec<Block> {
        block.successors().into_iter().filter(|&next| !self.contains(next)).collect()
    }

    /// The check that ends `block`, unless its condition is already a constant.
    pub(crate) fn check(&self, block: Block) -> Option<Check> {
        let branch = block.terminator();
        let condition = branch.condition().filter(|condition| branch.is(Op::Branch) && !condition.is_constant())?;
        let [yes, no] = block.successors()[..] else { return None };
        let passes_on_true = self.contains(no);
        (self.contains(yes) != passes_on_true).then(|| Check {
            branch,
            passes_on_true,
            clauses: Clause { condition, holds: passes_on_true }.split(),
        })
    }
}
