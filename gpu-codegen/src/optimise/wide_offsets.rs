//! Keeps the scaling of a 32-bit index one `mul.wide`, where the index is extended in another block.
//!
//! The back end looks at one block at a time. It would see a 64-bit index, and multiply both of its halves.

use crate::ir::{Asm, Builder, Op, Space, Value};
use crate::kernel::Kernel;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    for each in module.instructions() {
        if each.is(Op::Load) && each.ty().int_bits() == Some(64) {
            // With it, the back end would drop the mask that `narrow_integers` gave a size, and multiply in 64 bits.
            each.remove_metadata("range");
        }
        let is_extended_elsewhere = |index: &Value| {
            matches!(index.instruction_op(), Some(Op::ZExt | Op::SExt))
                && index.operand(0).ty().int_bits() == Some(32)
                && index.ty().int_bits() == Some(64)
                && index.block() != each.block()
        };
        let Some([start, index]) = each.operands_of(Op::Gep).filter(|[_, index]| is_extended_elsewhere(index)) else {
            continue;
        };
        let stride = module.stride(each);
        if start.ty().is_pointer_in(Space::Global) && stride < 1 << 31 && !stride.is_power_of_two() {
            let template = &format!("mul.wide.{}32 $0, $1, {stride};", if index.is(Op::SExt) { 's' } else { 'u' });
            let (builder, asm) =
                (Builder::before(each), Asm { template, constraints: "=l,r", result: index.ty(), effects: false });
            each.replace(builder.displace(start, builder.pure_asm(&asm, &[index.operand(0)])));
        }
    }
}
