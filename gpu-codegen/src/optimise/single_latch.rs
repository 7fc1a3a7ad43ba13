//! Gives each loop one backedge.
//!
//! LLVM would split a loop that has several into two nested ones, wherever some variable stays the same along one of
//! them. That suits a CPU. But a warp reconverges only at the inner loop's exit, so the threads that have left it wait
//! there while the others run on alone.

use super::control_flow::join_edges;
use crate::analysis::Flow;
use crate::kernel::Kernel;

pub(crate) fn run(kernel: &Kernel) {
    for function in kernel.module.definitions() {
        for cycle in Flow::of(function).loops().iter().filter(|cycle| cycle.latches.len() > 1) {
            let latch = join_edges(&cycle.latches, cycle.header).terminator();
            cycle.backedges().into_iter().for_each(|backedge| backedge.move_loop_metadata(latch));
        }
    }
}
