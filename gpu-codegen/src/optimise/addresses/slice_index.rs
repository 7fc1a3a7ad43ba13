//! Makes an access to a slice of fewer than 2³¹ elements use only the low half of its index.
//!
//! ```text
//! gep %slice, %index     =>     gep %slice, (sext (trunc %index to i32))
//! ```
//!
//! The access is within its slice, by a check or by the contract of `unsafe` code. So the index's low half is all of
//! it, however its parts wrap, and `narrow_integers` then finds that nothing reads their upper halves.

use crate::analysis::{parameters::Slice, ranges::Ranges};
use crate::ir::{Builder, Module, Op, Value};

/// The new address is still right this many bytes before one that is within the slice.
pub(super) const MAX_LEAD: u64 = 1 << 29;

/// A cheaper form of the `address` that `access` uses. The steps for which `is_hoisted` holds are outside its loop.
pub(super) fn truncate(
    module: &Module,
    [access, address]: [Value; 2],
    is_hoisted: impl Fn(Value) -> bool,
    ranges: &mut Ranges,
) -> Option<Value> {
    let (mut start, mut bytes, mut steps) = (address, 0u64, Vec::new());
    loop {
        let (base, offset) = module.base_of(start);
        bytes = bytes.wrapping_add(offset);
        start = base;
        if !base.is(Op::Gep) {
            break;
        }
        let [inner, index] = base.operands_of(Op::Gep).filter(|[_, index]| index.ty().int_bits() == Some(64))?;
        steps.push((base, index));
        start = inner;
    }
    let slice = Slice::at(start).filter(|slice| ranges.anywhere(slice.length).fits_i32())?;
    let strides = Vec::from_iter(steps.iter().map(|&(step, _)| module.stride(step)));
    let unit = strides.iter().copied().min().filter(|&unit| unit.is_power_of_two() && unit >= slice.element_size)?;
    let is_cheap_already = match steps.iter().filter(|&&(step, _)| !is_hoisted(step)).collect::<Vec<_>>()[..] {
        [] => true,
        [&(_, index)] => index.is(Op::SExt) || ranges.anywhere(index).fits_u32(),
        _ => false,
    };
    if is_cheap_already || !strides.iter().all(|stride| stride.is_multiple_of(unit)) {
        return None;
    }

    let builder = Builder::before(access);
    let wide = builder.int(64);
    let constant = |number: u64| wide.constant(number.into());
    let scaled =
        |(&(_, index), stride): (&(Value, Value), u64)| builder.binary(Op::Mul, index, constant(stride / unit));
    let terms = steps.iter().zip(strides).rev().map(scaled).chain([constant(bytes / unit)]);
    let low = builder.resize(terms.reduce(|sum, term| builder.binary(Op::Add, sum, term))?, builder.int(32), false);
    let offset = builder.binary(Op::Mul, builder.resize(low, wide, true), constant(unit));
    Some(builder.displace(builder.displace(start, offset), constant(bytes % unit)))
}
