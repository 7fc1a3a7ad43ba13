//! Computes without branches what a tree of divergent ones chooses among cheap values.
//!
//! ```text
//! match (a, b) {
//!     (true, false) => x,            =>     select(a, select(b, z, x), select(b, y, z))
//!     (false, true) => y,
//!     _ => z,
//! }
//! ```
//!
//! rustc makes such a tree of every `match`. A warp whose threads differ runs each path in turn, and some blocks
//! several times. LLVM and ptxas remove only one branch at a time.
//!
//! Every instruction of the tree is harmless, so all can run. A select passes on no poison from the arm that it does
//! not choose, and its condition counts only where the source would have branched on it.

mod table;

use super::control_flow::set_incoming;
use crate::analysis::post_dominators::PostDominators;
use crate::analysis::uniformity::{Level, Uniformity};
use crate::analysis::{Flow, checks::Cold, speculation};
use crate::ir::{AttributeIndex, Block, Builder, Compare, Op, Value};
use crate::kernel::Kernel;
use crate::problem::Problem;
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_BLOCKS: usize = 96;
/// In instructions. A longer block is worth skipping, for the warps whose threads agree.
const MAX_BLOCK_SIZE: usize = 6;
const MAX_SIZE: usize = 40;

/// Blocks without effects between a branch and the place where its arms meet.
struct Tree {
    fork: Block,
    /// Each comes after its predecessors.
    blocks: Vec<Block>,
    join: Block,
}

/// Returns whether there were any.
pub(crate) fn run(kernel: &Kernel) -> Result<bool, Problem> {
    let mut changed = false;
    for function in kernel.module.definitions().into_iter().filter(|function| !function.name().starts_with("__")) {
        let (flow, cold) = (Flow::of(function), Cold::of(function));
        let (post_dominators, mut uniformity) = (PostDominators::of(&flow, &cold), None);
        let (mut chosen, mut taken) = (Vec::new(), FxHashSet::default());
        for &fork in flow.blocks().iter().filter(|&&fork| !cold.contains(fork)) {
            let tree = (!taken.contains(&fork)).then(|| Tree::at(fork, &flow, &cold, &post_dominators)).flatten();
            let Some(tree) = tree.filter(|tree| tree.tests() > 1) else { continue };
            let uniformity = uniformity.get_or_insert_with(|| Uniformity::of(kernel, function));
            if !tree.with_fork().any(|block| uniformity.value(block.terminator()) == Level::Divergent) {
                continue;
            }
            let table = table::Table::of(kernel, &flow, &tree);
            if table.is_some() || tree.is_short() {
                taken.extend(tree.blocks.iter().copied());
                chosen.push((tree, table));
            }
        }
        // The last first, since a table reads the phis that an earlier tree replaces.
        for (tree, table) in chosen.into_iter().rev() {
            tree.bypass(&match table {
                Some(table) => table.look_up(&kernel.module, &tree)?,
                None => tree.select(),
            });
            changed = true;
        }
    }
    Ok(changed)
}

fn body(block: Block) -> impl Iterator<Item = Value> {
    block.instructions().into_iter().filter(move |&each| !each.is(Op::Phi) && each != block.terminator())
}

impl Tree {
    fn at(fork: Block, flow: &Flow, cold: &Cold, post_dominators: &PostDominators) -> Option<Tree> {
        if cold.warm_successors(fork).len() < 2 {
            return None;
        }
        let (join, arms) = (post_dominators.immediate(fork)?, post_dominators.arms(fork, cold, MAX_BLOCKS)?);
        let is_impossible = |block: Block| block.instructions()[0].is(Op::Unreachable);
        let has_no_check =
            |block: Block| block.successors().into_iter().all(|next| !cold.contains(next) || is_impossible(next));
        let belongs = |&block: &Block| {
            block != fork
                && flow.dominates(fork, block)
                && flow.is_entered_in_order(block)
                && block.predecessors().into_iter().all(|from| from == fork || arms.contains(&from))
                && has_no_check(block)
                && body(block).all(speculation::is_harmless)
        };
        let blocks = || flow.blocks().iter().copied().filter(|block| arms.contains(block)).collect();
        let is_tree = has_no_check(fork) && !flow.dominates(join, fork) && arms.iter().all(belongs);
        is_tree.then(|| Tree { fork, blocks: blocks(), join })
    }

