//! Splits a local variable into the parts that no access crosses.
//!
//! ```text
//! struct Stack { items: [u32; 32], len: usize }     =>     items: [u32; 32]; len: usize
//! ```
//!
//! LLVM gives up on a whole variable if one index into it is known only at run time. The range of that index, which a
//! bounds check gives, shows which bytes it can reach. The other parts can then live in registers.

use crate::analysis::locals::{LocalAccess, aligned_at, lifetime_markers};
use crate::analysis::polynomial::address_steps;
use crate::analysis::{Flow, ranges::Ranges};
use crate::ir::{AttributeIndex, Builder, Module, Op, Value};
use crate::kernel::Kernel;
use rustc_hash::FxHashSet;
use std::cell::LazyCell;
use std::ops::{DerefMut, Range};

/// A variable that would have more parts than this stays whole.
const MAX_PARTS: usize = 32;

struct Split {
    variable: Value,
    /// With the bytes that each can reach.
    accesses: Vec<(LocalAccess, Range<u64>)>,
    /// In order. Together they are the whole.
    parts: Vec<Range<u64>>,
}

pub(crate) fn run(kernel: &Kernel) {
    for function in kernel.module.definitions() {
        let variables = Vec::from_iter(function.instructions().into_iter().filter(|each| each.is(Op::Alloca)));
        let flow = LazyCell::new(|| Flow::of(function));
        let analyse = || LazyCell::new(|| Ranges::new(kernel, &flow));
        let mut ranges = analyse();
        // One copy can be between two variables, and splitting either replaces it.
        for variable in variables {
            if let Some(split) = Split::of(&kernel.module, variable, &mut ranges) {
                split.apply(&kernel.module);
                ranges = analyse();
            }
        }
    }
}

impl Split {
    fn of<'a>(module: &Module, variable: Value, ranges: &mut impl DerefMut<Target = Ranges<'a>>) -> Option<Split> {
        let size = module.size_of(variable.allocated_type()).checked_mul(variable.operand(0).as_int()?)?;
        let all = LocalAccess::all(module, variable)?;
        let is_indexed = |access: &LocalAccess| !access.offset(module).terms.is_empty();
        let mut copies = all.iter().map(|access| access.instruction).filter(|each| each.is(Op::Call));
        let mut seen = FxHashSet::default();
        // A copy that is seen twice is within the variable.
        if !all.iter().any(is_indexed) || !copies.all(|copy| seen.insert(copy)) {
            return None;
        }
        let (mut accesses, mut indexed, mut solid) = (Vec::new(), Vec::new(), Vec::new());
        for access in all {
            let last = size.checked_sub(access.size)?.try_into().ok()?;
            let bounds = ranges.of_sum(&access.offset(module), last, access.instruction.block())?;
            let reach =
                bounds.min..bounds.max.checked_add(access.size).filter(|&end| end <= size && access.size > 0)?;
            if is_indexed(&access) {
                if reach == (0..size) {
                    return None;
                }
                indexed.push(reach.clone());
            }
            // A copy at a constant offset can be split too.
            if is_indexed(&access) || !access.instruction.is(Op::Call) {
                solid.push(reach.clone());
            }
            accesses.push((access, reach));
        }
        let is_crossed = |at: u64| solid.iter().any(|reach| reach.start < at && at < reach.end);
        let ends = indexed.iter().flat_map(|reach| [reach.start, reach.end]).filter(|&at| !is_crossed(at));
        let cuts = Vec::from_iter(std::collections::BTreeSet::from_iter(ends.chain([0, size])));
        let parts = Vec::from_iter(cuts.windows(2).map(|pair| pair[0]..pair[1]));
        (2..=MAX_PARTS).contains(&parts.len()).then_some(Split { variable, accesses, parts })
    }

    fn apply(self, module: &Module) {
        let Split { variable, accesses, parts } = self;
        let declare = |part: &Range<u64>| {
            let piece = Builder::before(variable).alloca(module.int(8).array(part.end - part.start));
            piece.set_name(&format!("{}.part", variable.name()));
            piece.aligned(aligned_at(variable.align(), part.start))
        };
        let pieces = Vec::from_iter(parts.iter().map(declare));
        for (access, reach) in accesses {
            let touched =
                parts.iter().zip(&pieces).filter(|(part, _)| part.start < reach.end && reach.start < part.end);
            match Vec::from_iter(touched)[..] {
                [(part, &piece)] => redirect(module, &access, piece, part.start),
                ref several => split_copy(&access, &reach, several),
            }
        }
        for marker in lifetime_markers(variable) {
            for (part, &piece) in parts.iter().zip(&pieces) {
                // Before LLVM 22 the size comes first.
                let operands = [module.int(64).constant((part.end - part.start).into()), piece];
                Builder::before(marker).duplicate(marker, &operands[2 - marker.arguments().len()..]);
            }
            marker.erase();
        }
        variable.replace(variable.ty().poison());
    }
}

/// Makes `access` use `piece`, which stands for the bytes from `start`.
fn redirect(module: &Module, access: &LocalAccess, piece: Value, start: u64) {
    let (builder, wide, instruction) = (Builder::before(access.instruction), module.int(64), access.instruction);
    let bytes = |step: Value| builder.binary(Op::Mul, step.operand(1), wide.constant(module.stride(step).into()));
    let steps = address_steps(access.address()).0.into_iter().map(bytes);
    let offset = steps.fold(wide.constant(start.wrapping_neg().into()), |sum, step| builder.binary(Op::Add, sum, step));
    instruction.set_operand(access.operand, builder.advance(piece, offset));
    if instruction.is(Op::Call) {
        lower_alignment(instruction, access.operand, start);
    } else {
        instruction.aligned(aligned_at(instruction.align(), start));
    }
}

/// Replaces a `memset` or a copy of the bytes `reach` with one for each part.
fn split_copy(access: &LocalAccess, reach: &Range<u64>, parts: &[(&Range<u64>, &Value)]) {
    let (call, builder) = (access.instruction, Builder::before(access.instruction));
    for &(part, &piece) in parts {
        let (start, end) = (part.start.max(reach.start), part.end.min(reach.end));
        let operand = |index: usize| match call.operand(index) {
            _ if index == access.operand => builder.offset(piece, start - part.start),
            other if other.ty().is_pointer() => builder.offset(other, start - reach.start),
            byte => byte,
        };
        let copy =
            builder.duplicate(call, &[operand(0), operand(1), call.operand(2).ty().constant((end - start).into())]);
        for index in (0..2).filter(|&index| call.operand(index).ty().is_pointer()) {
            copy.remove_at(AttributeIndex::Parameter(index), "dereferenceable");
            lower_alignment(copy, index, start - reach.start);
        }
        lower_alignment(copy, access.operand, part.start);
    }
    call.erase();
}

/// For a pointer operand of `call` that has moved by `offset` bytes.
fn lower_alignment(call: Value, operand: usize, offset: u64) {
    let position = AttributeIndex::Parameter(operand);
    call.add_number(position, "align", aligned_at(call.number(position, "align").unwrap_or(1), offset));
}
