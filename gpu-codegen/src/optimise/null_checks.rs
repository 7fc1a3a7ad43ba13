//! Removes the tests for null by which `Option<&T>` is matched, where the reference is into GPU memory.
//!
//! ```text
//! icmp eq (getelementptr inbounds (addrspacecast %buffer), %i), null   =>   false
//! icmp eq (phi [%element, %some], [null, %none]), null                 =>   phi [false, %some], [true, %none]
//! ```
//!
//! LLVM must assume that 0 is a valid address in every address space but the generic one. Our buffers and variables
//! never have the generic address 0, and an `inbounds` offset, a phi or a select of such pointers cannot make it.
//!
//! LLVM drops `inbounds` when it splits `a[row + x]` into two steps. The pointer that is tested is still one that the
//! source computed, so the flag is not needed if all of the source's offsets had it.

use crate::conventions::STAYS_IN_BOUNDS;
use crate::ir::{AttributeIndex, Builder, Compare, Op, Space, Value};
use crate::kernel::Kernel;
use rustc_hash::FxHashSet;

/// Run it on rustc's IR.
pub(crate) fn note_offsets(kernel: &Kernel) {
    // An offset from null makes a pointer of an integer, which is in no memory anyway.
    let may_wrap = |each: Value| each.is(Op::Gep) && !each.is_in_bounds() && each.operand(0).as_word().is_none();
    if !kernel.module.instructions().into_iter().any(may_wrap) {
        kernel.entry().add_text(AttributeIndex::Function, STAYS_IN_BOUNDS, "");
    }
}

pub(crate) fn run(kernel: &Kernel) {
    let stays_in_bounds = kernel.entry().has(STAYS_IN_BOUNDS);
    let is_null = |pointer: Value| match pointer.as_word() {
        Some(address) => Some(address == 0),
        None => is_within_object(pointer, stays_in_bounds).then_some(false),
    };
    for test in kernel.module.instructions() {
        let Some(predicate @ (Compare::Eq | Compare::Ne)) = test.comparison() else { continue };
        let (pointer, null) = (test.operand(0), test.operand(1));
        if !pointer.ty().is_pointer_in(Space::Generic) || null.as_word() != Some(0) {
            continue;
        }
        let answer = |pointer| Some(test.ty().constant((is_null(pointer)? == (predicate == Compare::Eq)).into()));
        if let Some(known) = answer(pointer).or_else(|| by_arms(pointer, answer)) {
            test.replace(known);
        }
    }
}

/// A phi or a select like `pointer`, of the answers for its arms.
fn by_arms(pointer: Value, answer: impl Fn(Value) -> Option<Value>) -> Option<Value> {
    match pointer.instruction_op()? {
        Op::Select => {
            let (yes, no) = (answer(pointer.operand(1))?, answer(pointer.operand(2))?);
            Some(Builder::before(pointer).select(pointer.operand(0), yes, no))
        }
        Op::Phi => {
            let answers: Vec<Value> = pointer.operands().into_iter().map(answer).collect::<Option<_>>()?;
            let phi = Builder::before(pointer).phi(answers.first()?.ty());
            answers.into_iter().zip(pointer.incoming()).for_each(|(answer, (_, from))| phi.add_incoming(answer, from));
            Some(phi)
        }
        _ => None,
    }
}

/// Whether `pointer` always lies within a kernel's buffer, a variable or the stack.
pub(super) fn is_in_memory(pointer: Value) -> bool {
    is_within_object(pointer, false)
}

fn is_within_object(pointer: Value, stays_in_bounds: bool) -> bool {
    let (mut pending, mut seen) = (vec![pointer], FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        match pointer.op() {
            _ if !seen.insert(pointer) || pointer.is_variable() => {}
            Some(Op::Gep) if stays_in_bounds || pointer.is_in_bounds() => pending.push(pointer.operand(0)),
            Some(Op::Alloca) => {}
            Some(Op::SpaceCast) => pending.push(pointer.operand(0)),
            Some(Op::Phi) => pending.extend(pointer.operands()),
            Some(Op::Select) => pending.extend(&pointer.operands()[1..]),
            // Only the entry has parameters in the global space.
            None if pointer.is_argument() && pointer.ty().is_pointer_in(Space::Global) => {}
            _ => return false,
        }
    }
    true
}
