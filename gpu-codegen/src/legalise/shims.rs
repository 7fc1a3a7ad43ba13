//! Supplies the few functions of C's library and the compiler's that portable crates reach. Any other is refused.

use crate::ir::{Builder, Value};
use crate::{kernel::Kernel, problem::Problem};

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    supply(kernel, include_str!("shims.ll"), |_, _| true)?;
    if kernel.instance.fma {
        // Once the exponent is a constant, a power is a few products, and the last may fuse with a sum.
        let powers = kernel.module.definitions().into_iter().filter(|each| each.name().starts_with("shim.powi."));
        powers.for_each(Value::allow_fusion);
    }
    Ok(())
}

/// Sends calls to the shims that the LLVM text `source` defines. `is_covered` gets a callee's name and a call to it.
pub(super) fn supply(kernel: &Kernel, source: &str, is_covered: fn(&str, Value) -> bool) -> Result<(), Problem> {
    let (module, mut needed) = (&kernel.module, false);
    for function in module.functions().into_iter().filter(|function| function.is_declaration()) {
        let name = function.name();
        let shim = format!("shim.{}", if name == "bcmp" { "memcmp" } else { name.trim_start_matches("llvm.") });
        if source.contains(&format!("@{shim}(")) {
            for call in function.calls().into_iter().filter(|&call| is_covered(&name, call)) {
                call.replace(Builder::before(call).call(module.declare(&shim, call.called_type()), &call.arguments()));
                needed = true;
            }
        }
    }
    if needed {
        module.link(kernel.context.parse(source)?)?;
        module.export_only(&[kernel.entry()]);
    }
    Ok(())
}
