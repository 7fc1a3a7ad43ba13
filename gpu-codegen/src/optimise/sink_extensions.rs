//! Copies each `zext` or `sext` of a 32-bit factor into the block of its multiplication.
//!
//! The back end looks at one block at a time, and selects `mul.wide` for the two only if it sees both.

use crate::ir::{Builder, Op, Value};
use crate::kernel::Kernel;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    let is_extension = |value: Value| {
        value.is_instruction()
            && matches!(value.op(), Some(Op::ZExt | Op::SExt))
            && value.operand(0).ty().int_bits() == Some(32)
    };
    for product in module.instructions().into_iter().filter(|each| matches!(each.op(), Some(Op::Mul | Op::Shl))) {
        for (index, factor) in product.operands().into_iter().enumerate() {
            if is_extension(factor) && factor.block() != product.block() {
                product.set_operand(index, Builder::before(product).duplicate(factor, &[]));
            }
        }
    }
}
