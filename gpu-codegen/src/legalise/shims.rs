//! Supplies the few functions of C's library and of x86 that portable-looking crates reach. Any other is refused.

use crate::ir::{Builder, Value};
use crate::{kernel::Kernel, problem::Problem};

const SOURCE: &str = include_str!("shims.ll");

pub(super) fn lower(kernel: &Kernel) -> Result<(), Problem> {
    let (module, mut needed) = (&kernel.module, false);
    for function in module.functions().into_iter().filter(|function| function.is_declaration()) {
        let name = function.name();
        let shim = format!("shim.{}", if name == "bcmp" { "memcmp" } else { name.trim_start_matches("llvm.") });
        let calls = function.calls();
        if name == "llvm.x86.sse2.pause" {
            calls.into_iter().for_each(Value::erase);
        } else if SOURCE.contains(&format!("@{shim}(")) {
            for call in calls.into_iter().filter(|&call| is_covered(&name, call)) {
                call.replace(Builder::before(call).call(module.declare(&shim, call.called_type()), &call.arguments()));
                needed = true;
            }
        }
    }
    if needed {
        module.link(kernel.context.parse(SOURCE)?)?;
        module.export_only(&[kernel.entry()]);
    }
    Ok(())
}

/// Whether the shim does what this call's immediate operand asks for.
fn is_covered(name: &str, call: Value) -> bool {
    match name {
        // To nearest, or by the rounding mode, which Rust never changes.
        "llvm.x86.vcvtps2ph.128" => matches!(call.operand(1).as_int(), Some(0 | 4 | 8)),
        "llvm.x86.sse.cmp.ps" => matches!(call.operand(2).as_int(), Some(0..8)),
        _ => true,
    }
}
