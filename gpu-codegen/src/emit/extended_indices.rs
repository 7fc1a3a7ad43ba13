//! Keeps the back end from moving a constant out of an index that wraps before it is extended.
//!
//! ```text
//! gep inbounds p, (sext (add i8 n, 100))    =>   gep inbounds p, (sext (freeze (add i8 n, 100)))
//! sext (trunc (add nsw i32 n, 5) to i8)     =>   sext (freeze (trunc (add nsw i32 n, 5) to i8))
//! ```
//!
//! Its pass `separate-const-offset-from-gep` would add the constant to the address instead. Before LLVM 23 it takes an
//! `inbounds` index for one that is not negative. And it takes a sum that does not wrap for one that would not if
//! narrower.

use crate::ir::{Builder, Op, Value};
use crate::kernel::Kernel;

pub(crate) fn run(kernel: &Kernel) {
    for user in kernel.module.instructions() {
        let is_gep = user.is(Op::Gep);
        if !is_gep && !user.is(Op::SExt) && !user.is(Op::ZExt) {
            continue;
        }
        // A GEP sign-extends a narrow index itself.
        let is_index = is_gep || user.is(Op::SExt) && user.users().into_iter().any(|each| each.is(Op::Gep));
        for (position, narrow) in user.operands().into_iter().enumerate() {
            let is_narrow = narrow.ty().int_bits().is_some_and(|bits| bits < 64);
            let wraps = match narrow.instruction_op() {
                Some(Op::Add) => is_index && !narrow.has_nsw() && narrow.operands().into_iter().any(Value::is_constant),
                Some(Op::Trunc) => is_sum(narrow.operand(0)) && !(user.is(Op::ZExt) && narrow.has_nuw()),
                _ => false,
            };
            if is_narrow && wraps {
                user.set_operand(position, Builder::before(user).freeze(narrow));
            }
        }
    }
}

fn is_sum(value: Value) -> bool {
    match value.instruction_op() {
        Some(Op::SExt | Op::ZExt | Op::Trunc) => is_sum(value.operand(0)),
        op => matches!(op, Some(Op::Add | Op::Sub | Op::Or | Op::Xor)),
    }
}
