//! Sees through the several forms that LLVM gives one arithmetic operation.

use crate::ir::{Compare, Intrinsic, Op, Value};

/// The operation that `value` does on unbounded numbers, if its flags make it poison where it would wrap as unsigned.
pub(crate) fn exact_op(value: Value) -> Option<Op> {
    match value.instruction_op()? {
        Op::Or if value.is_disjoint() => Some(Op::Add),
        op @ (Op::Add | Op::Sub | Op::Mul | Op::Shl) if value.has_nuw() => Some(op),
        _ => None,
    }
}

/// An addition, a subtraction or a multiplication whose overflow is tested.
#[derive(Clone, Copy)]
pub(crate) struct Checked {
    pub(crate) op: Op,
    pub(crate) signed: bool,
    pub(crate) operands: [Value; 2],
}

impl Checked {
    /// The operation of which `value` is the wrapped result.
    pub(crate) fn with_result(value: Value) -> Option<Checked> {
        value.as_field().filter(|&(_, index)| index == 0).and_then(|(call, _)| Checked::of_call(call))
    }

    /// The operation that overflows exactly if `value` is true.
    pub(crate) fn with_overflow(value: Value) -> Option<Checked> {
        if let Some((call, 1)) = value.as_field() {
            return Checked::of_call(call);
        }
        // LLVM writes the overflow of an unsigned `a + b` as `a + b < a`.
        let (sum, addend) = match value.comparison()? {
            Compare::Ult => (value.operand(0), value.operand(1)),
            Compare::Ugt => (value.operand(1), value.operand(0)),
            _ => return None,
        };
        let operands = sum.operands_of(Op::Add).filter(|operands| operands.contains(&addend))?;
        Some(Checked { op: Op::Add, signed: false, operands })
    }

    fn of_call(call: Value) -> Option<Checked> {
        let (op, signed) = match call.intrinsic()? {
            Intrinsic::UAddOverflow => (Op::Add, false),
            Intrinsic::USubOverflow => (Op::Sub, false),
            Intrinsic::UMulOverflow => (Op::Mul, false),
            Intrinsic::SAddOverflow => (Op::Add, true),
            Intrinsic::SSubOverflow => (Op::Sub, true),
            Intrinsic::SMulOverflow => (Op::Mul, true),
            _ => return None,
        };
        Some(Checked { op, signed, operands: [call.operand(0), call.operand(1)] })
    }
}

/// `value` without the casts that keep it the same as an unsigned number.
pub(crate) fn without_casts(mut value: Value) -> Value {
    while value.instruction_op() == Some(Op::ZExt) || value.is(Op::Trunc) && value.has_nuw() {
        value = value.operand(0);
    }
    value
}

/// Whether two integers of any widths are the same unsigned number.
pub(crate) fn same_number(a: Value, b: Value) -> bool {
    without_casts(a) == without_casts(b) || a.as_int().is_some_and(|number| b.as_int() == Some(number))
}
