//! Removes the `freeze` from each `Slot` load, once no pass is left that could exploit a race.
//!
//! ```text
//! zext (freeze (load i8, ptr addrspace(1) %p))   =>   zext (load i8, ptr addrspace(1) %p)
//! ```
//!
//! It would keep the back end from folding an extension into the load.
//!
//! The remaining passes cannot know what global or shared memory holds, so they cannot fold the load to `undef`. It
//! becomes one `ld`, and every use reads the same register.

use crate::ir::{Op, Space};
use crate::kernel::Kernel;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    for freeze in module.instructions().into_iter().filter(|each| each.is(Op::Freeze)) {
        let load = freeze.operand(0);
        // The back end may know that local memory is uninitialised.
        if load.is(Op::Load)
            && [Space::Global, Space::Shared].iter().any(|&space| load.operand(0).ty().is_pointer_in(space))
        {
            freeze.replace(load);
        }
    }
}
