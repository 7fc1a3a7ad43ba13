//! Spells `round` and some remainders in a few instructions that give the CPU's bits.
//!
//! ```text
//! round(x)   =>   trunc(x + copysign(0.49999997, x))
//! x % 4.0    =>   copysign(x - trunc(x * 0.25) * 4.0, x)
//! ```
//!
//! With the float just below a half, the sum rounds up to the next integer exactly when the fraction is at least a
//! half. Scaling by a power of two is exact unless the quotient is subnormal, and then it truncates to zero anyway.
//!
//! None of the new instructions may fuse with a product that `x` came from, so none gets the flag `contract`.

use crate::ir::{Builder, Kind, Module, Op, Value};
use crate::problem::Problem;

pub(super) fn run(module: &Module) -> Result<(), Problem> {
    for instruction in module.instructions() {
        let ty = instruction.ty();
        let below_half = match ty.scalar().kind() {
            Some(Kind::Float) => 0.5f32.next_down().into(),
            Some(Kind::Double) => 0.5f64.next_down(),
            _ => continue,
        };
        let call = |builder: &Builder, name, arguments: &[Value]| {
            module.intrinsic(name, &[ty]).map(|intrinsic| builder.call(intrinsic, arguments))
        };
        if instruction.calls_intrinsic("llvm.round") {
            let (builder, x) = (Builder::before(instruction), instruction.operand(0));
            let bias = call(&builder, "llvm.copysign", &[ty.real(below_half), x])?;
            instruction.replace(call(&builder, "llvm.trunc", &[builder.binary(Op::FAdd, x, bias)])?);
        } else if let Some([x, divisor]) = instruction.operands_of(Op::FRem)
            && let Some(power) = divisor.as_real().filter(|&divisor| is_small_power_of_two(divisor))
        {
            let builder = Builder::before(instruction);
            let quotient = call(&builder, "llvm.trunc", &[builder.binary(Op::FMul, x, ty.real(power.recip()))])?;
            let rest = builder.binary(Op::FSub, x, builder.binary(Op::FMul, quotient, divisor));
            instruction.replace(call(&builder, "llvm.copysign", &[rest, x])?);
        }
    }
    Ok(())
}

/// From 1 up, so that no quotient overflows.
fn is_small_power_of_two(number: f64) -> bool {
    (number as u64).is_power_of_two() && number as u64 as f64 == number
}
