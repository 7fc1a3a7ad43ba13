//! Does 8- and 16-bit unsigned divisions in 32 bits. LLVM shrinks a division as far as it can, and a GPU has no
//! arithmetic under 32.
//!
//! ```text
//! zext (udiv i8 (trunc %x), 3)     =>     udiv i32 %x, 3
//! ```
//!
//! Extending the operands changes no quotient or remainder. A `trunc` is skipped only where the range shows that it
//! loses nothing.

use crate::analysis::{
    Flow,
    ranges::{Bounds, Ranges},
};
use crate::ir::{Builder, Op, Value};
use crate::kernel::Kernel;

pub(super) fn widen(kernel: &Kernel, flow: &Flow) {
    let is_short = |each: &Value| {
        matches!(each.op(), Some(Op::UDiv | Op::URem)) && each.ty().int_bits().is_some_and(|bits| bits < 32)
    };
    let divisions = Vec::from_iter(flow.instructions().into_iter().filter(is_short));
    if divisions.is_empty() {
        return;
    }
    let mut ranges = Ranges::new(kernel, flow);
    for division in divisions {
        let builder = Builder::before(division);
        let mut word = |operand: Value| {
            let is_lossless = |&[source]: &[Value; 1]| {
                source.ty().int_bits() <= Some(64)
                    && ranges.at(source, division.block()).max <= Bounds::of_type(operand).max
            };
            let whole = operand.operands_of(Op::Trunc).filter(is_lossless).map_or(operand, |[source]| source);
            builder.resize(whole, builder.int(32), false)
        };
        let op = if division.is(Op::UDiv) { Op::UDiv } else { Op::URem };
        let result = builder.binary(op, word(division.operand(0)), word(division.operand(1)));
        for extension in division.users().into_iter().filter(|user| user.is(Op::ZExt)) {
            extension.replace_uses(builder.resize(result, extension.ty(), false));
        }
        division.replace_uses(builder.resize(result, division.ty(), false));
    }
}
