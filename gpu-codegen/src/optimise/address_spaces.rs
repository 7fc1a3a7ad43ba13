//! Runs LLVM's `infer-address-spaces`, and keeps it from narrowing a pointer that is outside its space.
//!
//! Shared, local and constant addresses have 32 bits. LLVM assumes that any generic pointer survives a cast to its
//! space and back, but null, a dangling pointer and one moved by `wrapping_add` do not:
//!
//! ```text
//! %found = select i1 %c, ptr %in_shared, ptr null
//!   becomes
//! %found = select i1 %c, ptr addrspace(3) %s, ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3))
//! ```
//!
//! after which `None` is `Some` of some shared address. So the pass never sees such a pointer, only a call that returns
//! it. That would make every access through `%found` generic, so accesses and null tests first get separate values (see
//! `webs`).
//!
//! LLVM 22 also infers no space at all for a pointer made only from generic constants, and then assumes that it is in
//! the space of any pointer that it meets. So those constants are hidden too.
//!
//! Each such call returns its argument, so hiding a pointer can only leave an access generic, which is always correct.

mod copies;
mod webs;
mod wrapping;

pub(crate) use wrapping::detect as detect_wrapping_offsets;

use crate::ir::{Asm, AttributeIndex, Builder, Module, Op, Space, Value};
use crate::{kernel::Kernel, problem::Problem};
use rustc_hash::FxHashMap;
use wrapping::WRAPPED;

/// Returns its argument, a constant that one run of the pass must not see.
const HIDDEN: &str = "warploom.hidden";

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    let module = &kernel.module;
    copies::reveal_sources(module);
    webs::separate(module);
    wrapping::protect(module);
    webs::fold_undefined(module);
    hide_constants(module, |_, constant| !is_cast_from_a_space(constant));
    kernel.run("function(infer-address-spaces)")?;
    verify(kernel)?;
    calls(module, HIDDEN).for_each(|call| call.replace(call.operand(0)));
    copies::hide_sources(module);
    Ok(())
}

/// Hides those pointers from the back end, which infers address spaces once more. ptxas sees through the `mov`.
pub(crate) fn hide_from_back_end(Kernel { module, .. }: &Kernel) {
    copies::reveal_sources(module);
    wrapping::protect(module);
    webs::fold_undefined(module);
    // It puts the generic variables in global memory first.
    hide_constants(module, |user, constant| constant.is_function() && (user.is(Op::Phi) || user.is(Op::Select)));
    for call in calls(module, HIDDEN).chain(calls(module, WRAPPED)) {
        let asm = Asm { template: "mov.b64 $0, $1;", constraints: "=l,l", result: call.ty(), effects: false };
        let copy = Builder::before(call).asm(&asm, &[call.operand(0)]);
        copy.set_memory_none();
        call.replace(copy);
    }
}

/// Fails if a constant that points at nothing has been cast to a specific address space.
pub(crate) fn verify(Kernel { module, .. }: &Kernel) -> Result<(), Problem> {
    let casts_one = |each: &Value| {
        (each.is(Op::SpaceCast) && each.operand(0).ty().is_pointer_in(Space::Generic) && is_absolute(each.operand(0)))
            || each.operands().into_iter().any(|operand| is_absolute(operand) && has_cast(operand))
    };
    match module.instructions().into_iter().find(casts_one) {
        Some(found) => Err(Problem::bug(format!("a null or dangling pointer was given an address space: {found}"))),
        None => Ok(()),
    }
}

/// Whether `pointer` is an absolute address: a constant made from an integer, and so points at no object.
fn is_absolute(pointer: Value) -> bool {
    pointer.is_constant()
        && pointer.ty().is_pointer()
        && match pointer.op() {
            Some(Op::Gep | Op::SpaceCast) => is_absolute(pointer.operand(0)),
            _ => pointer.as_word().is_some(),
        }
}

/// Whether an absolute address was cast from the generic space.
fn has_cast(pointer: Value) -> bool {
    match pointer.op() {
        Some(Op::SpaceCast) if pointer.operand(0).ty().is_pointer_in(Space::Generic) => true,
        Some(Op::Gep | Op::SpaceCast) => has_cast(pointer.operand(0)),
        _ => false,
    }
}

/// Whether a generic constant points into a variable of a specific space.
fn is_cast_from_a_space(constant: Value) -> bool {
    constant.is(Op::SpaceCast) || (constant.is(Op::Gep) && is_cast_from_a_space(constant.operand(0)))
}

fn declare(module: &Module, name: &str) -> Value {
    let pointer = module.pointer(Space::Generic);
    let function = module.declare(name, pointer.function(&[pointer]));
    function.set_memory_none();
    function.add_flags(AttributeIndex::Function, &["nounwind", "willreturn"]);
    function
}

fn calls(module: &Module, name: &str) -> impl Iterator<Item = Value> {
    module.function(name).into_iter().flat_map(Value::calls)
}

/// Makes each function compute on entry its absolute addresses, and the other generic constants that `also` picks for a
/// user.
fn hide_constants(module: &Module, also: impl Fn(Value, Value) -> bool) {
    let must_hide = |user: Value, operand: Value| match operand.ty().is_pointer_in(Space::Generic) {
        _ if !operand.is_constant() || operand.is_undefined() || user.callee() == Some(operand) => false,
        true => is_absolute(operand) || also(user, operand),
        false => is_absolute(operand) && has_cast(operand),
    };
    for function in module.definitions() {
        let instructions: Vec<Value> = function.blocks().into_iter().flat_map(|block| block.instructions()).collect();
        let (entry, mut hidden) = (Builder::before(instructions[0]), FxHashMap::default());
        for instruction in instructions {
            for (index, operand) in instruction.operands().into_iter().enumerate() {
                if must_hide(instruction, operand) {
                    let value = *hidden.entry(operand).or_insert_with(|| hide(module, &entry, operand));
                    instruction.set_operand(index, value);
                }
            }
        }
    }
}

fn hide(module: &Module, entry: &Builder, constant: Value) -> Value {
    match constant.op() {
        // The program's own cast, of a pointer that it then must not use.
        Some(Op::SpaceCast) if is_absolute(constant) && has_cast(constant) => {
            entry.cast(Op::SpaceCast, hide(module, entry, constant.operand(0)), constant.ty())
        }
        Some(Op::Gep) if is_absolute(constant) && has_cast(constant) => {
            let (base, offset) = module.base_of(constant);
            entry.offset(hide(module, entry, base), offset)
        }
        _ => entry.call(declare(module, HIDDEN), &[constant]),
    }
}