    fn with_fork(&self) -> impl Iterator<Item = Block> {
        [self.fork].into_iter().chain(self.blocks.iter().copied())
    }

    /// The number of two-way decisions in it.
    fn tests(&self) -> usize {
        self.with_fork().map(|block| block.successors().len() - 1).sum()
    }

    fn is_short(&self) -> bool {
        let sizes = Vec::from_iter(self.blocks.iter().map(|&block| body(block).count()));
        let selects = self.tests() * self.join.phis().len();
        sizes.iter().all(|&size| size <= MAX_BLOCK_SIZE) && sizes.iter().sum::<usize>() + selects <= MAX_SIZE
    }

    /// Moves all of the work into the fork, and returns the value for each phi of the join.
    fn select(&self) -> Vec<Value> {
        let builder = Builder::before(self.fork.terminator());
        for &block in &self.blocks {
            for phi in block.phis() {
                phi.replace_uses(
                    self.value_after(self.fork, phi, &builder, &mut FxHashMap::default()).unwrap_or(phi.ty().poison()),
                );
            }
            for instruction in Vec::from_iter(body(block)) {
                if instruction.is(Op::Call) {
                    let parameters = (0..instruction.arguments().len()).map(AttributeIndex::Parameter);
                    parameters.chain([AttributeIndex::Result]).for_each(|at| instruction.remove_at(at, "noundef"));
                }
                builder.take(instruction);
            }
        }
        let value = |phi: Value| {
            self.value_after(self.fork, phi, &builder, &mut FxHashMap::default()).unwrap_or(phi.ty().poison())
        };
        self.join.phis().into_iter().map(value).collect()
    }

    /// What `phi` will be for a thread in `block`, unless no such thread gets to it.
    fn value_after(
        &self,
        block: Block,
        phi: Value,
        builder: &Builder,
        known: &mut FxHashMap<Block, Option<Value>>,
    ) -> Option<Value> {
        if let Some(&value) = known.get(&block) {
            return value;
        }
        let mut along = |next: Block| match phi.incoming().into_iter().find(|&(_, from)| from == block) {
            Some((value, _)) if next == phi.block() => Some(value),
            _ if self.blocks.contains(&next) => self.value_after(next, phi, builder, known),
            _ => None,
        };
        let (end, values) = (block.terminator(), Vec::from_iter(block.successors().into_iter().map(&mut along)));
        let mut value = None;
        for (case, chosen) in values.into_iter().enumerate().filter_map(|(case, value)| Some((case, value?))) {
            value = Some(match value.filter(|&other| other != chosen) {
                None => chosen,
                Some(other) if end.is(Op::Switch) => {
                    builder.select(builder.compare(Compare::Eq, end.operand(0), end.case_value(case)), chosen, other)
                }
                Some(other) => builder.select(end.condition()?, other, chosen),
            });
        }
        known.insert(block, value);
        value
    }

    /// Has the fork go straight to the join, whose phis get `values`. `simplifycfg` then deletes the blocks.
    fn bypass(&self, values: &[Value]) {
        let end = self.fork.terminator();
        for block in end.block().successors().into_iter().filter(|&block| block != self.join) {
            for phi in block.phis() {
                phi.replace(phi.ty().poison());
            }
        }
        for (phi, &value) in self.join.phis().into_iter().zip(values) {
            let others = phi.incoming().into_iter().filter(|&(_, from)| from != self.fork);
            set_incoming(phi, others.chain([(value, self.fork)]));
        }
        Builder::before(end).jump(self.join);
        end.erase();
    }
}
