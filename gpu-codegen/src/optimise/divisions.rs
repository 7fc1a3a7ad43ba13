//! Divides numbers below 2³¹ by a divisor that is known only at run time, in 12 instructions where ptxas takes 19.
//!
//! ```text
//! z = (rcp(d as f32) * (2³² - 2¹¹)) as u32      an estimate of t = 2³² / d
//! z += mul_high(z, -d * z)                      one step of Newton's method
//! q = mul_high(x, z); r = x - q * d
//! if r >= d { q += 1; r -= d }
//! ```
//!
//! The three float operations err by less than 2⁻²¹ together, so the estimate is below `t`, by some `e` of less than
//! `t / 2²⁰ + 1`. The step leaves it below `t` by less than `e² / t + 1`, and that is under 2 since `t > 2`. As `x` is
//! below 2³¹, `q` is then short by at most one. ptxas allows for 32 bits and a zero divisor, and so corrects it twice.

use crate::analysis::{Flow, checks::Cold, induction::SimpleLoop, ranges::Ranges};
use crate::ir::{Asm, Builder, Compare, Module, Op, Value};
use crate::kernel::Kernel;

pub(crate) fn run(kernel: &Kernel) {
    let is_variable_division = |each: &Value| {
        matches!(each.op(), Some(Op::UDiv | Op::URem | Op::SDiv | Op::SRem))
            && matches!(each.ty().int_bits(), Some(32 | 64))
            && !each.operand(1).is_constant()
    };
    for function in kernel.module.definitions() {
        let mut divisions = Vec::from_iter(function.instructions().into_iter().filter(is_variable_division));
        if divisions.is_empty() {
            continue;
        }
        let (flow, cold) = (Flow::of(function), Cold::of(function));
        let mut ranges = Ranges::new(kernel, &flow);
        divisions.retain(|each| {
            !cold.contains(each.block())
                && each.operands().into_iter().all(|side| ranges.at(side, each.block()).fits_i32())
        });
        for division in divisions {
            let divisor = division.operand(1);
            let around =
                flow.loops().iter().filter(|cycle| cycle.contains(division.block()) && !cycle.defines(divisor));
            let place = around
                .filter_map(SimpleLoop::of)
                .next_back()
                .map_or(division, |outermost| outermost.entry.terminator());
            let reciprocal = reciprocal(&kernel.module, &Builder::before(place), divisor);
            division.replace(divide(division, reciprocal));
        }
    }
}

fn reciprocal(module: &Module, builder: &Builder, divisor: Value) -> Value {
    // Not LLVM's own operations, which are poison for a divisor of zero, ahead of its check.
    let template = "{ .reg .f32 f; cvt.rn.f32.u32 f, $1; rcp.approx.ftz.f32 f, f; mul.rn.f32 f, f, 0f4F7FFFF8; \
        cvt.rzi.u32.f32 $0, f; }";
    let (result, divisor) = (module.int(32), builder.resize(divisor, module.int(32), false));
    let estimate = builder.pure_asm(&Asm { template, constraints: "=r,r", result, effects: false }, &[divisor]);
    let error = builder.binary(Op::Mul, builder.binary(Op::Sub, result.zero(), divisor), estimate);
    builder.binary(Op::Add, estimate, multiply_high(builder, estimate, error))
}

fn divide(division: Value, reciprocal: Value) -> Value {
    let builder = Builder::before(division);
    let [dividend, divisor] = [0, 1].map(|index| builder.resize(division.operand(index), reciprocal.ty(), false));
    let quotient = multiply_high(&builder, dividend, reciprocal);
    let negated = builder.binary(Op::Sub, divisor.ty().zero(), divisor);
    let remainder = builder.binary(Op::Add, builder.binary(Op::Mul, quotient, negated), dividend);
    let is_short = builder.compare(Compare::Uge, remainder, divisor);
    let (estimate, correction) = match division.op() {
        Some(Op::UDiv | Op::SDiv) => (quotient, quotient.ty().constant(1)),
        _ => (remainder, negated),
    };
    let exact = builder.select(is_short, builder.binary(Op::Add, estimate, correction), estimate);
    builder.resize(exact, division.ty(), false)
}

fn multiply_high(builder: &Builder, left: Value, right: Value) -> Value {
    let asm = Asm { template: "mul.hi.u32 $0, $1, $2;", constraints: "=r,r,r", result: left.ty(), effects: false };
    builder.pure_asm(&asm, &[left, right])
}
