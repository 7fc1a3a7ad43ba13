//! Splits the loads and stores of a local variable where they overlap in part, so that it can live in registers.
//!
//! ```text
//! store i8 %tag, %v; store i56 %rest, %v + 1       store i8, %v; store i24, %v + 1; store i32, %v + 4
//! load i32, %v                                =>   load i8, %v | load i24, %v + 1 << 8
//! ```
//!
//! SROA gives up on such a variable unless some access covers all of it. An enum or a struct with padding gets these
//! accesses when it is built by its fields and then read by words, as for a shuffle.

use crate::analysis::locals::{LocalAccess, aligned_at};
use crate::ir::{Builder, Module, Op, Value};
use crate::kernel::Kernel;
use std::{collections::BTreeSet, ops::Range};

/// Returns whether it split any.
pub(crate) fn run(kernel: &Kernel) -> bool {
    let mut changed = false;
    let variables = Vec::from_iter(kernel.module.instructions().into_iter().filter(|each| each.is(Op::Alloca)));
    for variable in variables {
        let Some(accesses) = loads_and_stores(&kernel.module, variable) else { continue };
        let cuts = BTreeSet::from_iter(accesses.iter().flat_map(|(_, bytes)| [bytes.start, bytes.end]));
        for (access, bytes) in accesses {
            let cuts = Vec::from_iter(cuts.range(bytes.start..=bytes.end).map(|cut| cut - bytes.start));
            if cuts.len() > 2 {
                split(&access, &cuts);
                changed = true;
            }
        }
    }
    changed
}

/// With the bytes of each, if all are plain accesses of whole numbers at constant offsets. SROA splits copies itself.
fn loads_and_stores(module: &Module, variable: Value) -> Option<Vec<(LocalAccess, Range<u64>)>> {
    let mut found = Vec::new();
    for access in LocalAccess::all(module, variable)? {
        let (offset, instruction) = (access.offset(module), access.instruction);
        let start = offset.terms.is_empty().then_some(offset.constant)?;
        if instruction.is(Op::Call) {
            continue;
        }
        let ty = if instruction.is(Op::Load) { instruction.ty() } else { instruction.operand(0).ty() };
        // A vector may have poison in only some lanes, which an integer cannot.
        if ty.lanes().is_some() || u64::from(ty.bits()?) != 8 * access.size || instruction.orderings().is_some() {
            return None;
        }
        found.push((access.clone(), start..start.checked_add(access.size)?));
    }
    Some(found)
}

/// `cuts` are the offsets of its parts, and then its size.
fn split(access: &LocalAccess, cuts: &[u64]) {
    let (instruction, builder) = (access.instruction, Builder::before(access.instruction));
    let whole = builder.int(8 * access.size as u32);
    let parts = cuts.windows(2).map(|pair| {
        let align = aligned_at(instruction.align(), pair[0]);
        let (ty, shift) = (builder.int(8 * (pair[1] - pair[0]) as u32), whole.constant((8 * pair[0]).into()));
        (builder.offset(access.address(), pair[0]), ty, align, shift)
    });
    if instruction.is(Op::Store) {
        let bits = builder.cast(Op::BitCast, instruction.operand(0), whole);
        for (address, ty, align, shift) in parts {
            builder.store(builder.resize(builder.binary(Op::LShr, bits, shift), ty, false), address).aligned(align);
        }
        return instruction.erase();
    }
    let bits = parts.fold(whole.zero(), |bits, (address, ty, align, shift)| {
        let part = builder.resize(builder.load(ty, address).aligned(align), whole, false);
        builder.binary(Op::Or, bits, builder.binary(Op::Shl, part, shift))
    });
    instruction.replace(builder.cast(Op::BitCast, bits, instruction.ty()));
}
