//! Dominators and loops, which LLVM's C interface does not offer.

use super::dominators::Dominators;
use crate::ir::{Block, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;
use std::collections::BTreeSet;

/// The control flow of one function's reachable blocks, as it was when this was made.
pub(crate) struct Flow {
    tree: Dominators<Block>,
    loops: OnceCell<Vec<Loop>>,
    /// The index in `loops` of the innermost one around each block.
    innermost: OnceCell<FxHashMap<Block, usize>>,
}

/// A natural loop.
pub(crate) struct Loop {
    pub(crate) header: Block,
    /// The blocks that branch back to the header.
    pub(crate) latches: Vec<Block>,
    /// In reverse post-order.
    pub(crate) blocks: Vec<Block>,
    members: FxHashSet<Block>,
}

impl Flow {
    pub(crate) fn of(function: Value) -> Flow {
        let tree = Dominators::new(function.blocks()[0], Block::successors);
        Flow { tree, loops: OnceCell::new(), innermost: OnceCell::new() }
    }

    /// In reverse post-order, so each comes after its dominators.
    pub(crate) fn blocks(&self) -> &[Block] {
        &self.tree.order
    }

    /// In the order of the blocks, so each comes after its operands, unless it is a phi.
    pub(crate) fn instructions(&self) -> Vec<Value> {
        self.blocks().iter().flat_map(|block| block.instructions()).collect()
    }

    /// The immediate one.
    pub(crate) fn dominator(&self, block: Block) -> Option<Block> {
        self.tree.immediate(block)
    }

    pub(crate) fn dominates(&self, upper: Block, lower: Block) -> bool {
        self.tree.dominates(upper, lower)
    }

    /// Whether all of `block`'s predecessors come before it in [`blocks`](Self::blocks).
    pub(crate) fn is_entered_in_order(&self, block: Block) -> bool {
        self.tree.rank(block).is_some_and(|rank| self.tree.predecessors[rank].iter().all(|&from| from < rank))
    }

    /// Inner loops come before the loops around them.
    pub(crate) fn loops(&self) -> &[Loop] {
        self.loops.get_or_init(|| (0..self.blocks().len()).rev().filter_map(|header| self.loop_at(header)).collect())
    }

    /// The innermost loop that contains `block`.
    pub(crate) fn loop_of(&self, block: Block) -> Option<&Loop> {
        let innermost = self.innermost.get_or_init(|| {
            let outermost_first = self.loops().iter().enumerate().rev();
            outermost_first.flat_map(|(index, each)| each.blocks.iter().map(move |&block| (block, index))).collect()
        });
        innermost.get(&block).map(|&index| &self.loops()[index])
    }

    /// Whether no loop is nested in `cycle`.
    pub(crate) fn is_innermost(&self, cycle: &Loop) -> bool {
        !self.loops().iter().any(|inner| cycle.encloses(inner))
    }

    fn loop_at(&self, header: usize) -> Option<Loop> {
        let Dominators { order, predecessors, .. } = &self.tree;
        let is_latch = |&from: &usize| from >= header && self.dominates(order[header], order[from]);
        let mut pending: Vec<usize> = predecessors[header].iter().copied().filter(is_latch).collect();
        pending.dedup();
        if pending.is_empty() {
            return None;
        }
        let latches = pending.iter().map(|&latch| order[latch]).collect();
        let mut ranks = BTreeSet::from([header]);
        while let Some(rank) = pending.pop() {
            if ranks.insert(rank) {
                pending.extend(&predecessors[rank]);
            }
        }
        let blocks: Vec<Block> = ranks.into_iter().map(|rank| order[rank]).collect();
        Some(Loop { header: order[header], latches, members: blocks.iter().copied().collect(), blocks })
    }
}

impl Loop {
    pub(crate) fn contains(&self, block: Block) -> bool {
        self.members.contains(&block)
    }

    /// Whether `other` is nested in this one.
    pub(crate) fn encloses(&self, other: &Loop) -> bool {
        self.header != other.header && self.contains(other.header)
    }

    /// Whether `value` is computed inside.
    pub(crate) fn defines(&self, value: Value) -> bool {
        value.is_instruction() && self.contains(value.block())
    }

    /// The branches back to the header, which carry the loop's metadata.
    pub(crate) fn backedges(&self) -> Vec<Value> {
        self.latches.iter().map(|latch| latch.terminator()).collect()
    }
}
