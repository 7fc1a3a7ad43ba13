//! Edits to the control flow that keep the phis right.

use crate::analysis::demand::{Place, Use};
use crate::ir::{Block, Builder, Machine, Value};
use crate::problem::Problem;
use rustc_hash::{FxHashMap, FxHashSet};

/// Replaces `phi` with one that has these entries, and returns that. LLVM's C interface cannot remove an entry.
pub(super) fn set_incoming(phi: Value, entries: impl IntoIterator<Item = (Value, Block)>) -> Value {
    let (new, name) = (Builder::before(phi).phi(phi.ty()), phi.name());
    entries.into_iter().for_each(|(value, from)| new.add_incoming(value, from));
    phi.replace(new);
    new.set_name(&name);
    new
}

/// Sends the edges from `sources` to `target` through a new block, which is returned.
pub(super) fn join_edges(sources: &[Block], target: Block) -> Block {
    let join = target.insert_before();
    let builder = Builder::at_end(join).on_line_of(sources[0].terminator());
    for phi in target.phis() {
        let (joined, others): (Vec<_>, Vec<_>) =
            phi.incoming().into_iter().partition(|(_, from)| sources.contains(from));
        let mut value = joined[0].0;
        if joined.iter().any(|&(other, _)| other != value) {
            value = builder.phi(phi.ty());
            joined.into_iter().for_each(|(arm, from)| value.add_incoming(arm, from));
        }
        set_incoming(phi, others.into_iter().chain([(value, join)]));
    }
    sources.iter().for_each(|source| source.redirect(target, join));
    builder.jump(target);
    join
}

/// Gives the edges from `source` a copy of `region` of their own. They lead to its first block.
/// No handle to one of the function's instructions is valid afterwards.
pub(super) fn duplicate_region(source: Block, region: &[Block]) -> Result<(), Problem> {
    let (function, members) = (source.function(), FxHashSet::from_iter(region.iter().copied()));
    region.iter().flat_map(|block| block.successors()).chain([region[0]]).for_each(|block| _ = demote_phis(block));
    demote_results(region);

    let blocks: FxHashMap<Block, Block> = region.iter().map(|&block| (block, region[0].insert_before())).collect();
    let mut copies = FxHashMap::default();
    for block in region {
        let builder = Builder::at_end(blocks[block]);
        copies.extend(block.instructions().into_iter().map(|original| (original, builder.duplicate(original, &[]))));
        for next in block.successors().into_iter().filter(|next| members.contains(next)) {
            blocks[block].redirect(next, blocks[&next]);
        }
    }
    for copy in region.iter().flat_map(|block| blocks[block].instructions()) {
        for (index, operand) in copy.operands().into_iter().enumerate() {
            if let Some(&renamed) = copies.get(&operand) {
                copy.set_operand(index, renamed);
            }
        }
    }
    source.redirect(region[0], blocks[&region[0]]);
    promote(function)
}

/// Passes the phis of `block` through variables, which are returned. Its edges can then be moved, until [`promote`].
pub(super) fn demote_phis(block: Block) -> Vec<Value> {
    let demote = |phi: Value| {
        let variable = variable_for(phi);
        for (value, from) in phi.incoming() {
            Builder::before(from.terminator()).store(value, variable);
        }
        phi.replace(Builder::before(block.after_phis()).load(phi.ty(), variable));
        variable
    };
    block.phis().into_iter().map(demote).collect()
}

/// The same for the values that `region` computes for other blocks.
pub(super) fn demote_results(region: &[Block]) -> Vec<Value> {
    let (members, mut variables) = (FxHashSet::from_iter(region.iter().copied()), Vec::new());
    for value in region.iter().flat_map(|block| block.instructions()) {
        let outside =
            Vec::from_iter(Use::all_of(value).into_iter().filter(|each| !members.contains(&each.user.block())));
        if outside.is_empty() {
            continue;
        }
        let (variable, mut loads) = (variable_for(value), FxHashMap::default());
        Builder::before(value.block().terminator()).store(value, variable);
        variables.push(variable);
        for each in outside {
            let place = if let Place::Edge(from, _) = each.place() { from.terminator() } else { each.user };
            each.set(*loads.entry(place).or_insert_with(|| Builder::before(place).load(value.ty(), variable)));
        }
    }
    variables
}

/// Makes phis of those variables again. No handle to one of the function's instructions is valid afterwards.
pub(super) fn promote(function: Value) -> Result<(), Problem> {
    Machine::run_without_target(function, c"mem2reg")
}

fn variable_for(value: Value) -> Value {
    Builder::before(value.block().function().blocks()[0].instructions()[0]).alloca(value.ty())
}
