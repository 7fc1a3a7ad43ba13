//! Refuses inline PTX whose immediate operand is still not a constant, even after unrolling.

use crate::ir::Asm;
use crate::{kernel::Kernel, problem::Problem};

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    for call in kernel.module.instructions().into_iter().filter(|call| call.is_asm() && call.has(Asm::OURS)) {
        let constraints = call.asm_constraints();
        let mut inputs = constraints.split(',').filter(|constraint| !constraint.starts_with('=')).zip(call.arguments());
        if inputs.any(|(constraint, input)| constraint == "n" && input.as_int().is_none()) {
            return Err(kernel.refuse(
                call,
                "gives an instruction a value that is not known at build time, where it needs a constant",
            ));
        }
    }
    Ok(())
}
