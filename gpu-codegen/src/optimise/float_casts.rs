//! Makes Rust's `as` from a float to an integer one or two instructions.
//!
//! ```text
//! llvm.fptosi.sat.i32.f32(x)   =>   cvt.rzi.s32.f32 x
//! llvm.fptoui.sat.i8.f32(x)    =>   trunc(umin(cvt.rzi.u32.f32 x, 255))
//! llvm.fptoui.sat.i64.f32(x)   =>   cvt.rzi.u64.f32 (select (isnan x), 0, x)
//! ```
//!
//! The hardware's conversion already saturates, but the back end adds tests for both ends. From `f32` to 32 bits it
//! also takes NaN to zero. From `f64`, or to 64 bits, it takes NaN to something else, so those keep that test.
//!
//! For 8 and 16 bits, saturating to 32 bits and then clamping is the same as saturating once.

use crate::ir::{Asm, Builder, Module, Op, Value};
use crate::kernel::Kernel;
use crate::problem::Problem;
use inkwell::llvm_sys::LLVMRealPredicate::LLVMRealUNO;

pub(crate) fn run(Kernel { module, .. }: &Kernel) -> Result<(), Problem> {
    for (name, signed) in [("fptosi", true), ("fptoui", false)] {
        for (to, from) in [8, 16, 32, 64].into_iter().flat_map(|to| [(to, 32), (to, 64)]) {
            for call in module.function(&format!("llvm.{name}.sat.i{to}.f{from}")).into_iter().flat_map(Value::calls) {
                call.replace(convert(module, call, signed, from, to)?);
            }
        }
    }
    Ok(())
}

fn convert(module: &Module, call: Value, signed: bool, from: u32, to: u32) -> Result<Value, Problem> {
    let (builder, mut float, width) = (Builder::before(call), call.operand(0), to.max(32));
    if from == 64 || to == 64 {
        float = builder.select(builder.compare_floats(LLVMRealUNO, float, float), float.ty().zero(), float);
    }
    let (result, template) =
        (module.int(width), &format!("cvt.rzi.{}{width}.f{from} $0, $1;", if signed { 's' } else { 'u' }));
    let constraints = &format!("={},{}", if width == 32 { 'r' } else { 'l' }, if from == 32 { 'f' } else { 'd' });
    let mut value = builder.pure_asm(&Asm { template, constraints, result, effects: false }, &[float]);
    let limits: &[(&str, i64)] = match signed {
        _ if to == width => &[],
        true => &[("llvm.smin", (1 << (to - 1)) - 1), ("llvm.smax", -1 << (to - 1))],
        false => &[("llvm.umin", (1 << to) - 1)],
    };
    for &(clamp, limit) in limits {
        value = builder.call(module.intrinsic(clamp, &[result])?, &[value, result.constant(limit as u128)]);
    }
    Ok(builder.cast(Op::Trunc, value, call.ty()))
}
