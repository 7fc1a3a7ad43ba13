//! Makes a kernel that may start early wait for the one before it, ahead of anything that could tell.
//!
//! ```text
//! %x = load ptr addrspace(1) %p       =>   griddepcontrol.wait
//! griddepcontrol.wait                      %x = load ptr addrspace(1) %p
//!                                          griddepcontrol.wait
//! ```
//!
//! So the user's wait is only a hint, and it does not matter that LLVM moves read-only loads across it. A thread also
//! waits before it ends, since the next kernel waits only for this one.

use crate::analysis::polynomial::address_steps;
use crate::ir::{Asm, Builder, Module, Op, Space, Value};
use crate::kernel::Kernel;
use gpu_abi::descriptor::Operation;
use rustc_hash::FxHashSet;

const WAIT: &str = "griddepcontrol.wait;";
/// How the inline PTX begins that touches no global memory, and does not end the thread.
const HARMLESS: [&str; 10] = [
    Operation::PIPELINE_NOTE,
    "barrier.",
    "elect.",
    "fence.",
    "griddepcontrol.",
    "mbarrier.",
    "mov.",
    "prefetch.tensormap",
    "setmaxnreg.",
    "wgmma.",
];

pub(crate) fn run(kernel: &mut Kernel) {
    if !kernel.image.dependent {
        return;
    }
    let (mut pending, mut seen) = (vec![kernel.entry().blocks()[0]], FxHashSet::default());
    while let Some(block) = pending.pop() {
        if !seen.insert(block) {
            continue;
        }
        match block.instructions().into_iter().find(|&each| is_wait(each) || needs_wait(&kernel.module, each)) {
            Some(first) if is_wait(first) => {}
            Some(first) => {
                let wait =
                    Asm { template: WAIT, constraints: "~{memory}", result: kernel.module.void(), effects: true };
                Builder::before(first).asm(&wait, &[]);
            }
            None => pending.extend(block.successors()),
        }
    }
}

/// ptxas may move a load with `.nc` above the wait, and likewise a fetch from a texture, which has no other form.
pub(crate) fn keep_loads_below(kernel: &mut Kernel) {
    let image = &mut kernel.image;
    image.dependent &= !image.cooperative && !["tex.", "tld4."].iter().any(|name| image.ptx.contains(name));
    if image.dependent {
        let coherent = |line: &str| if line.contains("ld.global.") { line.replace(".nc.", ".") } else { line.into() };
        image.ptx = image.ptx.split_inclusive('\n').map(coherent).collect();
    }
}

fn is_wait(instruction: Value) -> bool {
    instruction.is(Op::Call) && instruction.is_asm() && instruction.asm_template() == WAIT
}

fn needs_wait(module: &Module, instruction: Value) -> bool {
    let is_own_copy = |pointer: Value| {
        let (base, _) = module.base_of(address_steps(pointer).1);
        base.is(Op::Alloca) || base.is_argument() && base.has_parameter_attribute("byval")
    };
    let may_be_global = |&operand: &Value| {
        [Space::Generic, Space::Global].iter().any(|&space| operand.ty().is_pointer_in(space)) && !is_own_copy(operand)
    };
    match instruction.op() {
        Some(Op::Ret) => true,
        Some(Op::Load | Op::Store | Op::AtomicRmw | Op::CmpXchg) => instruction.operands().iter().any(may_be_global),
        Some(Op::Call) if instruction.is_asm() => {
            let template = instruction.asm_template();
            let mut statements = template.split(';').map(str::trim).filter(|statement| !statement.is_empty());
            let only_computes = instruction.is_pure() && !template.contains('[');
            !only_computes && !statements.all(|statement| HARMLESS.iter().any(|start| statement.starts_with(start)))
        }
        Some(Op::Call) => {
            !instruction.callee().is_some_and(|callee| callee.name().starts_with("llvm."))
                || instruction.arguments().iter().any(may_be_global)
        }
        _ => false,
    }
}
