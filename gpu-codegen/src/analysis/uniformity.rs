//! Which values are equal across a warp, a block or the grid, and which blocks all of its threads run or none.
//!
//! A value is uniform across a group if the group's threads that compute it together, in the same iteration of each
//! loop, all get the same. The analysis starts by taking everything for uniform across the grid, and lowers that until
//! nothing changes. A value is no more uniform than its operands, and a branch lowers three more things to its
//! condition's level:
//!
//! ```text
//! if thread::index().x < 7 { a = 1 } else { a = 2 }     1. the blocks in its arms
//! use(a);                                               2. the phis where its arms join
//! while i < thread::index().x { i += 1 }
//! use(i);                                               3. the values of a loop that it ends, after that loop
//! ```
//!
//! A thread that panics stops, so checks do not count as branches.

mod sources;

use super::Flow;
use super::checks::Cold;
use super::dominators::Dominators;
use super::post_dominators::PostDominators;
use crate::ir::{Block, Value};
use crate::kernel::Kernel;
use rustc_hash::{FxHashMap, FxHashSet};

/// The largest group of threads that agrees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Divergent,
    Warp,
    Block,
    Grid,
}

pub(crate) struct Uniformity {
    /// Of the parameters. Any thread may call a function other than the entry, with anything.
    on_entry: Level,
    trusts_loads: bool,
    /// Each of these three lacks what is still at `Grid`.
    values: FxHashMap<Value, Level>,
    blocks: FxHashMap<Block, Level>,
    /// What branches have imposed on an instruction, whatever its operands are.
    imposed: FxHashMap<Value, Level>,
}

/// A node of the graph of what follows one branch. Each edge of the branch has one, so that two can meet in a
/// successor.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum PathNode {
    Branch,
    EdgeTo(Block),
    Block(Block),
}

impl Uniformity {
    pub(crate) fn of(kernel: &Kernel, function: Value) -> Uniformity {
        Uniformity::solve(kernel, function, false)
    }

    /// For the entry, taking any load from a uniform address for uniform. That suits a warning, and no optimisation.
    pub(crate) fn without_races(kernel: &Kernel) -> Uniformity {
        Uniformity::solve(kernel, kernel.entry(), true)
    }

    fn solve(kernel: &Kernel, function: Value, trusts_loads: bool) -> Uniformity {
        let (flow, cold) = (Flow::of(function), Cold::of(function));
        let on_entry = if function == kernel.entry() { Level::Grid } else { Level::Divergent };
        let (values, blocks, imposed) = Default::default();
        let mut uniformity = Uniformity { on_entry, trusts_loads, values, blocks, imposed };
        // Threads come to a panic from any check, at any time.
        for &block in flow.blocks().iter().filter(|&&block| cold.contains(block)) {
            uniformity.blocks.insert(block, Level::Divergent);
            uniformity.imposed.extend(block.instructions().into_iter().map(|each| (each, Level::Divergent)));
        }
        let post_dominators = PostDominators::of(&flow, &cold);
        let mut pending = flow.instructions();
        pending.reverse();
        while let Some(instruction) = pending.pop() {
            let imposed = uniformity.imposed.get(&instruction).copied().unwrap_or(Level::Grid);
            let level = sources::level(kernel, instruction, &uniformity).min(imposed);
            if !lower(&mut uniformity.values, instruction, level) {
                continue;
            }
            pending.extend(sources::dependants(instruction));
            let block = instruction.block();
            if instruction == block.terminator() && cold.warm_successors(block).len() > 1 {
                let reconvergence = post_dominators.immediate(block);
                pending.extend(uniformity.diverge(block, level, reconvergence, &cold));
            }
        }
        uniformity
    }

    /// For a terminator, the level at which threads agree on its successor.
    pub(crate) fn value(&self, value: Value) -> Level {
        if value.is_argument() { self.on_entry } else { self.values.get(&value).copied().unwrap_or(Level::Grid) }
    }

    /// The largest group in which every thread runs `block` equally often.
    pub(crate) fn block(&self, block: Block) -> Level {
        self.blocks.get(&block).copied().unwrap_or(Level::Grid).min(self.on_entry)
    }

    /// Lowers to `level` what depends on the branch that ends `fork`, and returns the instructions to look at again.
    fn diverge(&mut self, fork: Block, level: Level, reconvergence: Option<Block>, cold: &Cold) -> Vec<Value> {
        let paths = Dominators::new(PathNode::Branch, |node| match node {
            PathNode::Branch => cold.warm_successors(fork).into_iter().map(PathNode::EdgeTo).collect(),
            PathNode::EdgeTo(block) => vec![PathNode::Block(block)],
            PathNode::Block(block) if block == fork || Some(block) == reconvergence => Vec::new(),
            PathNode::Block(block) => cold.warm_successors(block).into_iter().map(PathNode::Block).collect(),
        });
        let (mut arms, mut affected) = (FxHashSet::default(), Vec::new());
        for &node in &paths.order {
            let PathNode::Block(block) = node else { continue };
            // Only the branch dominates a block that two disjoint paths from it reach.
            if paths.immediate(node) == Some(PathNode::Branch) {
                affected.extend(block.phis());
            }
            if Some(block) != reconvergence {
                lower(&mut self.blocks, block, level);
                arms.insert(block);
            }
        }
        // Threads leave a cycle through the branch in different iterations.
        let (mut cycle, mut pending) = (FxHashSet::default(), vec![fork]);
        while let Some(block) = pending.pop() {
            if arms.contains(&block) && cycle.insert(block) {
                pending.extend(block.predecessors());
            }
        }
        let uses = cycle.iter().flat_map(|block| block.instructions()).flat_map(Value::users);
        affected.extend(uses.filter(|user| !cycle.contains(&user.block())));
        affected.retain(|&instruction| lower(&mut self.imposed, instruction, level));
        // One that is divergent already may yet be read through, by `drops_lane`.
        let dependants = Vec::from_iter(affected.iter().copied().flat_map(sources::dependants));
        [affected, dependants].concat()
    }
}

/// Returns whether the level of `key` was higher.
fn lower<K: std::hash::Hash + Eq>(levels: &mut FxHashMap<K, Level>, key: K, level: Level) -> bool {
    let known = levels.entry(key).or_insert(Level::Grid);
    std::mem::replace(known, level.min(*known)) > level
}
