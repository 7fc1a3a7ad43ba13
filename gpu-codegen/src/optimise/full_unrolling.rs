//! Asks LLVM to unroll a loop fully. It must see a constant trip count for that, so a loop without one gets a counter,
//! and an exit that it never reaches.

use super::control_flow::join_edges;
use crate::analysis::induction::SimpleLoop;
use crate::conventions::{TRAP, UNROLL_FULLY};
use crate::ir::{Asm, Builder, Compare, Module, Op, Value};

/// What becomes of a thread that would pass the trip count after all.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bound {
    /// It traps. That costs nothing where the unrolled code folds as expected.
    Checked,
    Assumed,
}

/// The loop's body begins at most `trips` times.
pub(super) fn unroll_fully(
    module: &Module,
    simple @ SimpleLoop { cycle, entry, latch }: SimpleLoop,
    trips: usize,
    bound: Bound,
) {
    let mut backedge = latch.terminator();
    let hint =
        backedge.loop_property(UNROLL_FULLY).map(|index| (UNROLL_FULLY, Some(module.int(32).constant(index.into()))));
    if !simple.has_constant_trip_count() {
        let (tail, never) = (join_edges(&[latch], cycle.header), cycle.header.function().append_block());
        tail.terminator().erase();
        let (builder, word) = (Builder::at_end(tail).on_line_of(backedge), module.int(32));
        let counter = Builder::before(cycle.header.instructions()[0]).phi(word);
        let next = builder.binary(Op::Add, counter, word.constant(1));
        counter.add_incoming(word.zero(), entry);
        counter.add_incoming(next, tail);
        let goes_on = builder.compare(Compare::Ult, next, word.constant(trips as u128));
        let stop = Builder::at_end(never).on_line_of(backedge);
        if bound == Bound::Checked {
            stop.asm(&Asm { template: TRAP, constraints: "", result: module.void(), effects: true }, &[]);
        }
        stop.unreachable();
        backedge.remove_metadata("llvm.loop");
        backedge = builder.branch(goes_on, cycle.header, never);
    }
    Value::set_loop_metadata(&[backedge], &Vec::from_iter(hint.into_iter().chain([("llvm.loop.unroll.full", None)])));
}

/// Whether `pointer` points into a local variable.
pub(super) fn is_local(mut pointer: Value) -> bool {
    while pointer.is(Op::Gep) {
        pointer = pointer.operand(0);
    }
    pointer.is(Op::Alloca)
}
