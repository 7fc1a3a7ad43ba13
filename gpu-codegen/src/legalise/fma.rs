//! Lets a multiplication and an addition fuse, as nvcc does, unless the kernel says `fma = false`.

use crate::ir::Value;
use crate::kernel::Kernel;

pub(crate) fn run(kernel: &Kernel) {
    if kernel.instance.fma {
        kernel.module.definitions().into_iter().for_each(Value::allow_fusion);
    }
}
