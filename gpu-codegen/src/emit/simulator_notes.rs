//! Tells the simulator, in comments, what the PTX cannot say about a fence or a barrier.
//!
//! ```text
//! // sim: release                  The source asked for only that half of the next `fence.acq_rel`.
//! // sim: in block::sum 5f2c…      The next barrier is part of that instance of a library function.
//! ```

use crate::analysis::collective::{Group, LibraryCall};
use crate::conventions::{BLOCK_SCOPE, DEVICE_SCOPE, Direction, SYSTEM_SCOPE};
use crate::ir::{Asm, Builder, Op, Ordering, Value};
use crate::kernel::Kernel;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

pub(crate) fn run(kernel: &Kernel) {
    // The last instruction, if it is a fence with a direction.
    let mut previous = None::<OneWayFence>;
    for instruction in kernel.module.instructions() {
        let fence = OneWayFence::take_direction(instruction);
        match (std::mem::replace(&mut previous, fence), fence) {
            // LLVM would have merged the two, but for their directions.
            (Some(first), Some(second)) if first.scope == second.scope => {
                first.instruction.erase();
                previous = previous.filter(|_| first.direction == second.direction);
            }
            (Some(first), _) => add_note(kernel, first.instruction, first.direction.name()),
            (None, _) => {}
        }
        if let Some(note) = describe_barrier(kernel, instruction) {
            add_note(kernel, instruction, &note);
        }
    }
}

fn add_note(kernel: &Kernel, instruction: Value, note: &str) {
    let (template, result) = (&format!("// sim: {note}"), kernel.module.void());
    Builder::before(instruction).asm(&Asm { template, constraints: "", result, effects: true }, &[]);
}

#[derive(Clone, Copy)]
struct OneWayFence {
    instruction: Value,
    scope: &'static str,
    direction: Direction,
}

impl OneWayFence {
    /// Gives such a fence the scope that the back end knows.
    fn take_direction(instruction: Value) -> Option<Self> {
        let mut all = [BLOCK_SCOPE, DEVICE_SCOPE, SYSTEM_SCOPE]
            .into_iter()
            .filter(|_| instruction.is(Op::Fence))
            .flat_map(|scope| [Direction::Acquire, Direction::Release].map(|direction| (scope, direction)));
        let (scope, direction) = all.find(|&(scope, direction)| instruction.has_scope(&direction.scope(scope)))?;
        instruction.atomic(Ordering::LLVMAtomicOrderingAcquireRelease, scope);
        Some(Self { instruction, scope, direction })
    }
}

/// ptxas takes only ASCII, even in a comment, so the names of types are hashed.
fn describe_barrier(kernel: &Kernel, barrier: Value) -> Option<String> {
    Group::of(kernel, barrier).filter(|&group| group == Group::Block)?;
    let LibraryCall { path, instance } = LibraryCall::of(kernel, barrier).filter(|call| call.path != "block::sync")?;
    Some(format!("in {path} {:x}", FxBuildHasher.hash_one(instance)))
}
