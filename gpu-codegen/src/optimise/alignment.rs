//! Lets LLVM see how a pointer into a buffer or a shared variable is aligned, so that tests of it fold away.
//!
//! Rust tests the generic address, and LLVM knows nothing of its bits. Every space's window is aligned to a page, so
//! the low bits are those of the address within the space.

use crate::ir::{Builder, Module, Op, Space, Value};

const PAGE: u64 = 4096;

pub(super) fn expose(module: &Module) {
    for mask in module.instructions().into_iter().filter(|each| each.is(Op::And) && each.operand(0).is(Op::PtrToInt)) {
        let builder = Builder::before(mask);
        if mask.operand(1).as_int().is_some_and(|bits| bits < PAGE)
            && let Some(pointer) = in_own_space(&builder, mask.operand(0).operand(0))
        {
            mask.set_operand(0, builder.cast(Op::PtrToInt, pointer, mask.ty()));
        }
    }
}

fn in_own_space(builder: &Builder, pointer: Value) -> Option<Value> {
    match pointer.op().filter(|_| pointer.ty().is_pointer_in(Space::Generic))? {
        Op::SpaceCast => Some(pointer.operand(0)),
        Op::Gep => Some(builder.rebase(pointer, in_own_space(builder, pointer.operand(0))?)),
        _ => None,
    }
}
