//! Adds an exit that is never taken to each loop that can repeat without passing one.
//!
//! ```text
//! loop {                             loop {
//!                               =>       if %nctaid.x == 0 { exit }
//!     if a { if b { break } }            if a { if b { break } }
//! }                                  }
//! ```
//!
//! In such a loop, the block with the exit post-dominates the branches that skip it. So every known ptxas assumes that
//! a warp runs it together, and may keep its values in uniform registers. Yet it may also reconverge the warp in each
//! iteration, and then the lanes run that block at different times. An exit in the header ends the post-dominance.
//!
//! No grid is empty, so the new exit changes no result.

use crate::analysis::{Flow, Loop};
use crate::ir::{Asm, Block, Builder, Op};
use crate::{conventions::never_run, kernel::Kernel};
use rustc_hash::FxHashSet;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    for function in module.definitions() {
        let flow = Flow::of(function);
        for cycle in flow.loops().iter().filter(|cycle| can_repeat_without_passing_an_exit(cycle)) {
            let mut instructions = cycle.header.instructions().into_iter();
            let first = instructions.find(|each| !each.is(Op::Phi)).expect("a block ends in a terminator");
            let asm = Asm { template: &never_run("exit"), constraints: "", result: module.void(), effects: true };
            Builder::before(first).asm(&asm, &[]);
        }
    }
}

fn can_repeat_without_passing_an_exit(cycle: &Loop) -> bool {
    let is_exiting = |block: &Block| block.successors().into_iter().any(|next| !cycle.contains(next));
    let (mut pending, mut seen) = (vec![cycle.header], FxHashSet::default());
    while let Some(block) = pending.pop() {
        if !is_exiting(&block) && seen.insert(block) {
            pending.extend(block.successors());
        }
    }
    cycle.latches.iter().any(|latch| seen.contains(latch)) && cycle.blocks.iter().any(is_exiting)
}
