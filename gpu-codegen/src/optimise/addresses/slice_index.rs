//! Makes an access to a slice of fewer than 2³¹ elements use only the low half of its index.
//!
//! ```text
//! gep %slice, %index     =>     gep %slice, (sext (trunc %index to i32))
//! ```
//!
//! The access is within its slice, by a check or by the contract of `unsafe` code. So the index's low half is all of
//! it, however its parts wrap, and `narrow_integers` then finds that nothing reads their upper halves.
//!
//! The part of an address that a loop has hoisted need not be within the slice. But if the rest adds less than 2³¹
//! elements, it is less than that before the slice, and its low half is again all of it.

use crate::analysis::{Loop, parameters::Slice, ranges::Ranges};
use crate::ir::{Builder, Module, Op, Value};

/// The new address is still right this many bytes before one that is within the slice.
pub(super) const MAX_LEAD: u64 = 1 << 29;

/// An address as a slice's start and offsets.
struct Path {
    start: Value,
    /// The `getelementptr`s whose indices vary, last first.
    steps: Vec<Value>,
    bytes: u64,
    /// It divides each step's stride, and the slice has fewer than 2³¹ of it.
    unit: u64,
}

/// A cheaper form of the `address` that `access` uses. The steps for which `is_hoisted` holds are outside its loop.
pub(super) fn truncate(
    module: &Module,
    [access, address]: [Value; 2],
    is_hoisted: impl Fn(Value) -> bool,
    ranges: &mut Ranges,
) -> Option<Value> {
    let path = Path::to(module, address, ranges)?;
    let inner = Vec::from_iter(path.steps.iter().copied().filter(|&step| !is_hoisted(step)));
    (!is_cheap(&inner, ranges)).then(|| path.truncated(module, &Builder::before(access)))
}

/// The hoisted part of an address, which is worth truncating and is exact whenever its access runs.
pub(super) struct Hoisted {
    pub(super) prefix: Value,
    path: Path,
    /// The steps in the loop, last first.
    rest: Vec<Value>,
}

impl Hoisted {
    pub(super) fn of(
        module: &Module,
        [access, address]: [Value; 2],
        cycle: &Loop,
        ranges: &mut Ranges,
    ) -> Option<Hoisted> {
        let (mut prefix, mut rest, mut added) = (address, Vec::new(), 0u64);
        while cycle.defines(prefix) {
            let [start, index] = prefix.operands_of(Op::Gep).filter(|[_, index]| index.ty().int_bits() == Some(64))?;
            added = added.checked_add(ranges.at(index, access.block()).max.checked_mul(module.stride(prefix))?)?;
            rest.push(std::mem::replace(&mut prefix, start));
        }
        let path = Path::to(module, prefix, ranges).filter(|path| !is_cheap(&path.steps, ranges))?;
        (added.div_ceil(path.unit) < 1 << 31).then_some(Hoisted { prefix, path, rest })
    }

    /// The whole address. Each step stays where it is.
    pub(super) fn truncated(&self, module: &Module) -> Value {
        let prefix = self.path.truncated(module, &Builder::before(self.prefix));
        self.rest.iter().rev().fold(prefix, |start, &step| Builder::before(step).rebase(step, start))
    }
}

/// Whether `steps` are at most one `mad.wide`.
fn is_cheap(steps: &[Value], ranges: &mut Ranges) -> bool {
    match steps {
        [] => true,
        [step] => step.operand(1).is(Op::SExt) || ranges.anywhere(step.operand(1)).fits_u32(),
        _ => false,
    }
}

impl Path {
    fn to(module: &Module, address: Value, ranges: &mut Ranges) -> Option<Path> {
        let (mut start, mut bytes, mut steps) = (address, 0u64, Vec::new());
        loop {
            let (base, offset) = module.base_of(start);
            bytes = bytes.wrapping_add(offset);
            start = base;
            if !base.is(Op::Gep) {
                break;
            }
            let [inner, _] = base.operands_of(Op::Gep).filter(|[_, index]| index.ty().int_bits() == Some(64))?;
            steps.push(base);
            start = inner;
        }
        let slice = Slice::at(start).filter(|slice| ranges.anywhere(slice.length).fits_i32())?;
        let strides = || steps.iter().map(|&step| module.stride(step));
        let unit = strides().min().filter(|&unit| unit >= slice.element_size)?;
        // With any other unit, a negative number of bytes would not divide as it should.
        let is_plain = unit.is_power_of_two() || bytes < unit;
        (is_plain && strides().all(|stride| stride.is_multiple_of(unit))).then_some(Path { start, steps, bytes, unit })
    }

    fn truncated(&self, module: &Module, builder: &Builder) -> Value {
        let (Path { start, steps, bytes, unit }, wide) = (self, builder.int(64));
        let constant = |number: u64| wide.constant(number.into());
        let scaled = |&step: &Value| builder.binary(Op::Mul, step.operand(1), constant(module.stride(step) / unit));
        let index = steps.iter().rev().map(scaled).fold(wide.zero(), |sum, term| builder.binary(Op::Add, sum, term));
        let low = builder.resize(builder.binary(Op::Add, index, constant(bytes / unit)), builder.int(32), false);
        let offset = builder.binary(Op::Mul, builder.resize(low, wide, true), constant(*unit));
        builder.displace(builder.displace(*start, offset), constant(bytes % unit))
    }
}
