//! Lowers the intrinsics and instructions of the program's CPU that portable crates reach. `verify` refuses any
//! other.
//!
//! Each gives the CPU's result, except for the bits of a NaN that it makes, which Rust leaves unspecified for all
//! arithmetic, and of an estimate.

mod arm_assembly;
mod arm_integers;
mod barriers;
mod neon;
mod sse_floats;
mod sse_integers;
mod x86_assembly;
mod x86_intrinsics;

use crate::ir::{Builder, Type, Value};
use crate::{cpu::Cpu, kernel::Kernel, problem::Problem};

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    let cpu = kernel.instance.cpu;
    for function in kernel.module.functions().into_iter().filter(|function| function.is_intrinsic()) {
        let name = function.name();
        let is_hint = |call: &Value| cpu.is_spin_hint(&name, call.arguments().first().and_then(|first| first.as_int()));
        if cpu.intrinsic(&name).is_some() {
            function.calls().into_iter().filter(is_hint).for_each(Value::erase);
        }
    }
    barriers::lower(&kernel.module, cpu);
    match cpu {
        Cpu::X86_64 => {
            x86_assembly::lower(&kernel.module);
            x86_intrinsics::lower(kernel)
        }
        Cpu::Aarch64 => {
            arm_assembly::lower(&kernel.module);
            arm_integers::lower(&kernel.module);
            neon::lower(kernel)
        }
    }
}

/// What a block of assembly of type `ty` gives for these `outputs`.
fn result(builder: &Builder, ty: Type, outputs: &[Value]) -> Option<Value> {
    match *outputs {
        [] => None,
        [only] if only.ty() == ty => Some(only),
        _ => Some(
            outputs.iter().enumerate().fold(ty.poison(), |all, (index, &each)| builder.with_field(all, index, each)),
        ),
    }
}
