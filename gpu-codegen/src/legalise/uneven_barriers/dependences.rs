//! What a block's execution and a load's value depend on.

use crate::analysis::{checks::Cold, post_dominators::PostDominators};
use crate::ir::{Block, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// For each block, the branches that it is control dependent on.
pub(super) fn controllers(warm: &[Block], cold: &Cold, joins: &PostDominators) -> FxHashMap<Block, Vec<Block>> {
    let mut controllers = FxHashMap::<Block, Vec<Block>>::default();
    for &fork in warm {
        for next in cold.warm_successors(fork) {
            let arm = std::iter::successors(Some(next), |&block| joins.immediate(block));
            arm.take_while(|&block| Some(block) != joins.immediate(fork))
                .for_each(|block| controllers.entry(block).or_default().push(fork));
        }
    }
    controllers
}

/// What `address` points into, if that is one thing whenever it is not null.
pub(super) fn underlying(address: Value) -> Option<Value> {
    let (mut pending, mut seen, mut found) = (vec![address], FxHashSet::default(), None);
    while let Some(pointer) = pending.pop() {
        match pointer.op() {
            _ if !seen.insert(pointer) || pointer.is_undefined() || pointer.as_word() == Some(0) => {}
            Some(Op::Gep | Op::SpaceCast) => pending.push(pointer.operand(0)),
            Some(Op::Phi | Op::Select) => {
                pending.extend(pointer.operands().into_iter().filter(|each| each.ty().is_pointer()))
            }
            _ if found.replace(pointer).is_some() => return None,
            _ => {}
        }
    }
    found
}
