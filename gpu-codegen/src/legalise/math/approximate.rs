//! For `fast_math`: moves `f32` division, square roots and transcendental functions to the special-function units.
//!
//! ```text
//! a / b         =>   a * rcp.approx.ftz(b)
//! a / sqrt(b)   =>   a * rsqrt.approx.ftz(b)
//! exp(x)        =>   ex2.approx.ftz(x * log2(e))
//! ```
//!
//! Each approximation is chosen here, before the optimiser runs, and is one instruction that LLVM knows nothing about.
//! So LLVM proves nothing from the exact function, and a check sees the same value as the access behind it. Fast-math
//! flags would let it choose anew for each copy, and `nnan` and `ninf` would make poison in safe code.
//!
//! Only those instructions flush subnormals. The others handle them at full speed, and in a function that is marked as
//! flushing, the back end also flushes in `abs`, which LLVM takes to be an operation on bits.

use super::replace_by_lanes;
use crate::ir::{Asm, AttributeIndex, Builder, Op, Value};
use crate::{kernel::Kernel, problem::Problem};
use gpu_model::Arch;
use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

pub(super) fn run(kernel: &mut Kernel) -> Result<(), Problem> {
    let module = &kernel.module;
    let float = module.float(32);
    // From LLVM 22 `ex2` is overloaded, and this name finds that one too.
    let unit = |name| module.intrinsic(&format!("llvm.nvvm.{name}.approx.ftz.f"), &[float]);
    let (rcp, sqrt, rsqrt) = (unit("rcp")?, unit("sqrt")?, unit("rsqrt")?);
    let (sin, cos, ex2, lg2) = (unit("sin")?, unit("cos")?, unit("ex2")?, unit("lg2")?);
    let times = |builder: &Builder, a, b| {
        let product = builder.binary(Op::FMul, a, b);
        if kernel.instance.fma && product.is_instruction() {
            product.allow_contraction();
        }
        product
    };
    let on_floats = || module.instructions().into_iter().filter(|each| each.ty().scalar() == float);

    // Divisions go first, while a root can still be seen in the divisor.
    for division in on_floats().filter(|each| each.is(Op::FDiv)) {
        let (a, b) = (division.operand(0), division.operand(1));
        if b.is_constant() {
            let builder = Builder::before(division);
            division.replace(times(&builder, a, builder.binary(Op::FDiv, b.ty().real(1.0), b)));
        } else {
            let (unit, b) = if b.calls_intrinsic("llvm.sqrt") { (rsqrt, b.operand(0)) } else { (rcp, b) };
            replace_by_lanes(division, &[a, b], |builder, x| times(builder, x[0], builder.call(unit, &[x[1]])));
        }
    }
    for root in on_floats().filter(|each| each.calls_intrinsic("llvm.sqrt")) {
        replace_by_lanes(root, &root.arguments(), |builder, x| builder.call(sqrt, x));
    }

    for call in on_floats() {
        let Some(name) = call.callee().map(Value::name) else { continue };
        let builder = Builder::before(call);
        let of = |unit, x| builder.call(unit, &[x]);
        let scaled = |x, factor| times(&builder, x, float.real(factor));
        let x = call.operand(0);
        call.replace(match &*name {
            "__nv_sinf" => of(sin, x),
            "__nv_cosf" => of(cos, x),
            "__nv_tanf" => times(&builder, of(sin, x), of(rcp, of(cos, x))),
            "__nv_exp2f" => of(ex2, x),
            "__nv_expf" => of(ex2, scaled(x, LOG2_E)),
            "__nv_exp10f" => of(ex2, scaled(x, LOG2_10)),
            "__nv_log2f" => of(lg2, x),
            "__nv_logf" => scaled(of(lg2, x), LN_2),
            "__nv_log10f" => scaled(of(lg2, x), LOG10_2),
            "__nv_powf" => of(ex2, times(&builder, call.operand(1), of(lg2, x))),
            "__nv_rsqrtf" => of(rsqrt, x),
            _ => continue,
        });
    }
    approximate_tanh(kernel);
    Ok(())
}

/// LLVM has no intrinsic for it. Architectures that lack the instruction keep libdevice's function.
fn approximate_tanh(kernel: &mut Kernel) {
    let calls = kernel.module.function("__nv_tanhf").map(Value::calls).unwrap_or_default();
    if calls.is_empty() || kernel.specialise_for_arch() < Arch::Sm75 {
        return;
    }
    kernel.needs_ptx(70);
    for call in calls {
        let asm = Asm { template: "tanh.approx.f32 $0, $1;", constraints: "=f,f", result: call.ty(), effects: false };
        let tanh = Builder::before(call).asm(&asm, &call.arguments());
        tanh.set_memory_none();
        tanh.add_flags(AttributeIndex::Function, &["willreturn"]);
        call.replace(tanh);
    }
}
