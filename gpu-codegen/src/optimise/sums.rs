//! Reads a tree of 32-bit additions as a list of terms. They wrap, so they may be done in any order.

use crate::ir::{Block, Op, Value};

/// A sum of more terms than this is left alone.
const MAX_TERMS: usize = 1024;

/// The last addition of each tree.
pub(super) fn in_block(block: Block) -> Vec<Value> {
    block.instructions().into_iter().filter(|&each| is_sum(each) && !is_partial_sum(each)).collect()
}

pub(super) fn terms(sum: Value) -> Option<Vec<Value>> {
    let (mut pending, mut terms) = (sum.operands(), Vec::new());
    while let Some(term) = pending.pop() {
        if is_partial_sum(term) { pending.extend(term.operands()) } else { terms.push(term) }
    }
    (terms.len() <= MAX_TERMS).then_some(terms)
}

fn is_sum(value: Value) -> bool {
    value.instruction_op() == Some(Op::Add) && value.ty().int_bits() == Some(32)
}

fn is_partial_sum(value: Value) -> bool {
    is_sum(value) && matches!(value.users()[..], [user] if is_sum(user) && user.block() == value.block())
}
