//! Keeps a long sum beside the loads that feed it.
//!
//! ```text
//! sum = a[0] + a[1] + a[2] + a[3]   =>   sum = a[0] + a[1] + a[2] + a[3]; asm ""(sum)
//! if c { out[i] = sum }                  if c { out[i] = sum }
//! ```
//!
//! The back end sinks a value towards its use, such as a store under an `if`, but cannot sink loads past stores. Every
//! loaded operand would then stay live in a register, where the sum takes one. An empty inline assembly statement that
//! uses the sum prevents that, and emits no instruction.

use crate::ir::{Asm, Builder, Op, Value};
use crate::kernel::Kernel;
use std::collections::HashMap;

/// Fewer operands than this are cheap to hold, and the work may be skipped altogether.
const MIN_LOADS: usize = 4;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    for block in module.definitions().into_iter().flat_map(Value::blocks) {
        // How many loads each value of the block is made from, counting shared ones again.
        let mut loads: HashMap<Value, usize> = HashMap::new();
        for instruction in block.instructions().into_iter().filter(|each| !each.is(Op::Phi)) {
            let from_operands =
                || instruction.operands().iter().filter_map(|operand| loads.get(operand)).sum::<usize>();
            let count = if instruction.is(Op::Load) { 1 } else { from_operands().min(MIN_LOADS) };
            loads.insert(instruction, count);
            let class = match instruction.ty().bits().filter(|_| instruction.ty().lanes().is_none()) {
                Some(32) => "r",
                Some(64) => "l",
                _ => continue,
            };
            if count >= MIN_LOADS && instruction.users().iter().all(|user| user.block() != block && !user.is(Op::Phi)) {
                let asm = Asm { template: "", constraints: class, result: module.void(), effects: true };
                Builder::before(block.terminator()).asm(&asm, &[instruction]).set_inaccessible_memory_only();
            }
        }
    }
}
