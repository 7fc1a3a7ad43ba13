//! Expands the saturating casts from floats to 128-bit integers, for which the back end would call a library.
//!
//! ```text
//! fptosi.sat.i128(x)   =>   if x is NaN { 0 } else if x >= 2¹²⁷ { MAX } else if x <= -2¹²⁷ { MIN } else { fptosi x }
//! ```
//!
//! The plain cast is poison out of range, but a `select` does not pass on the operand that it does not choose.

use crate::ir::{Builder, Op};
use crate::kernel::Kernel;
use inkwell::llvm_sys::LLVMRealPredicate::{LLVMRealOGE, LLVMRealOLE, LLVMRealUNO};

pub(crate) fn run(kernel: &Kernel) {
    for function in kernel.module.functions() {
        let signed = match function.name() {
            name if name.starts_with("llvm.fptosi.sat.i128") => true,
            name if name.starts_with("llvm.fptoui.sat.i128") => false,
            _ => continue,
        };
        let (cast, min, max, floor, ceiling) = if signed {
            (Op::FpToSi, i128::MIN.cast_unsigned(), i128::MAX.cast_unsigned(), i128::MIN as f64, -(i128::MIN as f64))
        } else {
            (Op::FpToUi, 0, u128::MAX, 0.0, u128::MAX as f64)
        };
        for call in function.calls() {
            let (builder, int, double) = (Builder::before(call), call.ty(), kernel.module.float(64));
            // Both bounds are powers of two that an `f64` holds exactly.
            let value = builder.cast(Op::FpExt, call.operand(0), double);
            let cases = [
                (LLVMRealOLE, double.real(floor), min),
                (LLVMRealOGE, double.real(ceiling), max),
                (LLVMRealUNO, value, 0),
            ];
            let saturated =
                cases.into_iter().fold(builder.cast(cast, value, int), |otherwise, (test, bound, result)| {
                    builder.select(builder.compare_floats(test, value, bound), int.constant(result), otherwise)
                });
            call.replace(saturated);
        }
    }
}
