//! Warns of each `#[unroll]` that was not honoured: where a loop with a constant trip count is still a loop in the end,
//! and where the unroller left any other loop as it was.
//!
//! Partial unrolling hides the trip count, so that is noted before it.

use crate::analysis::{Flow, Loop, checks::Cold, induction::SimpleLoop};
use crate::conventions::{UNROLL_AT_ALL, UNROLL_FULLY};
use crate::ir::Value;
use crate::kernel::Kernel;
use std::collections::BTreeSet;

pub(crate) fn note_constant_counts(kernel: &mut Kernel) {
    let is_constant = |cycle: &Loop| SimpleLoop::of(cycle).is_some_and(|simple| simple.has_constant_trip_count());
    kernel.notes.constant_unrolls =
        warnings(kernel, |branch, cycle| branch.loop_property(UNROLL_FULLY).filter(|_| is_constant(cycle)));
}

pub(crate) fn run(kernel: &mut Kernel) {
    let missed = warnings(kernel, |branch, cycle| {
        let not_fully =
            branch.loop_property(UNROLL_FULLY).filter(|index| kernel.notes.constant_unrolls.contains(index));
        // The copies of the latch keep the old metadata, even where their loop is gone and `cycle` is one around it.
        let latches = cycle.backedges();
        let is_rolled = latches.contains(&branch) && !latches.into_iter().any(Value::is_from_unroller);
        not_fully.or(branch.loop_property(UNROLL_AT_ALL).filter(|_| is_rolled))
    });
    let notes = &mut kernel.notes;
    notes.warnings.extend(missed.into_iter().filter_map(|index| notes.unroll_warnings.get(index as usize).cloned()));
}

/// The indices of the warnings that `find` gives for the branches of the warm loops.
fn warnings(kernel: &Kernel, find: impl Fn(Value, &Loop) -> Option<u64>) -> BTreeSet<u64> {
    let mut found = BTreeSet::new();
    for function in kernel.module.definitions().into_iter().filter(|_| !kernel.notes.unroll_warnings.is_empty()) {
        let (flow, cold) = (Flow::of(function), Cold::of(function));
        // Loop rotation can leave the metadata on a branch that is no longer the latch.
        let warm = flow.blocks().iter().filter(|&&block| !cold.contains(block));
        found.extend(warm.filter_map(|&block| find(block.terminator(), flow.loop_of(block)?)));
    }
    found
}
