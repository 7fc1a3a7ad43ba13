//! Notes what later passes must know of the functions that a dependency compiled for the host.

use crate::conventions::{ABORTS, PRECOMPILED};
use crate::ir::{AttributeIndex, LineTable, Module, Op, Value};
use crate::marker;
use rustc_hash::FxHashSet;

/// Their landing pads are already gone.
pub(crate) fn note(module: &Module, functions: &[Value]) {
    if functions.is_empty() {
        return;
    }
    let (frames, panicking) = (LineTable::add(module, "dependencies"), that_may_panic(module));
    for &function in functions {
        frames.add_frame(function);
        let is_exclusive =
            |each: Value| each.has_parameter_attribute("noalias") && !each.has_parameter_attribute("readonly");
        let has_exclusive = function.parameters().into_iter().any(is_exclusive);
        for call in calls(function) {
            let callee = call.callee();
            if callee.and_then(marker::name).is_some() {
                call.add_text(AttributeIndex::Function, PRECOMPILED, "");
            }
            // The host's optimiser drops a store through a `&mut` that only an unwinding from this call could have
            // seen.
            let cannot_unwind = [function, call].into_iter().chain(callee).any(|each| each.has("nounwind"));
            let may_panic = callee.is_none_or(|callee| panicking.contains(&callee));
            if cannot_unwind && may_panic && (has_exclusive || call.has_metadata("noalias")) {
                function.add_text(AttributeIndex::Function, ABORTS, "");
            }
        }
    }
}

fn calls(function: Value) -> impl Iterator<Item = Value> {
    function.instructions().into_iter().filter(|each| each.is(Op::Call) && !each.is_asm())
}

/// A Rust function whose body is not here is taken to, and so is any call through a pointer.
fn that_may_panic(module: &Module) -> FxHashSet<Value> {
    let is_unknown = |each: Value| each.is_declaration() && super::is_rust(each) && marker::name(each).is_none();
    let starts =
        |&each: &Value| each.has("noreturn") || is_unknown(each) || calls(each).any(|call| call.callee().is_none());
    let (mut pending, mut found) =
        (Vec::from_iter(module.functions().into_iter().filter(starts)), FxHashSet::default());
    while let Some(function) = pending.pop() {
        if found.insert(function) {
            pending.extend(function.calls().into_iter().map(|call| call.block().function()));
        }
    }
    found
}
