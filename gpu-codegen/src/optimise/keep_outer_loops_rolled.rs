//! Keeps LLVM from unrolling a loop around another whose length is known only at run time.
//!
//! The inner loop is where the time goes, and a copy of it for each outer turn only fills the instruction cache.

use super::checks::Cold;
use super::speculate;
use crate::analysis::{Flow, Loop};
use crate::ir::{Op, Value};
use crate::kernel::Kernel;
use std::collections::HashSet;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    for function in module.definitions() {
        let (loops, cold) = (Flow::of(function).loops(), Cold::of(function));
        let open_ended: Vec<&Loop> = loops.iter().filter(|cycle| is_open_ended(cycle, &cold)).collect();
        for outer in &loops {
            let latches: Vec<Value> = outer.latches.iter().map(|latch| latch.terminator()).collect();
            if open_ended.iter().any(|inner| inner.header != outer.header && outer.contains(inner.header))
                && !latches.iter().any(|latch| latch.describes_loop())
                && !uses_locals(outer)
            {
                Value::describe_loop(&latches, "llvm.loop.unroll.disable", None);
            }
        }
    }
}

/// Whether each way out turns on an argument.
fn is_open_ended(cycle: &Loop, cold: &Cold) -> bool {
    let leaves = |next| !cycle.contains(next) && !cold.contains(next);
    let mut exits = cycle.blocks.iter().filter(|block| block.successors().into_iter().any(leaves));
    let is_local =
        |value: Value| !value.is_argument() && (!value.is_instruction() || speculate::inputs(value).is_none());
    exits.all(|block| block.terminator().condition().is_some_and(|test| !speculate::is_computable(test, &is_local)))
}

/// Only unrolling moves an array that the loop indexes into registers.
fn uses_locals(cycle: &Loop) -> bool {
    let mut pending: Vec<Value> = cycle.header.function().instructions();
    pending.retain(|each| each.is(Op::Alloca));
    let mut seen = HashSet::new();
    while let Some(pointer) = pending.pop() {
        if cycle.defines(pointer) {
            return true;
        }
        pending.extend(pointer.users().into_iter().filter(|&user| pointer.ty().is_pointer() && seen.insert(user)));
    }
    false
}
