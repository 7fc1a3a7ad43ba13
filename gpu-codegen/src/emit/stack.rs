//! Records what lives on a thread's stack, and whether recursion makes it unbounded.

use crate::ir::{Op, Value};
use crate::{conventions::LIBDEVICE_LOCAL, kernel::Kernel};
use gpu_abi::manifest::Variable;
use rustc_hash::FxHashSet;

pub(crate) fn run(kernel: &mut Kernel) {
    for alloca in kernel.module.instructions().into_iter().filter(|instruction| instruction.is(Op::Alloca)) {
        let local = local(kernel, alloca);
        if alloca.name().starts_with(LIBDEVICE_LOCAL) {
            kernel.image.libdevice_locals += local.bytes;
        }
        kernel.image.locals.push(local);
    }
    let is_indirect = |call: Value| call.is(Op::Call) && !call.is_asm() && call.callee().is_none();
    kernel.image.indirect_calls = kernel.module.instructions().into_iter().any(is_indirect);
    let address_taken: Vec<Value> =
        kernel.module.definitions().into_iter().filter(|function| function.is_address_taken()).collect();
    kernel.image.recursion =
        find_recursion(kernel.entry(), &address_taken, &mut Vec::new(), &mut FxHashSet::default()).map(Value::path);
}

fn local(kernel: &Kernel, alloca: Value) -> Variable {
    // LLVM adds suffixes after a dot, and rustc numbers its temporaries.
    let name = alloca.name();
    let name = name
        .split('.')
        .next()
        .unwrap_or_default()
        .trim_end_matches(|c: char| c.is_ascii_digit() && name.starts_with('_'));
    let name = if name.is_empty() || name == "_" { "a temporary" } else { name };
    let lines = alloca.users().into_iter().filter_map(|user| kernel.sources.line_of(user));
    let at = lines.min_by_key(|at| at.line).unwrap_or_else(|| kernel.line_of(alloca));
    let bytes = kernel.module.size_of(alloca.allocated_type()) * alloca.operand(0).as_int().unwrap_or(1);
    Variable { name: name.into(), bytes: u32::try_from(bytes).unwrap_or(u32::MAX), at }
}

/// A function that `function` reaches and that may reach itself. A pointer may be any of `taken` that has its type.
fn find_recursion(
    function: Value,
    address_taken: &[Value],
    path: &mut Vec<Value>,
    seen: &mut FxHashSet<Value>,
) -> Option<Value> {
    if path.contains(&function) {
        return Some(function);
    }
    if !seen.insert(function) {
        return None;
    }
    path.push(function);
    let calls = function.instructions().into_iter().filter(|call| call.is(Op::Call) && !call.is_asm());
    let targets = |call: Value| match call.callee() {
        Some(callee) => vec![callee],
        None => address_taken.iter().copied().filter(|target| target.value_type() == call.called_type()).collect(),
    };
    let found = calls.flat_map(targets).find_map(|callee| find_recursion(callee, address_taken, path, seen));
    path.pop();
    found
}
