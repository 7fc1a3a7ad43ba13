//! Removes the tests for null by which `Option<&T>` is matched, where the reference is into GPU memory.
//!
//! ```text
//! icmp eq (getelementptr inbounds (addrspacecast %buffer), %i), null   =>   false
//! ```
//!
//! LLVM must assume that 0 is a valid address in every address space but the generic one. Our buffers and variables
//! never have the generic address 0, and an `inbounds` offset, a phi or a select of such pointers cannot make it.

use crate::ir::{Compare, Op, Space, Value};
use crate::kernel::Kernel;
use rustc_hash::FxHashSet;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    for test in module.instructions() {
        let Some(predicate @ (Compare::Eq | Compare::Ne)) = test.comparison() else { continue };
        let (pointer, null) = (test.operand(0), test.operand(1));
        if pointer.ty().is_pointer_in(Space::Generic) && null.as_word() == Some(0) && is_in_memory(pointer) {
            test.replace(test.ty().constant((predicate == Compare::Ne).into()));
        }
    }
}

/// Whether `pointer` always lies within a kernel's buffer, a variable or the stack.
pub(super) fn is_in_memory(pointer: Value) -> bool {
    let (mut pending, mut seen) = (vec![pointer], FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        match pointer.op() {
            _ if !seen.insert(pointer) || pointer.is_variable() => {}
            Some(Op::Gep) if pointer.is_in_bounds() => pending.push(pointer.operand(0)),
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
