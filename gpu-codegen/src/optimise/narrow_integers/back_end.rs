//! Shows the back end widths that it would not find itself.

use crate::analysis::{
    Flow,
    ranges::{Bounds, Ranges},
};
use crate::ir::{Builder, Op, Value};
use crate::kernel::Kernel;

/// The back end does not read a parameter's range, so a mask tells it that the upper half is zero.
pub(super) fn expose_parameters(function: Value) {
    let is_small = |parameter: &Value| {
        parameter.ty().int_bits() == Some(64)
            && function.range(parameter.attribute_index()).is_some_and(|range| range.end <= 1 << 32)
    };
    for parameter in function.parameters().into_iter().filter(is_small) {
        // In each block that uses it, since the back end looks at one block at a time.
        for user in parameter.users().into_iter().filter(|user| !user.is(Op::Phi) && !user.is(Op::Trunc)) {
            let builder = Builder::before(user);
            let exposed = builder.resize(builder.resize(parameter, builder.int(32), false), parameter.ty(), false);
            let places = user.operands().into_iter().enumerate().filter(|&(_, operand)| operand == parameter);
            places.for_each(|(index, _)| user.set_operand(index, exposed));
        }
    }
}

/// LLVM shrinks a division to as few bits as it can, and a GPU has no arithmetic under 32.
pub(super) fn widen_divisions(kernel: &Kernel, flow: &Flow) {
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
