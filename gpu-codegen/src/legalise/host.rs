//! Strips unwinding, and the CPU's attributes and calling conventions, from every function.
//!
//! Every function and call becomes `convergent`, or LLVM could move or copy a barrier inside a helper. It drops the
//! attribute again wherever it can see that there is none.

use crate::ir::{Asm, AttributeIndex, Builder, Op, Value};
use crate::{cpu::Cpu, kernel::Kernel, marker, problem::Problem};

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    kernel.run("globaldce,function(lower-invoke,unreachableblockelim,lower-expect)")?;
    for function in kernel.module.functions().into_iter().filter(|function| !function.is_intrinsic()) {
        Cpu::ATTRIBUTES.iter().for_each(|name| function.remove(name));
        function.remove_personality();
        function.set_convention(0);
        function.add_flags(AttributeIndex::Function, &["nounwind"]);
        if !function.has("noreturn") {
            function.add_flags(AttributeIndex::Function, &["convergent"]);
        }
        if marker::name(function).is_some() {
            // Merging two calls would turn their constants into variables.
            function.add_flags(AttributeIndex::Function, &["nomerge"]);
        }
        function.instructions().into_iter().filter(|instruction| instruction.is(Op::Call)).for_each(strip_call);
    }
    if let Some(entry) = kernel.module.function(crate::conventions::ENTRY) {
        set_kernel_convention(entry);
    }
    Ok(())
}

pub(super) fn set_kernel_convention(function: Value) {
    const PTX_KERNEL: u32 = 71;
    function.set_convention(PTX_KERNEL);
}

fn strip_call(call: Value) {
    call.set_convention(0);
    // rustc puts it on every call to a panic or a cold function, and a real call costs registers and a stack frame.
    call.remove("noinline");
    if !call.is_asm() {
        if call.callee().is_none() {
            call.add_flags(AttributeIndex::Function, &["convergent"]);
        }
    } else if !call.has(Asm::OURS) && call.asm_template().trim().is_empty() && call.ty().is_void() {
        // Either `marker::converge`, which has done its work, or `black_box`, which hides what a pointer points to.
        let pointers: Vec<_> = call.arguments().into_iter().filter(|argument| argument.ty().is_pointer()).collect();
        if call.asm_constraints().contains("~{memory}") {
            let constraints = &format!("{}~{{memory}}", "l,".repeat(pointers.len()));
            Builder::before(call).asm(&Asm { template: "", constraints, result: call.ty(), effects: true }, &pointers);
        }
        call.erase();
    }
}
