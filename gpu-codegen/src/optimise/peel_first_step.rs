//! Rotates a loop past the code that differs in its first iteration, so that the loop itself need not tell.
//!
//! ```text
//! skip = t;                                 i += t;
//! loop {                                    if i < n { loop {
//!     i += skip; if i >= n break;     =>        body(i);
//!     body(i); i += 1; skip = 31                i += 32; if i >= n break
//! }                                         } }
//! ```
//!
//! That is the `next` of `skip` and `step_by`, which keep a count or a flag for their first item. Such a variable is a
//! constant on the backedge. The code up to its last use is copied for the loop's entry, and the original becomes the
//! end of the loop, where only that constant reaches it. LLVM would copy the body too, or do nothing.

use super::control_flow::duplicate_region;
use crate::analysis::effects::{Effect, effect};
use crate::analysis::{Flow, checks::Cold, induction::SimpleLoop};
use crate::ir::{Block, Builder, Op, Value};
use crate::{kernel::Kernel, problem::Problem};

/// No more instructions than this are copied for one loop.
const MAX_COPIED: usize = 200;
/// Rotating a loop can uncover another such variable, and that must end.
const MAX_ROTATIONS: usize = 32;

/// Returns whether it rotated any.
pub(crate) fn run(kernel: &Kernel) -> Result<bool, Problem> {
    let mut rotations = 0;
    for function in kernel.module.definitions() {
        while rotations < MAX_ROTATIONS {
            let (flow, cold) = (Flow::of(function), Cold::of(function));
            let mut loops = flow.loops().iter().filter(|cycle| !cold.contains(cycle.header)).filter_map(SimpleLoop::of);
            let Some(rotation) = loops.find_map(|simple| Rotation::of(simple, &flow, &cold)) else { break };
            rotation.apply()?;
            rotations += 1;
        }
    }
    Ok(rotations > 0)
}

struct Rotation<'a> {
    simple: SimpleLoop<'a>,
    /// The whole blocks that come before `start`.
    before: Vec<Block>,
    /// The instruction that the loop will begin with.
    start: Value,
}

impl<'a> Rotation<'a> {
    fn of(simple @ SimpleLoop { cycle, latch, .. }: SimpleLoop<'a>, flow: &Flow, cold: &Cold) -> Option<Self> {
        let settles = |phi: &Value| {
            let is_constant_later = |&(value, from): &(Value, Block)| from == latch && value.as_int().is_some();
            phi.incoming().iter().any(is_constant_later) && phi.operand(0) != phi.operand(1)
        };
        let users = Vec::from_iter(cycle.header.phis().into_iter().filter(settles).flat_map(Value::users));
        if users.is_empty() {
            return None;
        }
        let instructions = Vec::from_iter(cycle.blocks.iter().flat_map(|block| block.instructions()));
        let last_use = instructions.iter().rposition(|each| users.contains(each))?;
        // With every exit before it, that code would end up between the last exit and the backedge. LLVM would then
        // rotate the loop again, and might make a check its latch.
        let first_use = instructions.iter().position(|each| users.contains(each))?;
        let is_exit = |each: &Value| {
            *each == each.block().terminator()
                && cold.warm_successors(each.block()).into_iter().any(|next| !cycle.contains(next))
        };
        if !instructions[first_use..].iter().any(is_exit) {
            return None;
        }
        let is_always_run = |block: Block| {
            flow.dominates(block, latch) && flow.loop_of(block).is_some_and(|own| own.header == cycle.header)
        };
        let start =
            *instructions[last_use + 1..].iter().find(|each| !each.is(Op::Phi) && is_always_run(each.block()))?;
        let before = Vec::from_iter(cycle.blocks.iter().copied().filter(|&each| !flow.dominates(start.block(), each)));
        let last_part = start.block().instructions().into_iter().take_while(|&each| each != start);
        let copied = Vec::from_iter(before.iter().flat_map(|block| block.instructions()).chain(last_part));
        let can_copy = copied.len() <= MAX_COPIED && copied.into_iter().all(|each| effect(each) <= Effect::Stores);
        // In an irreducible body, the rest of the loop can lead back into the middle of this code.
        let mut sources = before.iter().skip(1).flat_map(|block| block.predecessors());
        (can_copy && sources.all(|from| before.contains(&from))).then_some(Rotation { simple, before, start })
    }

    fn apply(self) -> Result<(), Problem> {
        let Rotation { simple, mut before, start } = self;
        let last = Block::split_before(start);
        Builder::at_end(last).on_line_of(start).jump(start.block());
        before.push(last);
        // A `noalias` scope holds within one iteration, and this code will now follow the rest of the previous one.
        let copied = Vec::from_iter(before.iter().flat_map(|block| block.instructions()));
        if copied.iter().filter_map(|each| each.callee()).any(|callee| callee.name().contains(".noalias.scope.")) {
            for instruction in copied {
                ["alias.scope", "noalias"].into_iter().for_each(|kind| instruction.remove_metadata(kind));
            }
        }
        duplicate_region(simple.entry, &before)?;
        simple.latch.terminator().move_loop_metadata(last.terminator());
        Ok(())
    }
}
