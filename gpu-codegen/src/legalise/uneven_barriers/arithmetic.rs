//! LLVM's integer operations, on numbers of up to 64 bits. Each is kept zero-extended.

use crate::ir::{Compare, Intrinsic, Op};

#[derive(Clone, Copy)]
pub(super) enum Arithmetic {
    Binary(Op),
    Compare(Compare),
    Intrinsic(Intrinsic),
    /// Whether the operation overflows.
    Overflow {
        op: Op,
        signed: bool,
    },
    SignExtend,
    Copy,
    /// An address, moved by an index of `bits` bits times this stride.
    Offset(u64),
}

pub(super) fn truncate(value: u64, bits: u32) -> u64 {
    value & (u64::MAX >> (64 - bits))
}

impl Arithmetic {
    /// For operands of `bits` bits. The result may need truncating, and is `None` where it would be poison.
    pub(super) fn apply(self, a: u64, b: u64, bits: u32) -> Option<u64> {
        let signed = |value: u64| (value << (64 - bits)).cast_signed() >> (64 - bits);
        let (x, y, shift) = (signed(a), signed(b), Some(b).filter(|&shift| shift < bits.into()));
        Some(match self {
            Arithmetic::Copy => a,
            Arithmetic::SignExtend => x.cast_unsigned(),
            Arithmetic::Offset(stride) => a.wrapping_add(y.cast_unsigned().wrapping_mul(stride)),
            Arithmetic::Binary(op) => match op {
                Op::Add => a.wrapping_add(b),
                Op::Sub => a.wrapping_sub(b),
                Op::Mul => a.wrapping_mul(b),
                Op::UDiv => a.checked_div(b)?,
                Op::URem => a.checked_rem(b)?,
                Op::SDiv => x.checked_div(y)?.cast_unsigned(),
                Op::SRem => x.checked_rem(y)?.cast_unsigned(),
                Op::Shl => a << shift?,
                Op::LShr => a >> shift?,
                Op::AShr => (x >> shift?).cast_unsigned(),
                Op::And => a & b,
                Op::Or => a | b,
                Op::Xor => a ^ b,
                _ => return None,
            },
            Arithmetic::Compare(how) => {
                let order = if how.is_signed() { x.cmp(&y) } else { a.cmp(&b) };
                u64::from(match how {
                    Compare::Eq => order.is_eq(),
                    Compare::Ne => order.is_ne(),
                    Compare::Ult | Compare::Slt => order.is_lt(),
                    Compare::Ule | Compare::Sle => order.is_le(),
                    Compare::Ugt | Compare::Sgt => order.is_gt(),
                    Compare::Uge | Compare::Sge => order.is_ge(),
                })
            }
            Arithmetic::Overflow { op, signed: is_signed } => {
                let widen = |value| if is_signed { i128::from(signed(value)) } else { i128::from(value) };
                let exact = match op {
                    Op::Add => Some(widen(a) + widen(b)),
                    Op::Sub => Some(widen(a) - widen(b)),
                    _ => widen(a).checked_mul(widen(b)),
                };
                exact.is_none_or(|exact| widen(truncate(exact as u64, bits)) != exact).into()
            }
            Arithmetic::Intrinsic(intrinsic) => match intrinsic {
                Intrinsic::UMin => a.min(b),
                Intrinsic::UMax => a.max(b),
                Intrinsic::SMin => x.min(y).cast_unsigned(),
                Intrinsic::SMax => x.max(y).cast_unsigned(),
                Intrinsic::Abs => x.unsigned_abs(),
                Intrinsic::UAddSat => a.saturating_add(b).min(truncate(u64::MAX, bits)),
                Intrinsic::USubSat => a.saturating_sub(b),
                Intrinsic::CountOnes => a.count_ones().into(),
                Intrinsic::LeadingZeros => (a.leading_zeros() - (64 - bits)).into(),
                Intrinsic::TrailingZeros => a.trailing_zeros().min(bits).into(),
                _ => return None,
            },
        })
    }
}
