//! Removes the calls of `llvm.assume`. They have done their work, and would keep values alive and branches from
//! merging.

use crate::ir::Value;
use crate::kernel::Kernel;

pub(crate) fn run(kernel: &Kernel) {
    kernel.module.function("llvm.assume").into_iter().flat_map(Value::calls).for_each(Value::erase);
}
