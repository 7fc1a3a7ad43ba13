//! Keeps generic each pointer that may have left its object, if its address is ever observed.
//!
//! ```text
//! %q = getelementptr i8, ptr %in_shared, i64 %n        %base = call ptr @warploom.wrapped(ptr %in_shared)
//! icmp ult ptr %q, %end                           =>   %q = getelementptr i8, ptr %base, i64 %n
//!                                                      icmp ult ptr %q, %end
//! ```
//!
//! `wrapping_add` may move a pointer anywhere, and a 32-bit address would wrap where the CPU's does not. Its base goes
//! through a call of [`WRAPPED`], which address space inference cannot see through. Nor can any other pass, so that is
//! done as late as possible: by then most such offsets have been unrolled away, and their arrays are in registers.
//!
//! Optimising also drops `inbounds` from offsets that do stay in bounds. So that those keep their fast accesses, only a
//! kernel that had a wrapping offset from the start is protected.

use super::{declare, is_absolute};
use crate::ir::{AttributeIndex, Builder, Module, Op, Space, Value};
use crate::kernel::Kernel;
use rustc_hash::FxHashSet;

/// Returns its argument, a generic pointer that must stay one.
pub(super) const WRAPPED: &str = "warploom.wrapped";
/// An attribute of the entry of a kernel that needs protecting.
const HAS_WRAPPING_OFFSETS: &str = "warploom-wrapping-offsets";

/// Run it before optimising, while only `wrapping_add` and its like lack `inbounds`.
pub(crate) fn detect(kernel: &Kernel) {
    let (module, entry) = (&kernel.module, kernel.entry());
    let wraps = |each: Value| {
        needs_protection(each) || each.operands().into_iter().any(|operand| is_outside_variable(module, operand))
    };
    if module.instructions().into_iter().any(wraps) {
        entry.add_text(AttributeIndex::Function, HAS_WRAPPING_OFFSETS, "");
    }
}

pub(super) fn protect(module: &Module) {
    if !module.definitions().into_iter().any(|function| function.has(HAS_WRAPPING_OFFSETS)) {
        return;
    }
    expand_constants(module);
    for gep in module.instructions().into_iter().filter(|&each| needs_protection(each)) {
        gep.set_operand(0, Builder::before(gep).call(declare(module, WRAPPED), &[gep.operand(0)]));
    }
}

/// Gives each use of a constant address outside its variable an instruction of its own, which can be protected.
fn expand_constants(module: &Module) {
    for function in module.definitions() {
        let instructions = function.instructions();
        let entry = Builder::before(instructions[0]);
        for instruction in instructions {
            let mut operands = instruction.operands();
            operands.retain(|&operand| is_outside_variable(module, operand));
            for constant in operands {
                let (variable, offset) = module.base_of(constant);
                // The builder would fold an offset from a constant.
                let placeholder = entry.freeze(entry.to_space(variable, Space::Generic));
                let gep = entry.displace(placeholder, module.int(64).constant(offset.into()));
                placeholder.replace(placeholder.operand(0));
                // All at once, since a phi must have one value for each block.
                for (index, _) in instruction.operands().iter().enumerate().filter(|(_, each)| **each == constant) {
                    instruction.set_operand(index, gep);
                }
            }
        }
    }
}

/// Whether `pointer` is a generic constant outside the 32-bit variable that it is made from.
fn is_outside_variable(module: &Module, pointer: Value) -> bool {
    if !pointer.is_constant() || !pointer.ty().is_pointer_in(Space::Generic) {
        return false;
    }
    let (base, offset) = module.base_of(pointer);
    base.is_variable() && !has_wide_address(base) && offset > module.size_of(base.value_type())
}

fn needs_protection(gep: Value) -> bool {
    gep.is(Op::Gep)
        && !gep.is_in_bounds()
        && gep.ty().is_pointer_in(Space::Generic)
        && !has_wide_address(gep.operand(0))
        && is_address_observed(gep)
}

/// Whether `pointer` is sure to keep all 64 bits.
fn has_wide_address(pointer: Value) -> bool {
    let (mut pending, mut seen) = (vec![pointer], FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        match pointer.op() {
            _ if !seen.insert(pointer) || is_absolute(pointer) || pointer.ty().is_pointer_in(Space::Global) => {}
            _ if !pointer.ty().is_pointer_in(Space::Generic) => return false,
            // The back end puts generic variables in global memory.
            _ if pointer.is_variable() => {}
            Some(Op::Gep | Op::SpaceCast) => pending.push(pointer.operand(0)),
            Some(Op::Phi) => pending.extend(pointer.operands()),
            Some(Op::Select) => pending.extend(&pointer.operands()[1..]),
            Some(Op::Call) if pointer.callee().is_some_and(|callee| callee.name() == WRAPPED) => {}
            _ => return false,
        }
    }
    true
}

/// Whether `pointer`, or one made from it, is used for more than reaching memory.
fn is_address_observed(pointer: Value) -> bool {
    let (mut pending, mut seen) = (vec![pointer], FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        for user in pointer.users().into_iter().filter(|&user| seen.insert((pointer, user))) {
            match user.op() {
                Some(Op::Gep | Op::Phi | Op::Select) => pending.push(user),
                Some(Op::Load | Op::SpaceCast | Op::AtomicRmw | Op::CmpXchg) => {}
                Some(Op::Store) if user.operand(0) != pointer => {}
                Some(Op::Call) if user.is_asm() || user.callee().is_some_and(Value::is_declaration) => {}
                _ => return true,
            }
        }
    }
    false
}
