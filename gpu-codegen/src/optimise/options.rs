//! Joins the branch that makes an `Option` to the branch that matches it.
//!
//! Every `for` loop has such a pair, and LLVM finds no trip count until it is one. Jump threading does that, but
//! switches itself off for a GPU, so it runs here with no target. It never copies a convergent call.

use crate::{kernel::Kernel, problem::Problem};

pub(super) fn thread(kernel: &Kernel) -> Result<(), Problem> {
    // libdevice's branches are already as NVIDIA wants them.
    let mut functions = kernel.module.definitions().into_iter().filter(|function| !function.name().starts_with("__"));
    functions.try_for_each(|function| crate::ir::Machine::run_without_target(function, c"jump-threading"))
}
