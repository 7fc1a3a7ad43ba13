//! Warns of each loop under `#[unroll]` that has a constant trip count and is still a loop, because it was too long.

use crate::analysis::induction::{CounterTest, SimpleLoop};
use crate::analysis::{Flow, Loop, checks::Cold};
use crate::conventions::UNROLL_FULLY;
use crate::kernel::Kernel;
use std::collections::BTreeSet;

pub(crate) fn run(kernel: &mut Kernel) {
    if kernel.notes.unroll_warnings.is_empty() {
        return;
    }
    let mut rolled = BTreeSet::new();
    for function in kernel.module.definitions() {
        let (flow, cold) = (Flow::of(function), Cold::of(function));
        let counted =
            flow.loops().iter().filter(|cycle| !cold.contains(cycle.header) && has_constant_trip_count(cycle));
        rolled.extend(counted.filter_map(|cycle| cycle.backedges()[0].loop_property(UNROLL_FULLY)));
    }
    let notes = &mut kernel.notes;
    notes.warnings.extend(rolled.into_iter().filter_map(|index| notes.unroll_warnings.get(index as usize).cloned()));
}

fn has_constant_trip_count(cycle: &Loop) -> bool {
    let is_constant = |test: &CounterTest| {
        [test.variable.start, test.variable.step, test.limit].iter().all(|each| each.is_constant())
    };
    SimpleLoop::of(cycle).is_some_and(|simple| simple.exit_tests().iter().any(is_constant))
}
