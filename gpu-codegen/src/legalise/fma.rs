//! Lets a multiplication and an addition fuse, as nvcc does, unless the kernel says `fma = false`.

use crate::ir::Value;
use crate::kernel::Kernel;

pub(crate) fn run(kernel: &Kernel) {
    if kernel.instance.fma {
        kernel.module.definitions().into_iter().for_each(Value::allow_fusion);
        // LLVM turns a square into a multiplication with the call's flags. `shims` sees to the other powers.
        let is_power = |each: &Value| each.calls_intrinsic("llvm.powi") || each.calls_intrinsic("llvm.pow");
        kernel.module.instructions().into_iter().filter(is_power).for_each(Value::allow_contraction);
    }
}
