//! Where the arms of a branch meet again, for the threads that do not panic.

use super::{Flow, checks::Cold, dominators::Dominators};
use crate::ir::Block;
use rustc_hash::FxHashSet;

/// Of the warm blocks. The root, `None`, follows every block that returns.
pub(crate) struct PostDominators(Dominators<Option<Block>>);

impl PostDominators {
    pub(crate) fn of(flow: &Flow, cold: &Cold) -> PostDominators {
        PostDominators(Dominators::new(None, |node: Option<Block>| {
            let is_last = |block: &Block| !cold.contains(*block) && cold.warm_successors(*block).is_empty();
            let before =
                node.map_or_else(|| flow.blocks().iter().copied().filter(is_last).collect(), Block::predecessors);
            before.into_iter().map(Some).collect()
        }))
    }

    pub(crate) fn immediate(&self, block: Block) -> Option<Block> {
        self.0.immediate(Some(block)).flatten()
    }

    /// The warm blocks that can follow `fork` before its arms meet, unless there are more than `limit`.
    pub(crate) fn arms(&self, fork: Block, cold: &Cold, limit: usize) -> Option<FxHashSet<Block>> {
        let (join, mut pending, mut arms) = (self.immediate(fork), cold.warm_successors(fork), FxHashSet::default());
        while let Some(block) = pending.pop() {
            if Some(block) != join && arms.insert(block) {
                pending.extend(cold.warm_successors(block));
            }
            if arms.len() > limit {
                return None;
            }
        }
        Some(arms)
    }
}
