//! Keeps ptxas from unrolling loops, which takes registers.

use crate::analysis::Flow;
use crate::ir::Value;
use crate::kernel::Kernel;

pub(crate) fn run(kernel: &Kernel) {
    for function in kernel.module.definitions() {
        Flow::of(function).loops().iter().for_each(|cycle| Value::keep_rolled(&cycle.backedges()));
    }
}
