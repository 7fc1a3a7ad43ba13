//! The *slow path*: a copy of the code behind a guard, in which a thread that failed the guard finds its panic.
//!
//! `hoist_checks` and `merge_checks` replace many checks with one earlier *guard*. It must pass only if all of them
//! would. If it fails, the thread runs the original checks in their order, so it reports the panic that the CPU would:
//!
//! ```text
//! check(a); work(); check(b); work()     =>     if !(a && b) { check(a); check(b); trap }
//!                                               work(); work()
//! ```
//!
//! Only what decides branches and messages is copied, so the copy holds few registers and no barrier. It may skip
//! stores, since a panic leaves the outputs unspecified. No guard is moved across an atomic access, a print or a call.

use crate::analysis::checks::Cold;
use crate::analysis::effects::{Effect, effect, ends_in_panic, is_invariant};
use crate::conventions::TRAP;
use crate::ir::{Asm, Block, Builder, Module, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// Longer slow paths would cost more to compile than their guards save.
const MAX_INSTRUCTIONS: usize = 4000;

pub(super) struct SlowPath {
    /// The first is where it starts.
    blocks: Vec<Block>,
    needed: FxHashSet<Value>,
    /// Whether it changes nothing, so that the original can still run after it.
    pub(super) writes_nothing: bool,
    /// Whether the original would take the same branches after it. A race or a fused product may change them.
    pub(super) is_repeatable: bool,
}

/// What it means that a guard failed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum GuardFailure {
    /// Some check will fail.
    Certain,
    /// Some check may. If the slow path finds none, the thread goes on without them.
    Possible,
}

impl SlowPath {
    /// Plans a slow path of `warm` and the cold code behind it, unless it could not go as the original would.
    pub(super) fn plan(warm: &[Block], cold: &Cold) -> Option<SlowPath> {
        let (mut blocks, mut members) = (warm.to_vec(), warm.iter().copied().collect::<FxHashSet<_>>());
        let mut index = 0;
        while let Some(&block) = blocks.get(index) {
            blocks
                .extend(live_successors(block).into_iter().filter(|&next| cold.contains(next) && members.insert(next)));
            index += 1;
        }
        let instructions: Vec<Value> = blocks.iter().flat_map(|block| block.instructions()).collect();
        let decisive = blocks
            .iter()
            .map(|block| block.terminator())
            .chain(instructions.iter().copied().filter(|&each| ends_in_panic(each)));
        let mut needed = FxHashSet::default();
        backward_slice(decisive.collect(), &members, &mut needed);

        let with_effect = |wanted| instructions.iter().copied().filter(move |&each| effect(each) == wanted);
        let may_race = needed.iter().any(|&each| each.is(Op::Load) && !is_invariant(each));
        let is_repeatable = !may_race && !needed.iter().any(|each| each.is(Op::FMul));
        if may_race {
            // What it reads may come from its own stores, or across a barrier from another thread's.
            if with_effect(Effect::Converges).next().is_some() {
                return None;
            }
            backward_slice(with_effect(Effect::Stores).collect(), &members, &mut needed);
        }
        let needs_no_other_thread = !with_effect(Effect::Converges).any(|each| needed.contains(&each));
        let writes_nothing = !with_effect(Effect::Stores).any(|each| needed.contains(&each));
        (needs_no_other_thread && needed.len() <= MAX_INSTRUCTIONS).then_some(SlowPath {
            blocks,
            needed,
            writes_nothing,
            is_repeatable,
        })
    }

    /// In instructions.
    pub(super) fn size(&self) -> usize {
        self.needed.len()
    }

    /// Ends `from`, which has no terminator: on to `onward` if `passes`, and otherwise into the copy. `onward` has no
    /// phis, and is the first block or leads to it.
    pub(super) fn guard(
        self,
        module: &Module,
        [from, onward]: [Block; 2],
        passes: Value,
        failure: GuardFailure,
        cold: &mut Cold,
    ) {
        let function = from.function();
        let blocks: FxHashMap<Block, Block> =
            self.blocks.iter().map(|&block| (block, function.append_block())).collect();
        let end = function.append_block();
        cold.extend(blocks.values().copied().chain([end]));
        Builder::at_end(from)
            .on_line_of(onward.terminator())
            .branch(passes, onward, blocks[&self.blocks[0]])
            .mark_likely();

        let mut copies = FxHashMap::default();
        let mut order = Vec::new();
        for block in &self.blocks {
            let builder = Builder::at_end(blocks[block]);
            for original in block.instructions().into_iter().filter(|each| self.needed.contains(each)) {
                let copy = match original.op() {
                    Some(Op::Phi) => builder.phi(original.ty()),
                    _ => builder.duplicate(original, &[]),
                };
                copies.insert(original, copy);
                order.push((original, copy));
            }
            for next in block.successors() {
                blocks[block].redirect(next, blocks.get(&next).copied().unwrap_or(end));
            }
        }
        let renamed = |value: Value| copies.get(&value).copied().unwrap_or(value);
        for (original, copy) in order {
            if original.is(Op::Phi) {
                for (value, source) in original.incoming() {
                    let entered = (source == onward && original.block() == self.blocks[0]).then_some(from);
                    if let Some(source) = blocks.get(&source).copied().or(entered) {
                        copy.add_incoming(renamed(value), source);
                    }
                }
            } else {
                let operands = original.operands().into_iter().enumerate();
                operands
                    .filter(|(_, operand)| copies.contains_key(operand))
                    .for_each(|(index, operand)| copy.set_operand(index, renamed(operand)));
            }
        }
        // It runs once, so size is all that matters.
        let first = blocks[&self.blocks[0]];
        let latches: Vec<Value> =
            first.predecessors().into_iter().filter(|&block| block != from).map(Block::terminator).collect();
        Value::keep_rolled(&latches);

        let builder = Builder::at_end(end);
        if failure == GuardFailure::Possible {
            builder.jump(onward);
        } else {
            builder.asm(&Asm { template: TRAP, constraints: "", result: module.void(), effects: true }, &[]);
            builder.unreachable();
        }
    }
}

/// Leaves out the cold side of a check that an earlier guard covers.
fn live_successors(block: Block) -> Vec<Block> {
    let (end, successors) = (block.terminator(), block.successors());
    match end.condition().and_then(Value::as_int).filter(|_| end.is(Op::Branch)) {
        Some(truth) => vec![successors[usize::from(truth == 0)]],
        None => successors,
    }
}

/// Adds `roots`, and all within `blocks` that they are computed from, to `needed`.
fn backward_slice(mut roots: Vec<Value>, blocks: &FxHashSet<Block>, needed: &mut FxHashSet<Value>) {
    while let Some(value) = roots.pop() {
        if value.is_instruction() && blocks.contains(&value.block()) && needed.insert(value) {
            roots.extend(value.operands());
        }
    }
}
