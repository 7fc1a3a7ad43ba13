//! Warns of each loop under `#[unroll]` that has a constant trip count and is still a loop in the end.
//!
//! Partial unrolling hides the trip count, so that is noted before it.

use crate::analysis::{Flow, checks::Cold, induction::SimpleLoop};
use crate::conventions::UNROLL_FULLY;
use crate::kernel::Kernel;
use std::collections::BTreeSet;

pub(crate) fn note_constant_counts(kernel: &mut Kernel) {
    kernel.notes.constant_unrolls =
        hints(kernel, |simple| simple.is_some_and(|simple| simple.has_constant_trip_count()));
}

pub(crate) fn run(kernel: &mut Kernel) {
    let (rolled, notes) = (hints(kernel, |_| true), &mut kernel.notes);
    let missed = rolled.intersection(&notes.constant_unrolls);
    notes.warnings.extend(missed.filter_map(|&index| notes.unroll_warnings.get(index as usize).cloned()));
}

/// The indices of the hints on the warm loops that are `chosen`.
fn hints(kernel: &Kernel, is_chosen: fn(Option<SimpleLoop>) -> bool) -> BTreeSet<u64> {
    let mut found = BTreeSet::new();
    for function in kernel.module.definitions().into_iter().filter(|_| !kernel.notes.unroll_warnings.is_empty()) {
        let (flow, cold) = (Flow::of(function), Cold::of(function));
        // Loop rotation can leave the metadata on a branch that is no longer the latch.
        for &block in flow.blocks().iter().filter(|&&block| !cold.contains(block)) {
            if let Some(index) = block.terminator().loop_property(UNROLL_FULLY)
                && flow.loop_of(block).is_some_and(|cycle| is_chosen(SimpleLoop::of(cycle)))
            {
                found.insert(index);
            }
        }
    }
    found
}
