//! Lets LLVM unroll a loop that has a barrier or a warp operation, and a trip count known only at run time.
//!
//! That makes a second loop for the remainder. LLVM refuses, since threads with different trip counts would then reach
//! different copies of the operation. Where the uniformity analysis shows that they all have the same, the calls lose
//! `convergent` for the duration of the unroller.
//!
//! An exit that only some threads reach does no harm. The iteration and the latch's trip count choose the copy, and the
//! threads that stay agree on both.

use crate::analysis::uniformity::{Level, Uniformity};
use crate::analysis::{Flow, Loop, checks::Cold};
use crate::ir::{AttributeIndex, Op, Value};
use crate::kernel::Kernel;

const CONVERGENT: &str = "convergent";
/// Marks a function or a call that has lost that attribute for now.
const SUSPENDED: &str = "warploom-convergent";
/// LLVM does not unroll a loop of more instructions unasked, and the analysis of one is slow.
const MAX_SIZE: usize = 1000;

pub(crate) fn allow(kernel: &Kernel) {
    let is_convergent = |each: &Value| each.is(Op::Call) && (each.is_convergent_call() || each.has(CONVERGENT));
    let (entry, calls) =
        (kernel.entry(), Vec::from_iter(kernel.module.instructions().into_iter().filter(is_convergent)));
    let flow = Flow::of(entry);
    let in_loops = Vec::from_iter(calls.iter().copied().filter(|call| flow.loop_of(call.block()).is_some()));
    let may_unroll = |cycle: &Loop| {
        let size: usize = cycle.blocks.iter().map(|block| block.instructions().len()).sum();
        size <= MAX_SIZE || cycle.backedges().iter().any(|latch| latch.has_unroll_hint())
    };
    let has_call = |cycle: &&Loop| in_loops.iter().any(|call| cycle.contains(call.block()));
    if !flow.loops().iter().filter(has_call).any(may_unroll) {
        return;
    }
    let (uniformity, cold) = (Uniformity::of(kernel, entry), Cold::of(entry));
    let ends_together = |cycle: &Loop, group: Level| {
        let is_exit = |block| cold.warm_successors(block).into_iter().any(|next| !cycle.contains(next));
        cycle.blocks.iter().all(|&block| !is_exit(block) || uniformity.value(block.terminator()) >= group)
    };
    let is_free = |call: &Value| {
        let mut around = flow.loops().iter().filter(|cycle| cycle.contains(call.block()));
        around.all(|cycle| ends_together(cycle, group_of(*call)))
    };
    let free = Vec::from_iter(in_loops.into_iter().filter(is_free));
    for callee in free.iter().filter_map(|call| call.callee()).filter(|callee| callee.has(CONVERGENT)) {
        callee.calls().into_iter().for_each(|call| call.add_flags(AttributeIndex::Function, &[CONVERGENT]));
        suspend(callee);
    }
    free.into_iter().for_each(suspend);
}

pub(crate) fn restore(kernel: &Kernel) {
    let calls = kernel.module.instructions().into_iter().filter(|each| each.is(Op::Call));
    for suspended in calls.chain(kernel.module.functions()).filter(|each| each.has(SUSPENDED)) {
        suspended.remove(SUSPENDED);
        suspended.add_flags(AttributeIndex::Function, &[CONVERGENT]);
    }
}

fn suspend(function_or_call: Value) {
    function_or_call.remove(CONVERGENT);
    function_or_call.add_text(AttributeIndex::Function, SUSPENDED, "");
}

/// The threads that must run `call` together.
fn group_of(call: Value) -> Level {
    let name = call.callee().map(Value::name).unwrap_or_default();
    let is_warp_wide = ["shfl.", "vote.", "redux.", "match.", "bar.warp."]
        .iter()
        .any(|kind| name.starts_with(&format!("llvm.nvvm.{kind}")));
    if is_warp_wide { Level::Warp } else { Level::Block }
}
