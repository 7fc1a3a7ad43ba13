//! Keeps a local copy of read-only memory in place, once its accesses have become local ones.
//!
//! ```text
//! memcpy(%alloca, %parameter, 64)   =>   memcpy(%alloca, warploom.copy_source(%parameter), 64)
//! ```
//!
//! `instcombine` replaces a variable that is only ever a copy of read-only memory with that memory. If both pointers
//! are generic, it does so even under a cast to the local space, and the code then reads a kernel parameter or a
//! `static` at a local address. So the source of such a copy goes through a call of [`SOURCE`] until no `instcombine`
//! is left to run.

use super::{calls, declare};
use crate::ir::{Builder, Module, Op, Space, Value};

/// Returns its argument.
const SOURCE: &str = "warploom.copy_source";

pub(super) fn hide_sources(module: &Module) {
    let is_copy = |call: &Value| {
        call.callee()
            .is_some_and(|callee| ["llvm.memcpy", "llvm.memmove"].iter().any(|name| callee.name().starts_with(name)))
    };
    for copy in module.instructions().into_iter().filter(is_copy) {
        let source = copy.operand(1);
        if source.ty().is_pointer_in(Space::Generic) && is_variable(copy.operand(0)) {
            copy.set_operand(1, Builder::before(copy).call(declare(module, SOURCE), &[source]));
        }
    }
}

pub(super) fn reveal_sources(module: &Module) {
    calls(module, SOURCE).for_each(|call| call.replace(call.operand(0)));
}

fn is_variable(pointer: Value) -> bool {
    match pointer.op() {
        Some(Op::SpaceCast | Op::Gep) => is_variable(pointer.operand(0)),
        op => op == Some(Op::Alloca),
    }
}
