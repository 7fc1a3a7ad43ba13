//! Aligns the arrays that stay in local memory to 16 bytes, so that neighbouring accesses can become one.

use crate::ir::Op;
use crate::kernel::Kernel;

const WIDEST_ACCESS: u64 = 16;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    for variable in module.instructions().into_iter().filter(|each| each.is(Op::Alloca)) {
        if module.size_of(variable.allocated_type()).is_multiple_of(WIDEST_ACCESS) {
            variable.aligned(variable.align().max(WIDEST_ACCESS));
        }
    }
}
