//! Lowers the x86-64 intrinsics that rustc does not express as plain code, of those that a crate may use without
//! asking: the arithmetic of SSE and SSE2, and additions with a carry. It also lowers F16C's, which a kernel is told it
//! has.

use super::{sse_floats, sse_integers};
use crate::ir::{Builder, Compare, Op, Value};
use crate::legalise::shims;
use crate::{kernel::Kernel, problem::Problem};

pub(super) fn lower(kernel: &Kernel) -> Result<(), Problem> {
    let module = &kernel.module;
    for function in module.functions().into_iter().filter(|function| function.is_intrinsic()) {
        let name = function.name();
        let Some((family, rest)) = kernel.instance.cpu.intrinsic(&name).and_then(|name| name.split_once('.')) else {
            continue;
        };
        for call in function.calls() {
            let builder = Builder::before(call);
            let result = match (family, rest.split('.').next().unwrap_or(rest)) {
                ("addcarry", _) => with_carry(&builder, Op::Add, call),
                ("subborrow", _) => with_carry(&builder, Op::Sub, call),
                ("sse" | "sse2", stem) if stem.starts_with('p') => sse_integers::lower(&builder, stem, call),
                ("sse" | "sse2", stem) => sse_floats::lower(module, &builder, stem, is_scalar(rest), call),
                _ => None,
            };
            result.into_iter().for_each(|result| call.replace(result));
        }
    }
    // To nearest, or by the rounding mode, which Rust never changes.
    shims::supply(kernel, include_str!("f16c.ll"), |_, call| matches!(call.operand(1).as_int(), Some(0 | 4 | 8)))
}

/// Whether the operation `name` works on the first lane alone.
fn is_scalar(name: &str) -> bool {
    name.ends_with(".ss") || name.ends_with(".sd")
}

/// The carry out, and the result.
fn with_carry(builder: &Builder, op: Op, call: Value) -> Option<Value> {
    let [carry, left, right] = call.arguments()[..] else { return None };
    let wide = builder.int(2 * left.ty().int_bits()?);
    let widen = |value| builder.resize(value, wide, false);
    let carry_in = builder.compare(Compare::Ne, carry, carry.ty().zero());
    let whole = builder.binary(op, builder.binary(op, widen(left), widen(right)), widen(carry_in));
    let above = builder.binary(Op::LShr, whole, wide.constant(left.ty().int_bits()?.into()));
    let carry_out = builder.resize(builder.resize(above, builder.int(1), false), carry.ty(), false);
    super::result(builder, call.ty(), &[carry_out, builder.resize(whole, left.ty(), false)])
}
