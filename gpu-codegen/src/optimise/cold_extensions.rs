//! Extends a 32-bit index again where cold code needs it in 64 bits, as for a panic's message.
//!
//! ptxas folds an extension into the address that uses it, unless something else uses it too. Then it keeps a pair of
//! registers for the index, and takes three instructions for one.

use crate::analysis::checks::Cold;
use crate::analysis::demand::{Place, Use};
use crate::ir::{Asm, Builder, Op, Value};
use crate::kernel::Kernel;
use rustc_hash::FxHashMap;

pub(crate) fn run(kernel: &Kernel) {
    let (entry, cold) = (kernel.entry(), Cold::of(kernel.entry()));
    let is_index = |each: &Value| {
        matches!(each.op(), Some(Op::ZExt | Op::SExt))
            && (each.operand(0).ty().int_bits(), each.ty().int_bits()) == (Some(32), Some(64))
            && !cold.contains(each.block())
            && each.users().into_iter().any(|user| user.is(Op::Gep) && !cold.contains(user.block()))
    };
    for index in entry.instructions().into_iter().filter(is_index) {
        // LLVM would merge a plain copy with the original.
        let template = if index.is(Op::SExt) { "cvt.s64.s32 $0, $1;" } else { "cvt.u64.u32 $0, $1;" };
        let asm = Asm { template, constraints: "=l,r", result: index.ty(), effects: false };
        let mut copies = FxHashMap::default();
        for each in Use::all_of(index) {
            let place = if let Place::Edge(from, _) = each.place() { from.terminator() } else { each.user };
            if cold.contains(place.block()) {
                each.set(
                    *copies.entry(place).or_insert_with(|| Builder::before(place).pure_asm(&asm, &[index.operand(0)])),
                );
            }
        }
    }
}
