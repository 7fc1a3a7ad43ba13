//! Makes each call in the entry look as if only some lanes made it.
//!
//! ```text
//! r = f(x)   =>   r = if %nctaid.x + %laneid != 0 { f(x) } else { 0 }
//! ```
//!
//! If every known call of a function is made by a whole warp, ptxas keeps the function's values in uniform registers.
//! But it does not reconverge the warp before the function returns or exits, so lanes that run ahead overwrite the
//! uniform registers of those that are behind. A function that is called from divergent code keeps none for long, and
//! nor do the functions that it calls.
//!
//! The call is always made: a grid has from 1 to 2³¹ - 1 blocks along x, so the sum is neither zero nor wraps.

use crate::ir::{Asm, Block, Builder, Compare, Value};
use crate::kernel::Kernel;

/// Never zero, since no grid is empty. ptxas knows only that it differs between lanes.
const NON_ZERO: &str = "{ .reg .b32 lane; mov.u32 lane, %laneid; mov.u32 $0, %nctaid.x; add.u32 $0, $0, lane; }";

pub(crate) fn run(kernel: &Kernel) {
    let is_direct = |call: &Value| call.callee().is_some_and(|callee| !callee.is_declaration());
    for call in kernel.entry().instructions().into_iter().filter(is_direct) {
        let (head, tail) = (Block::split_before(call), call.block());
        let calling = tail.insert_before();
        let builder = Builder::at_end(head).on_line_of(call);
        let word =
            builder.asm(&Asm { template: NON_ZERO, constraints: "=r", result: builder.int(32), effects: true }, &[]);
        builder.branch(builder.compare(Compare::Ne, word, word.ty().zero()), calling, tail);
        let builder = Builder::at_end(calling).on_line_of(call);
        builder.take(call);
        builder.jump(tail);
        if !call.ty().is_void() {
            let result = Builder::before(tail.instructions()[0]).phi(call.ty());
            call.replace_uses(result);
            result.add_incoming(call, calling);
            result.add_incoming(call.ty().zero(), head);
        }
    }
}
