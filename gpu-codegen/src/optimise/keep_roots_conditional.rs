//! Keeps a square root under the condition that the source gave it.
//!
//! LLVM takes `sqrt` for one cheap instruction, and would turn `if d > 0.0 { d.sqrt() }` into a select. On a GPU it is
//! a sequence, with a slow subroutine for exactly those arguments that such a condition keeps away. As inline PTX it is
//! still merged, hoisted out of loops and dropped, but never speculated.

use crate::ir::{Asm, Builder};
use crate::{kernel::Kernel, problem::Problem};

pub(crate) fn run(Kernel { module, .. }: &Kernel) -> Result<(), Problem> {
    for (bits, constraints) in [(32, "=f,f"), (64, "=d,d")] {
        let (template, result) = (&format!("sqrt.rn.f{bits} $0, $1;"), module.float(bits));
        let calls = module.function(&format!("llvm.sqrt.f{bits}")).into_iter().flat_map(|root| root.calls());
        for call in calls.filter(|call| !call.operand(0).is_constant()) {
            call.replace(
                Builder::before(call)
                    .pure_asm(&Asm { template, constraints, result, effects: false }, &[call.operand(0)]),
            );
        }
        // An argument may have become a constant since the last time, and LLVM can fold only its own.
        for call in module.instructions() {
            if call.is_asm() && call.operand(0).is_constant() && call.ty() == result && call.asm_template() == *template
            {
                call.replace(Builder::before(call).call(module.intrinsic("llvm.sqrt", &[result])?, &[call.operand(0)]));
            }
        }
    }
    Ok(())
}
