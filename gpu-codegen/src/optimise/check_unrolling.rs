//! Warns of each `#[unroll]` that was not honoured: where a loop with a constant trip count is still a loop in the end,
//! and where the unroller left any other loop as it was.
//!
//! Partial unrolling hides the trip count, so that is noted before it.

use crate::analysis::{Flow, Loop, checks::Cold, induction::SimpleLoop};
use crate::conventions::{UNROLL_AT_ALL, UNROLL_FULLY};
use crate::ir::Value;
use crate::kernel::Kernel;
use crate::problem::Problem;
use std::collections::BTreeMap;

pub(crate) fn note_constant_counts(kernel: &mut Kernel) {
    let is_constant = |cycle: &Loop| SimpleLoop::of(cycle).is_some_and(|simple| simple.has_constant_trip_count());
    let constant = in_loops(kernel, |branch, cycle| branch.loop_property(UNROLL_FULLY).filter(|_| is_constant(cycle)));
    kernel.notes.constant_unrolls = constant.into_iter().collect();
}

pub(crate) fn run(kernel: &mut Kernel) {
    let notes = &kernel.notes;
    let missed = in_loops(kernel, |branch, cycle| {
        let warning = |index: u64| notes.unroll_warnings.get(index as usize).cloned();
        if let Some(index) = branch.loop_property(UNROLL_FULLY).filter(|index| notes.constant_unrolls.contains(index)) {
            return Some((index, warning(index)?));
        }
        // The copies of the latch keep the old metadata, even where their loop is gone and `cycle` is one around it.
        let latches = cycle.backedges();
        let is_rolled = latches.contains(&branch) && !latches.into_iter().any(Value::is_from_unroller);
        let index = branch.loop_property(UNROLL_AT_ALL).filter(|_| is_rolled)?;
        Some((index, explain(warning(index)?, cycle, notes.is_frugal)))
    });
    kernel.notes.warnings.extend(BTreeMap::from_iter(missed).into_values());
}

fn explain(warning: Problem, cycle: &Loop, is_frugal: bool) -> Problem {
    let converges = cycle.blocks.iter().flat_map(|block| block.instructions()).any(Value::is_convergent_call);
    match (is_frugal, converges) {
        (true, _) => warning
            .note("unrolled, the kernel would need more registers than its budget allows")
            .help("raise the budget, or remove the `#[unroll]`"),
        (false, true) => warning
            .note("it has a barrier or a warp operation, and the threads that meet there might not all have the same trip count")
            .help("compute the trip count from the arguments and the block's index, or remove the `#[unroll]`"),
        (false, false) => warning
            .note("its trip count is not known when it begins")
            .help("give it a count, as in `#[unroll(4)]`, or loop over a range"),
    }
}

/// What `find` gives for the branches of the warm loops.
fn in_loops<T>(kernel: &Kernel, find: impl Fn(Value, &Loop) -> Option<T>) -> Vec<T> {
    let mut found = Vec::new();
    for function in kernel.module.definitions().into_iter().filter(|_| !kernel.notes.unroll_warnings.is_empty()) {
        let (flow, cold) = (Flow::of(function), Cold::of(function));
        // Loop rotation can leave the metadata on a branch that is no longer the latch.
        let warm = flow.blocks().iter().filter(|&&block| !cold.contains(block));
        found.extend(warm.filter_map(|&block| find(block.terminator(), flow.loop_of(block)?)));
    }
    found
}
