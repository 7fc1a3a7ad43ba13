//! Finds the blocks that a thread runs or skips by what it loads. A proof must assume that it runs them all.

use crate::analysis::{Flow, checks::Cold, parameters::FieldLoad, post_dominators::PostDominators};
use crate::ir::{Block, Op, Value};
use crate::kernel::Kernel;
use rustc_hash::FxHashSet;

pub(super) fn blocks(kernel: &Kernel, flow: &Flow, cold: &Cold) -> FxHashSet<Block> {
    // The range analysis follows no float either.
    let is_source = |each: &Value| match each.op() {
        Some(Op::Load) => FieldLoad::of(kernel, *each).is_none(),
        Some(Op::Call) => each.is_asm() || each.is_convergent_call(),
        op => matches!(op, Some(Op::FCmp | Op::AtomicRmw | Op::CmpXchg)),
    };
    let (mut pending, mut unknown) =
        (Vec::from_iter(flow.instructions().into_iter().filter(is_source)), FxHashSet::default());
    let (post_dominators, mut blocks) = (PostDominators::of(flow, cold), FxHashSet::default());
    while let Some(value) = pending.pop() {
        if !unknown.insert(value) {
            continue;
        }
        pending.extend(value.users());
        let block = value.block();
        // The arms of a branch within such an arm are already there.
        if value == block.terminator() && cold.warm_successors(block).len() > 1 && !blocks.contains(&block) {
            blocks.extend(post_dominators.arms(block, cold, usize::MAX).unwrap_or_default());
        }
    }
    blocks
}
