//! Turns a short `memcpy` or `memset` of aligned memory into 16-byte accesses. The back end would use 8 bytes.
//!
//! ```text
//! memcpy(align 16 %to, align 16 %from, 32)     =>     two loads of <4 x i32>, then two stores
//! ```
//!
//! The alignment is the call's own attribute, and a `memcpy`'s ranges are the same or do not overlap.

use crate::ir::{AttributeIndex, Builder, Op, Value};
use crate::kernel::Kernel;

const MAX_BYTES: u64 = 256;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    for call in module.instructions() {
        let Some(name) = call.callee().map(Value::name) else { continue };
        let (copies, clears) =
            (name.starts_with("llvm.memcpy."), name.starts_with("llvm.memset.") && call.operand(1).as_int() == Some(0));
        if !(copies || clears) || call.operand(3).as_int() != Some(0) {
            continue;
        }
        let Some(size) = call.operand(2).as_int().filter(|size| size % 16 == 0 && *size <= MAX_BYTES) else {
            continue;
        };
        // A local variable is better off split into its fields.
        let is_suitable = |index| {
            call.number(AttributeIndex::Parameter(index), "align") >= Some(16)
                && !module.base_of(call.operand(index)).0.is(Op::Alloca)
        };
        if !is_suitable(0) || copies && !is_suitable(1) {
            continue;
        }
        let (builder, offsets) = (Builder::before(call), (0..size).step_by(16));
        let ty = builder.int(32).vector(4);
        let read = |offset| {
            if copies { builder.load(ty, builder.offset(call.operand(1), offset)).aligned(16) } else { ty.zero() }
        };
        let values: Vec<Value> = offsets.clone().map(read).collect();
        for (value, offset) in values.into_iter().zip(offsets) {
            builder.store(value, builder.offset(call.operand(0), offset)).aligned(16);
        }
        call.erase();
    }
}
