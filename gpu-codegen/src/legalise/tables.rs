//! Turns the tables of relative offsets that position-independent host code uses back into tables of pointers.
//!
//! ```text
//! @table = [i32 (@a - @table), i32 (@b - @table)]   =>   @copy = [ptr @a, ptr @b]
//! llvm.load.relative(@table, %offset)                    load ptr, (@copy + 2 * %offset)
//! ```
//!
//! PTX cannot initialise a variable with the difference of two addresses.

use crate::ir::{Builder, Op, Space, Value};
use crate::kernel::Kernel;

pub(crate) fn run(kernel: &Kernel) {
    let module = &kernel.module;
    let loaders = module.functions().into_iter().filter(|function| function.name().starts_with("llvm.load.relative"));
    for call in loaders.flat_map(Value::calls) {
        let table = call.operand(0);
        let entries = table.is_variable().then(|| table.initialiser()).flatten().map(Value::operands);
        let Some(targets) = entries.and_then(|entries| entries.into_iter().map(target).collect::<Option<Vec<_>>>())
        else {
            continue;
        };
        let pointers = module.pointer(Space::Generic).constant_array(&targets);
        let copy = module.add_variable("", pointers.ty(), Space::Generic).aligned(8);
        copy.set_initialiser(pointers);
        copy.make_immutable();
        copy.make_internal();
        // An offset has four bytes, and a pointer eight.
        let builder = Builder::before(call);
        let offset = builder.resize(call.operand(1), builder.int(64), true);
        call.replace(builder.load(call.ty(), builder.advance(copy, builder.binary(Op::Add, offset, offset))));
    }
}

/// The `target` of `trunc(ptrtoint(target) - ptrtoint(table))`.
fn target(entry: Value) -> Option<Value> {
    [Op::Trunc, Op::Sub, Op::PtrToInt].into_iter().try_fold(entry, |value, op| value.is(op).then(|| value.operand(0)))
}
