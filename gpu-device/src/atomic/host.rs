//! What an atomic operation does on the host, where a test calls a kernel's helper.

use crate::marker::AtomicOp;

/// The new bits of a value of `size` bytes. Those above its size do not count.
#[inline]
pub(super) fn combine(op: AtomicOp, size: usize, old: u64, value: u64) -> u64 {
    let signed = |bits: &u64| (bits << (64 - 8 * size)).cast_signed();
    match op {
        AtomicOp::Load => old,
        AtomicOp::Store | AtomicOp::Swap => value,
        AtomicOp::CompareExchange => unreachable!("it takes a third operand"),
        AtomicOp::Add => old.wrapping_add(value),
        AtomicOp::Sub => old.wrapping_sub(value),
        AtomicOp::And => old & value,
        AtomicOp::Or => old | value,
        AtomicOp::Xor => old ^ value,
        AtomicOp::Min => core::cmp::min_by_key(old, value, signed),
        AtomicOp::Max => core::cmp::max_by_key(old, value, signed),
        AtomicOp::UnsignedMin => old.min(value),
        AtomicOp::UnsignedMax => old.max(value),
        AtomicOp::FloatAdd if size == 4 => (f32::from_bits(old as u32) + f32::from_bits(value as u32)).to_bits().into(),
        AtomicOp::FloatAdd => (f64::from_bits(old) + f64::from_bits(value)).to_bits(),
    }
}
