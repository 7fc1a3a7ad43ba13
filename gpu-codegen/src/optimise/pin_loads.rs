//! Keeps a load ahead of the check that follows it, by giving the panic a use for its value.
//!
//! ```text
//! j = x[i]; w = y[i]; check(j < len); table[j] += w
//! ```
//!
//! ptxas would move the second load down to its use, since the panic does not need it. It would then start only when
//! the first has arrived.

use super::control_flow::join_edges;
use crate::analysis::{Flow, checks::Cold, data::Data};
use crate::ir::{Asm, Block, Builder, Op, Space, Value};
use crate::{conventions::never_run, kernel::Kernel};

pub(crate) fn run(kernel: &Kernel) {
    let (flow, cold) = (Flow::of(kernel.entry()), Cold::of(kernel.entry()));
    let (data, word) = (Data::of(kernel, &flow), kernel.module.int(32));
    for block in
        flow.blocks().iter().copied().filter(|&block| !cold.contains(block) && data.is_checked_in(block, &cold))
    {
        let loads = Vec::from_iter(block.instructions().into_iter().filter(|&each| is_scalar_load(each)));
        let (idle, used): (Vec<_>, Vec<_>) = loads.into_iter().partition(|&load| is_only_for_later(load, block));
        let Some(panic) = block.successors().into_iter().find(|&next| cold.contains(next)) else { continue };
        if !idle.is_empty() && !used.is_empty() {
            let builder = Builder::before(join_edges(&[block], panic).terminator());
            let low_bits = |load| builder.resize(builder.to_word(load), word, false);
            let all = idle.into_iter().map(low_bits).fold(word.zero(), |all, bits| builder.binary(Op::Xor, all, bits));
            builder.asm(
                &Asm {
                    template: &never_run("nanosleep.u32 $0"),
                    constraints: "r",
                    result: builder.void(),
                    effects: true,
                },
                &[all],
            );
        }
    }
}

fn is_scalar_load(each: Value) -> bool {
    each.is(Op::Load)
        && each.operand(0).ty().is_pointer_in(Space::Global)
        && matches!(each.ty().bits(), Some(8 | 16 | 32 | 64))
}

fn is_only_for_later(load: Value, block: Block) -> bool {
    !load.users().is_empty() && load.users().into_iter().all(|user| user.block() != block)
}
