//! Has LLVM fully unroll two more kinds of loop whose trip counts are constants.
//!
//! - One that indexes a local array by its counter, past the size at which LLVM would stop. Only that keeps the array
//!   in registers.
//! - One that has no counter, as over `flat_map` or `chain`. Most of its instructions step the iterator, and fold away.

use super::full_unrolling::{Bound, is_local, unroll_fully};
use crate::analysis::constant_run::ConstantRun;
use crate::analysis::{Flow, checks::Cold, induction::SimpleLoop};
use crate::conventions::UNROLL_FULLY;
use crate::ir::{Op, Value};
use crate::kernel::Kernel;

const MAX_TRIPS: usize = 256;
/// In instructions once unrolled: for any loop, and for one that indexes an array or has `#[unroll]`.
const MAX_SIZE: usize = 1500;
const MAX_SIZE_WHEN_NEEDED: usize = 8000;

/// Returns whether there were any.
pub(crate) fn run(kernel: &Kernel) -> bool {
    let mut changed = false;
    for function in kernel.module.definitions().into_iter().filter(|function| !function.name().starts_with("__")) {
        let (flow, cold) = (Flow::of(function), Cold::of(function));
        let mut chosen: Vec<(SimpleLoop, usize)> = Vec::new();
        for simple in flow.loops().iter().filter(|cycle| !cold.contains(cycle.header)).filter_map(SimpleLoop::of) {
            // An outer loop is judged once the size of the inner one is known.
            if !chosen.iter().any(|(inner, _)| simple.cycle.encloses(inner.cycle)) {
                chosen.extend(trips_to_unroll(simple, &flow, &cold).map(|trips| (simple, trips)));
            }
        }
        changed |= !chosen.is_empty();
        chosen.into_iter().for_each(|(simple, trips)| unroll_fully(&kernel.module, simple, trips, Bound::Checked));
    }
    changed
}

fn trips_to_unroll(simple: SimpleLoop, flow: &Flow, cold: &Cold) -> Option<usize> {
    let (latch, is_counted) = (simple.latch.terminator(), simple.has_constant_trip_count());
    let is_asked = latch.loop_property(UNROLL_FULLY).is_some();
    if if is_asked { is_counted } else { latch.has_unroll_hint() } {
        return None;
    }
    let run = ConstantRun::of(simple, flow, cold, MAX_TRIPS, MAX_SIZE_WHEN_NEEDED)?;
    let becomes_constant = |gep: Value| {
        let indices = gep.operands().split_off(1);
        indices.iter().any(|&index| simple.cycle.defines(index))
            && indices
                .iter()
                .all(|&index| index.is_constant() || simple.cycle.defines(index) && !run.unknown.contains(&index))
    };
    let mut instructions = simple.cycle.blocks.iter().flat_map(|block| block.instructions());
    let frees_array = instructions.any(|each| each.is(Op::Gep) && is_local(each) && becomes_constant(each));
    let is_innermost = flow.is_innermost(simple.cycle);
    (is_asked || frees_array || !is_counted && is_innermost && run.size <= MAX_SIZE).then_some(run.trip_count)
}
