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
    for instruction in kernel.module.instructions() {
        let note =
            if instruction.is(Op::Fence) { take_direction(instruction) } else { describe_barrier(kernel, instruction) };
        if let Some(note) = note {
            let (template, result) = (&format!("// sim: {note}"), kernel.module.void());
            Builder::before(instruction).asm(&Asm { template, constraints: "", result, effects: true }, &[]);
        }
    }
}

/// Gives `fence` the scope that the back end knows.
fn take_direction(fence: Value) -> Option<String> {
    let mut all = [BLOCK_SCOPE, DEVICE_SCOPE, SYSTEM_SCOPE]
        .into_iter()
        .flat_map(|scope| [Direction::Acquire, Direction::Release].map(|direction| (scope, direction)));
    let (scope, direction) = all.find(|&(scope, direction)| fence.has_scope(&direction.scope(scope)))?;
    fence.atomic(Ordering::LLVMAtomicOrderingAcquireRelease, scope);
    Some(direction.name().into())
}

/// ptxas takes only ASCII, even in a comment, so the names of types are hashed.
fn describe_barrier(kernel: &Kernel, barrier: Value) -> Option<String> {
    Group::of(kernel, barrier).filter(|&group| group == Group::Block)?;
    let LibraryCall { path, instance } = LibraryCall::of(kernel, barrier).filter(|call| call.path != "block::sync")?;
    Some(format!("in {path} {:x}", FxBuildHasher.hash_one(instance)))
}
