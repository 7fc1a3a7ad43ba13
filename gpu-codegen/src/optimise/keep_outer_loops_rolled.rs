//! Keeps LLVM from unrolling a loop around another whose trip count is known only at run time.
//!
//! The inner loop is where the time goes, and a copy of it for each outer iteration only fills the instruction cache.

use crate::analysis::{Flow, Loop, checks::Cold, induction::SimpleLoop, speculation};
use crate::ir::{Op, Value};
use crate::kernel::Kernel;
use rustc_hash::FxHashSet;

pub(crate) fn run(kernel: &Kernel) {
    for function in kernel.module.definitions() {
        let (flow, cold) = (Flow::of(function), Cold::of(function));
        let run_time: Vec<&Loop> = flow.loops().iter().filter(|cycle| has_run_time_trip_count(cycle, &cold)).collect();
        for outer in flow.loops() {
            let latches = outer.backedges();
            if run_time.iter().any(|inner| outer.encloses(inner))
                && !latches.iter().any(|latch| latch.has_loop_metadata())
                && !uses_locals(outer)
            {
                Value::keep_rolled(&latches);
            }
        }
    }
}

/// The same before partial unrolling, when it is plain which trip counts are constants.
pub(crate) fn run_late(kernel: &Kernel) {
    let (flow, cold) = (Flow::of(kernel.entry()), Cold::of(kernel.entry()));
    let is_run_time = |cycle: &&Loop| {
        !cold.contains(cycle.header) && !SimpleLoop::of(cycle).is_some_and(|simple| simple.has_constant_trip_count())
    };
    let run_time = Vec::from_iter(flow.loops().iter().filter(is_run_time));
    for latches in run_time
        .iter()
        .filter(|outer| run_time.iter().any(|inner| outer.encloses(inner)))
        .map(|outer| outer.backedges())
    {
        if !latches.iter().any(|latch| latch.has_unroll_hint()) {
            Value::keep_rolled(&latches);
        }
    }
}

/// Whether each exit depends on an argument. This runs before LLVM has put loops in the form that `induction` reads.
fn has_run_time_trip_count(cycle: &Loop, cold: &Cold) -> bool {
    let leaves = |next| !cycle.contains(next) && !cold.contains(next);
    let mut exits = cycle.blocks.iter().filter(|block| block.successors().into_iter().any(leaves));
    let is_local =
        |value: Value| !value.is_argument() && (!value.is_instruction() || speculation::inputs(value).is_none());
    exits.all(|block| block.terminator().condition().is_some_and(|test| !speculation::is_computable(test, &is_local)))
}

/// Only unrolling moves an array that the loop indexes into registers.
fn uses_locals(cycle: &Loop) -> bool {
    let mut pending: Vec<Value> = cycle.header.function().instructions();
    pending.retain(|each| each.is(Op::Alloca));
    let mut seen = FxHashSet::default();
    while let Some(pointer) = pending.pop() {
        if cycle.defines(pointer) {
            return true;
        }
        pending.extend(pointer.users().into_iter().filter(|&user| pointer.ty().is_pointer() && seen.insert(user)));
    }
    false
}
