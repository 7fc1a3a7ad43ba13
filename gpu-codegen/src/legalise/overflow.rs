//! Makes arithmetic wrap in the code that a dependency's debug build compiled with overflow checks.
//!
//! ```text
//! %sum, %wrapped = uadd.with.overflow(%a, %b)   =>   %sum, %wrapped = uadd.with.overflow(%a, %b)
//! br i1 %wrapped, label %panic, label %next          br i1 false, label %panic, label %next
//! ```
//!
//! Unoptimised code computes the wrapped result whatever the check finds. Once LLVM has optimised such code, it may
//! rely on a check, which then has to stay.

use crate::ir::{AttributeIndex, Value};
use crate::kernel::Kernel;

const OPERATIONS: [&str; 6] = ["add", "sub", "mul", "neg", "shl", "shr"];

pub(crate) fn run(kernel: &Kernel) {
    let is_overflow = |function: &Value| {
        let path = function.path();
        let name = path.strip_prefix("core::panicking::panic_const::panic_const_");
        name.and_then(|name| name.strip_suffix("_overflow")).is_some_and(|name| OPERATIONS.contains(&name))
    };
    let panics = kernel.module.functions().into_iter().filter(|function| function.has("noreturn")).filter(is_overflow);
    // rustc adds `noundef` to a call's arguments only when it optimises.
    let is_unoptimised =
        |call: &Value| call.is_instruction() && call.number(AttributeIndex::Parameter(0), "noundef").is_none();
    for panic in panics.flat_map(Value::users).filter(is_unoptimised).map(Value::block) {
        for check in panic.predecessors() {
            if let (Some(condition), [first, _]) = (check.terminator().condition(), &check.successors()[..]) {
                check.terminator().set_operand(0, condition.ty().constant((*first != panic).into()));
            }
        }
    }
}
