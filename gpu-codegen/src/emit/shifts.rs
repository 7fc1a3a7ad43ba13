//! Hides two patterns of shifts that the back end miscompiles before LLVM 23.
//!
//! ```text
//! select (n < 64), (shl x, n), 0     =>   select (n < 64), (shl x, (n & 63)), 0
//! sext (shl nsw i32 x, 31)           =>   sext (shl i32 x, 31)
//! ```
//!
//! PTX's shifts clamp their count, so the back end drops the guard of the first. But that count has 32 bits, and so a
//! count of 2³² shifts by nothing. It makes the second a signed `mul.wide`, in which 2³¹ is negative.
//!
//! The back end can form the `select` itself, so any comparison that could be such a guard counts as one.

use crate::ir::{Builder, Op, Value};
use crate::kernel::Kernel;

pub(crate) fn run(kernel: &Kernel) {
    for function in kernel.module.definitions() {
        let instructions = function.instructions();
        let has_wide_guard = instructions.iter().copied().any(is_wide_guard);
        for shift in instructions.into_iter().filter(|each| each.is(Op::Shl) || each.is(Op::LShr)) {
            let (count, Some(bits)) = (shift.operand(1), shift.ty().scalar().int_bits()) else { continue };
            if shift.is(Op::Shl) && (count.ty().lanes().is_some() || count.as_int() == Some((bits - 1).into())) {
                shift.with_no_wrap(shift.has_nuw(), false);
            }
            if has_wide_guard && !count.is_constant() {
                // Any count that this changes made the shift poison.
                let mask = splat(shift, u128::from(bits.next_power_of_two() - 1));
                shift.set_operand(1, Builder::before(shift).binary(Op::And, count, mask));
            }
        }
    }
}

fn is_wide_guard(test: Value) -> bool {
    let is_limit = |limit: Value| match limit.ty().int_bits() {
        Some(64) => matches!(limit.as_int(), Some(15 | 16 | 31 | 32 | 63 | 64)),
        // It is split into comparisons of 64 bits.
        _ => limit.is_constant() && limit.ty().scalar().int_bits().is_some_and(|bits| bits > 32),
    };
    test.operands_of::<2>(Op::ICmp).is_some_and(|operands| operands.into_iter().any(is_limit))
}

/// `number` in each lane of `like`'s type.
fn splat(like: Value, number: u128) -> Value {
    let (builder, lane) = (Builder::before(like), like.ty().scalar().constant(number));
    like.ty().lanes().map_or(lane, |lanes| builder.with_lanes(like.ty().zero(), &vec![lane; lanes as usize]))
}
