//! Dominators and loops, which LLVM's C interface does not offer.

use crate::ir::{Block, Value};
use std::collections::{HashMap, HashSet};

/// A snapshot of one function's reachable blocks.
pub(crate) struct Flow {
    /// In reverse post-order, so each comes after its dominators.
    pub(crate) blocks: Vec<Block>,
    rank: HashMap<Block, usize>,
    predecessors: Vec<Vec<usize>>,
    /// Each block's immediate dominator; the entry is its own.
    parents: Vec<usize>,
}

/// A natural loop.
pub(crate) struct Loop {
    pub(crate) header: Block,
    /// The blocks that branch back to the header.
    pub(crate) latches: Vec<Block>,
    /// In reverse post-order.
    pub(crate) blocks: Vec<Block>,
    members: HashSet<Block>,
}

impl Flow {
    pub(crate) fn of(function: Value) -> Flow {
        let blocks = reverse_post_order(function);
        let rank: HashMap<_, _> = blocks.iter().enumerate().map(|(rank, &block)| (block, rank)).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (from, block) in blocks.iter().enumerate() {
            block.successors().iter().for_each(|to| predecessors[rank[to]].push(from));
        }
        // The iteration of Cooper, Harvey and Kennedy.
        const UNKNOWN: usize = usize::MAX;
        let (mut parents, mut changed) = (vec![UNKNOWN; blocks.len()], true);
        parents[0] = 0;
        while std::mem::take(&mut changed) {
            for block in 1..blocks.len() {
                let known = predecessors[block].iter().copied().filter(|&from| parents[from] != UNKNOWN);
                let parent = known.reduce(|mut a, mut b| {
                    while a != b {
                        if a > b { a = parents[a] } else { b = parents[b] }
                    }
                    a
                });
                changed |= std::mem::replace(&mut parents[block], parent.unwrap_or(UNKNOWN)) != parents[block];
            }
        }
        Flow { blocks, rank, predecessors, parents }
    }

    pub(crate) fn dominator(&self, block: Block) -> Option<Block> {
        self.rank.get(&block).filter(|&&rank| rank != 0).map(|&rank| self.blocks[self.parents[rank]])
    }

    pub(crate) fn dominates(&self, upper: Block, lower: Block) -> bool {
        let (Some(&upper), Some(&(mut lower))) = (self.rank.get(&upper), self.rank.get(&lower)) else { return false };
        while lower > upper {
            lower = self.parents[lower];
        }
        lower == upper
    }

    /// Inner loops come before the loops around them.
    pub(crate) fn loops(&self) -> Vec<Loop> {
        (0..self.blocks.len()).rev().filter_map(|header| self.loop_at(header)).collect()
    }

    fn loop_at(&self, header: usize) -> Option<Loop> {
        let closes = |&from: &usize| from >= header && self.dominates(self.blocks[header], self.blocks[from]);
        let mut pending: Vec<usize> = self.predecessors[header].iter().copied().filter(closes).collect();
        pending.dedup();
        let latches: Vec<Block> = pending.iter().map(|&latch| self.blocks[latch]).collect();
        latches.first()?;
        let mut ranks = std::collections::BTreeSet::from([header]);
        while let Some(rank) = pending.pop() {
            if ranks.insert(rank) {
                pending.extend(&self.predecessors[rank]);
            }
        }
        let blocks: Vec<Block> = ranks.into_iter().map(|rank| self.blocks[rank]).collect();
        Some(Loop { header: self.blocks[header], latches, members: blocks.iter().copied().collect(), blocks })
    }
}

impl Loop {
    pub(crate) fn contains(&self, block: Block) -> bool {
        self.members.contains(&block)
    }

    /// Whether `value` is computed inside.
    pub(crate) fn defines(&self, value: Value) -> bool {
        value.is_instruction() && self.contains(value.block())
    }
}

fn reverse_post_order(function: Value) -> Vec<Block> {
    let entry = function.blocks()[0];
    let (mut order, mut seen, mut stack) = (Vec::new(), HashSet::from([entry]), vec![(entry, entry.successors())]);
    while let Some((block, successors)) = stack.last_mut() {
        match successors.pop() {
            Some(next) if seen.insert(next) => stack.push((next, next.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
