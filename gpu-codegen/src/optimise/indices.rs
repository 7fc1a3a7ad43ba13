//! Computes in 32 bits the index of an access to a slice of fewer than 2³¹ elements.
//!
//! The access is within its slice, by a check or by the promise of `unsafe` code. So the index's low half is all of it,
//! however its parts wrap, and `narrow` can then drop their upper halves.

use super::ranges::Ranges;
use crate::conventions::ELEMENT_SIZE;
use crate::ir::{Builder, Module, Op, Value};
use gpu_abi::manifest::SmallLaunch;

/// A narrowed address is still right this many bytes before one that is within the slice.
pub(super) const MOST_LEAD: u64 = 1 << 29;

/// If `start` is a slice parameter: its length, and the bytes in an element.
pub(super) fn slice_at(start: Value) -> Option<(Value, u64)> {
    let entry = start.is_argument().then(|| start.parameter_of())?;
    let length = *entry.parameters().iter().skip_while(|&&each| each != start).nth(1)?;
    Some((length, entry.text_at(length.parameter_slot(), ELEMENT_SIZE)?.parse().ok()?))
}

/// A cheaper form of the `address` that `access` uses. Steps of which `is_paid` holds are outside its loop.
pub(super) fn narrow(
    module: &Module,
    [access, address]: [Value; 2],
    is_paid: impl Fn(Value) -> bool,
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
        let [inner, index] = base.operands()[..] else { return None };
        index.ty().int_bits().filter(|&bits| bits == 64)?;
        steps.push((base, index));
        start = inner;
    }
    let (length, size) = slice_at(start)?;
    let unit = steps.iter().map(|&(step, _)| module.stride(step)).min()?;
    let is_whole = |bytes: u64| bytes.is_multiple_of(unit);
    let is_small = ranges.of(length).most < SmallLaunch::LIMIT && unit.is_power_of_two() && unit >= size;
    (is_small && steps.iter().all(|&(step, _)| is_whole(module.stride(step)))).then_some(())?;
    match steps.iter().filter(|&&(step, _)| !is_paid(step)).collect::<Vec<_>>()[..] {
        [] => return None,
        [&(_, index)] if index.is(Op::SExt) || u32::try_from(ranges.of(index).most).is_ok() => return None,
        _ => {}
    }

    let builder = Builder::before(access);
    let (word, wide) = (builder.int(32), builder.int(64));
    let scaled = |&(step, index): &(Value, Value)| {
        let weight = word.constant((module.stride(step) / unit).into());
        builder.binary(Op::Mul, builder.resize(index, word, false), weight)
    };
    let (whole, rest) = (word.constant((bytes / unit).into()), wide.constant((bytes % unit).into()));
    let index = steps.iter().rev().map(scaled).chain([whole]).reduce(|sum, term| builder.binary(Op::Add, sum, term))?;
    let offset = builder.binary(Op::Mul, builder.resize(index, wide, true), wide.constant(unit.into()));
    Some(builder.displace(builder.displace(start, offset), rest))
}
