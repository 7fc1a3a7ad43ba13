//! Makes a panic leave memory as the source has it at that point, if an output's elements may have invalid values.
//!
//! ```text
//! *out = Shape::Disc(r);   // a tag and a payload: two stores
//! check(i < len);
//! *out = Shape::Point;     // a tag
//! ```
//!
//! Where a panic reads no memory, the first tag is a dead store, and a failed check leaves the new payload under the
//! old tag. So in such a kernel the panic may read any memory, as a handler would after unwinding:
//!
//! - `panics` declares it so, and this pass removes each `noalias` that would still hide a `&mut T` from it.
//! - [`effect`](crate::analysis::effects::effect) keeps our guards from skipping a store.
//!
//! A thread then stops only where Rust lets it unwind, and every value is valid there. Two things could still stop it
//! elsewhere: a poll, and code that a dependency optimised for a panic that aborts. With either, a panic traps, after
//! which no memory can be read.

use crate::conventions::{ABORTS, PRECISE_PANICS};
use crate::ir::{AttributeIndex, Op, Value};
use crate::kernel::Kernel;

/// It runs before inlining hides where code came from.
pub(crate) fn note_aborts(kernel: &mut Kernel) {
    kernel.notes.has_aborting_code = kernel.module.definitions().iter().any(|function| function.has(ABORTS));
}

pub(crate) fn run(kernel: &mut Kernel) {
    if kernel.image.precise_outputs.is_empty() {
        return;
    }
    kernel.image.panic_traps |= kernel.notes.has_aborting_code;
    for function in kernel.module.definitions() {
        function.add_text(AttributeIndex::Function, PRECISE_PANICS, "");
        // The entry's are on its inputs.
        if function != kernel.entry() {
            remove_noalias(function, function.parameters().len());
        }
        let is_call = |each: &Value| each.is(Op::Call) && !each.callee().is_some_and(Value::is_intrinsic);
        for call in function.instructions().into_iter().filter(is_call) {
            call.remove_metadata("noalias");
            remove_noalias(call, call.arguments().len());
        }
    }
}

fn remove_noalias(function_or_call: Value, parameters: usize) {
    (0..parameters).for_each(|index| function_or_call.remove_at(AttributeIndex::Parameter(index), "noalias"));
}
