//! Masks each small 64-bit parameter or field of one. The back end does not read its range, and learns from the mask
//! that the upper half is zero.

use crate::ir::{Builder, Op, Value};

pub(super) fn mask(function: Value) {
    let parameters = function.parameters().into_iter().map(|each| (each, function.range(each.attribute_index())));
    let fields =
        function.instructions().into_iter().filter(|each| each.is(Op::Load)).map(|each| (each, each.loaded_range()));
    for (parameter, range) in parameters.chain(fields) {
        if parameter.ty().int_bits() != Some(64) || range.is_none_or(|range| range.end > 1 << 32) {
            continue;
        }
        // In each block that uses it, since the back end looks at one block at a time.
        for user in parameter.users().into_iter().filter(|user| !user.is(Op::Phi) && !user.is(Op::Trunc)) {
            let builder = Builder::before(user);
            let exposed = builder.resize(builder.resize(parameter, builder.int(32), false), parameter.ty(), false);
            let places = user.operands().into_iter().enumerate().filter(|&(_, operand)| operand == parameter);
            places.for_each(|(index, _)| user.set_operand(index, exposed));
        }
    }
}
