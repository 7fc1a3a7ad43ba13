//! Turns a short `memmove` within a local array into loads and then stores, as `copy_within` and `rotate_left` make.
//!
//! LLVM cannot split an array into registers while a copy overlaps itself in it.

use crate::analysis::locals::LocalAccess;
use crate::ir::{Builder, Module, Op, Value};
use crate::kernel::Kernel;

const MAX_PIECES: u64 = 128;

/// Returns whether there were any.
pub(crate) fn run(Kernel { module, .. }: &Kernel) -> bool {
    let mut changed = false;
    for variable in Vec::from_iter(module.instructions().into_iter().filter(|each| each.is(Op::Alloca))) {
        let accesses = LocalAccess::all(module, variable).unwrap_or_default();
        let offset = |access: &LocalAccess| access.offset(module).as_offset().filter(|at| at.scaled.is_none());
        let mut moves = Vec::new();
        for to in accesses.iter().filter(|each| each.instruction.is(Op::Call) && each.operand == 0) {
            let from = accesses.iter().find(|each| each.instruction == to.instruction && each.operand == 1);
            if let Some((start, source)) = offset(to).zip(from.and_then(offset)) {
                // The array's elements are no larger than this.
                let piece = 1 << (start.constant | source.constant | to.size | variable.align()).trailing_zeros();
                moves.extend((to.size / piece <= MAX_PIECES && piece <= 8).then_some((to.instruction, to.size, piece)));
            }
        }
        changed |= !moves.is_empty();
        moves.into_iter().for_each(|(call, size, piece)| expand(module, call, size, piece));
    }
    changed
}

fn expand(module: &Module, call: Value, size: u64, piece: u64) {
    let (builder, offsets) = (Builder::before(call), (0..size).step_by(piece as usize));
    let load = |at| builder.load(module.int(8 * piece as u32), builder.offset(call.operand(1), at)).aligned(piece);
    for (at, value) in Vec::from_iter(offsets.map(|at| (at, load(at)))) {
        builder.store(value, builder.offset(call.operand(0), at)).aligned(piece);
    }
    call.erase();
}
