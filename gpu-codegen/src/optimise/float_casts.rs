//! Makes Rust's `as` from `f32` to a 32-bit integer one instruction.
//!
//! ```text
//! llvm.fptosi.sat.i32.f32(x)   =>   cvt.rzi.s32.f32 x
//! llvm.fptoui.sat.i8.f32(x)    =>   trunc(umin(cvt.rzi.u32.f32 x, 255))
//! ```
//!
//! The hardware's conversion already saturates and takes NaN to zero, but the back end adds tests for both. From
//! `f64`, or to 64 bits, it takes NaN to something else, so those keep their tests.
//!
//! For 8 and 16 bits, saturating to 32 bits and then clamping is the same as saturating once.

use crate::ir::{Asm, AttributeIndex, Builder, Op};
use crate::kernel::Kernel;
use crate::problem::Problem;

pub(crate) fn run(Kernel { module, .. }: &Kernel) -> Result<(), Problem> {
    for (sign, ptx) in [("si", "s32"), ("ui", "u32")] {
        for bits in [8, 16, 32] {
            for call in
                module.function(&format!("llvm.fpto{sign}.sat.i{bits}.f32")).into_iter().flat_map(|cast| cast.calls())
            {
                let (builder, word, template) =
                    (Builder::before(call), module.int(32), format!("cvt.rzi.{ptx}.f32 $0, $1;"));
                let mut value = builder.asm(
                    &Asm { template: &template, constraints: "=r,f", result: word, effects: false },
                    &[call.operand(0)],
                );
                value.set_memory_none();
                value.add_flags(AttributeIndex::Function, &["willreturn"]);
                let limits: &[(&str, i64)] = match sign {
                    _ if bits == 32 => &[],
                    "si" => &[("llvm.smin", (1 << (bits - 1)) - 1), ("llvm.smax", -1 << (bits - 1))],
                    _ => &[("llvm.umin", (1 << bits) - 1)],
                };
                for &(clamp, limit) in limits {
                    value = builder.call(module.intrinsic(clamp, &[word])?, &[value, word.constant(limit as u128)]);
                }
                call.replace(builder.cast(Op::Trunc, value, call.ty()));
            }
        }
    }
    Ok(())
}
