//! Lets LLVM see how a pointer into a buffer or a shared variable is aligned, so that tests of it fold away.
//!
//! ```text
//! ptrtoint(addrspacecast(@tile) + 16 * i) & 15   =>   ptrtoint(@tile + 16 * i) & 15
//! ```
//!
//! Rust tests the generic address, and LLVM knows nothing of its bits. Every space's window is aligned to a page, so a
//! mask below the page size gives the same bits for the address within the space.

use crate::ir::{Builder, Compare, Module, Op, Space, Value};
use crate::kernel::Kernel;
use crate::problem::Problem;

const PAGE_SIZE: u64 = 4096;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    for mask in address_masks(module) {
        let builder = Builder::before(mask);
        if mask.operand(1).as_int().is_some_and(|bits| bits < PAGE_SIZE)
            && let Some(pointer) = in_own_space(&builder, before_cast(mask.operand(0).operand(0)))
        {
            mask.set_operand(0, builder.cast(Op::PtrToInt, pointer, mask.ty()));
        }
    }
}

/// Adds an `llvm.assume` after each remaining test, as in `cast_slice`, in the blocks that only its passing edge
/// enters. Returns whether there was one.
///
/// The fields of a vector are loaded with their own alignment, and are vectorised into one load only if LLVM learns the
/// vector's. It learns that from assumptions, and not from branches.
pub(crate) fn assume_tested(Kernel { module, .. }: &Kernel) -> Result<bool, Problem> {
    let mut any = false;
    for mask in address_masks(module).collect::<Vec<_>>() {
        for start in mask.users().into_iter().flat_map(where_zero) {
            let builder = Builder::before(start);
            let aligned = builder.compare(Compare::Eq, mask, mask.ty().zero());
            builder.call(module.intrinsic("llvm.assume", &[])?, &[aligned]);
            any = true;
        }
    }
    Ok(any)
}

/// If `test` compares with zero, the start of each block that is reached only when the two are equal.
fn where_zero(test: Value) -> Vec<Value> {
    let side = match test.comparison().filter(|_| test.operand(1).as_int() == Some(0)) {
        Some(Compare::Eq) => 0,
        Some(Compare::Ne) => 1,
        _ => return Vec::new(),
    };
    let branches = test.users().into_iter().filter(|&user| user.is(Op::Branch));
    let passed =
        branches.map(|branch| branch.block().successors()[side]).filter(|block| block.predecessors().len() == 1);
    passed.filter_map(|block| block.instructions().into_iter().find(|each| !each.is(Op::Phi))).collect()
}

fn address_masks(module: &Module) -> impl Iterator<Item = Value> {
    module.instructions().into_iter().filter(|each| each.is(Op::And) && each.operand(0).is(Op::PtrToInt))
}

/// The generic pointer that `pointer` was cast from, or else itself.
fn before_cast(pointer: Value) -> Value {
    if pointer.is(Op::SpaceCast) && !pointer.ty().is_pointer_in(Space::Generic) { pointer.operand(0) } else { pointer }
}

fn in_own_space(builder: &Builder, pointer: Value) -> Option<Value> {
    match pointer.op().filter(|_| pointer.ty().is_pointer_in(Space::Generic))? {
        Op::SpaceCast => Some(pointer.operand(0)),
        Op::Gep => Some(builder.rebase(pointer, in_own_space(builder, pointer.operand(0))?)),
        _ => None,
    }
}
