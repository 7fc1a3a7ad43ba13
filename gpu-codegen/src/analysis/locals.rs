//! The accesses to a local variable.

use super::demand::Use;
use super::polynomial::{Polynomial, Products};
use crate::ir::{Module, Op, Value};

/// A load, a store, or one side of a `memset`, `memcpy` or `memmove`.
#[derive(Clone)]
pub(crate) struct LocalAccess {
    pub(crate) instruction: Value,
    /// The index of the address among its operands.
    pub(crate) operand: usize,
    /// In bytes.
    pub(crate) size: u64,
}

impl LocalAccess {
    /// All of them, unless the variable's address is used for anything else. Markers of its lifetime do not count.
    pub(crate) fn all(module: &Module, variable: Value) -> Option<Vec<LocalAccess>> {
        let (mut pointers, mut accesses) = (vec![variable], Vec::new());
        while let Some(pointer) = pointers.pop() {
            for Use { user, index } in Use::all_of(pointer) {
                let name = user.callee().map(Value::name).unwrap_or_default();
                let size = match (user.op()?, index) {
                    (Op::Gep, 0) if user.operands().len() == 2 && user.operand(1).ty().int_bits() == Some(64) => {
                        pointers.push(user);
                        continue;
                    }
                    (Op::Load, 0) if !user.is_volatile() => module.stored_size_of(user.ty()),
                    (Op::Store, 1) if !user.is_volatile() => module.stored_size_of(user.operand(0).ty()),
                    (Op::Call, _) if name.starts_with("llvm.lifetime.") => continue,
                    (Op::Call, _) if name.starts_with("llvm.mem") && user.operand(3).as_int() == Some(0) => {
                        user.operand(2).as_int()?
                    }
                    _ => return None,
                };
                accesses.push(LocalAccess { instruction: user, operand: index, size });
            }
        }
        Some(accesses)
    }

    pub(crate) fn address(&self) -> Value {
        self.instruction.operand(self.operand)
    }

    /// In bytes, from the variable's start.
    pub(crate) fn offset(&self, module: &Module) -> Polynomial {
        Polynomial::of_address(module, self.address(), Products::Opaque).1
    }

    pub(crate) fn is_write(&self) -> bool {
        self.instruction.is(Op::Store) || self.instruction.is(Op::Call) && self.operand == 0
    }
}

/// The calls that begin and end the lifetime of `variable`.
pub(crate) fn lifetime_markers(variable: Value) -> Vec<Value> {
    let is_marker = |user: &Value| user.callee().is_some_and(|callee| callee.name().starts_with("llvm.lifetime."));
    variable.users().into_iter().filter(is_marker).collect()
}

/// The alignment `offset` bytes past an address that has `align`.
pub(crate) fn aligned_at(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}
