//! Gives a zero to every value that is undefined on some path, such as the payload of a `None`.
//!
//! ```text
//! phi i32 [ %x, %some ], [ undef, %none ]   =>   phi i32 [ %x, %some ], [ 0, %none ]
//! ```
//!
//! Its register would be set on the other paths only. Every known ptxas assumes that a register's only definition
//! dominates each use, and moves or forwards values accordingly. A use then gets another value, or another iteration's,
//! even on the paths where the register was set.
//!
//! Any value refines `undef` or `poison`.

use crate::ir::{Op, Value};
use crate::kernel::Kernel;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    // The other instructions with such an operand have been folded away, or only store it.
    let passes_it_on = |each: &Value| match each.op() {
        Some(Op::Phi | Op::Select | Op::Freeze | Op::InsertElement | Op::InsertValue | Op::Ret) => true,
        // ptxas inlines calls.
        Some(Op::Call) => each.callee().is_none_or(|callee| !callee.is_intrinsic()),
        _ => false,
    };
    for instruction in module.instructions().into_iter().filter(passes_it_on) {
        for (index, operand) in instruction.operands().into_iter().enumerate() {
            if operand.is_undefined() {
                instruction.set_operand(index, operand.ty().zero());
            }
        }
    }
}
