//! Finds the blocks that a thread runs or skips by what it loads. A proof must assume that it runs them all.

use crate::analysis::{Flow, checks::Cold, data::Data, post_dominators::PostDominators};
use crate::ir::Block;
use rustc_hash::FxHashSet;

pub(super) fn blocks(data: &Data, flow: &Flow, cold: &Cold) -> FxHashSet<Block> {
    let (post_dominators, mut blocks) = (PostDominators::of(flow, cold), FxHashSet::default());
    for &block in flow.blocks() {
        // The arms of a branch within such an arm are already there.
        if data.decides(block.terminator()) && cold.warm_successors(block).len() > 1 && !blocks.contains(&block) {
            blocks.extend(post_dominators.arms(block, cold, usize::MAX).unwrap_or_default());
        }
    }
    blocks
}
