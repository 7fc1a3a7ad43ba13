//! Removes the `freeze` from each `Slot` load, once nothing is left that could exploit a race.
//!
//! It would keep the back end from folding an extension into the load.

use crate::ir::{Op, Space};
use crate::kernel::Kernel;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    for freeze in module.instructions().into_iter().filter(|each| each.is(Op::Freeze)) {
        let load = freeze.operand(0);
        // Of local memory the back end may know that it is unwritten.
        if load.is(Op::Load)
            && [Space::Global, Space::Shared].iter().any(|&space| load.operand(0).ty().is_pointer_in(space))
        {
            freeze.replace(load);
        }
    }
}
