//! Gets the sine and the cosine of one value from one call, which reduces the argument once.
//!
//! ```text
//! s = __nv_sinf(x); …; c = __nv_cosf(x)   =>   __nv_sincosf(x, &s, &c); …
//! ```
//!
//! Rust's `sin_cos` is such a pair. One call must dominate the other, so that no path gains a reduction.

use crate::analysis::Flow;
use crate::ir::{Builder, Module, Space, Value};
use rustc_hash::FxHashMap;

pub(super) fn run(module: &Module) {
    for suffix in ["f", ""] {
        let [Some(sin), Some(cos)] = ["sin", "cos"].map(|name| module.function(&format!("__nv_{name}{suffix}"))) else {
            continue;
        };
        for function in module.definitions() {
            for (first, second) in pairs(function, [sin, cos]) {
                let calls = if first.callee() == Some(sin) { [first, second] } else { [second, first] };
                let (x, pointer) = (first.operand(0), module.pointer(Space::Generic));
                let both = module
                    .declare(&format!("__nv_sincos{suffix}"), module.void().function(&[x.ty(), pointer, pointer]));
                let results = calls.map(|_| Builder::before(function.blocks()[0].after_phis()).alloca(x.ty()));
                let builder = Builder::before(first);
                builder.call(both, &[x, results[0], results[1]]);
                let results = results.map(|result| builder.load(x.ty(), result));
                calls.into_iter().zip(results).for_each(|(call, result)| call.replace(result));
            }
        }
    }
}

/// Calls to both `callees` with one argument, of which the first dominates the second. No call is in two pairs.
fn pairs(function: Value, callees: [Value; 2]) -> Vec<(Value, Value)> {
    let flow = Flow::of(function);
    let (mut unpaired, mut pairs) = (FxHashMap::<Value, Vec<Value>>::default(), Vec::new());
    for call in flow.instructions() {
        if call.callee().is_some_and(|callee| callees.contains(&callee)) {
            let earlier = unpaired.entry(call.operand(0)).or_default();
            let is_partner =
                |each: &Value| each.callee() != call.callee() && flow.dominates(each.block(), call.block());
            match earlier.iter().position(is_partner) {
                Some(index) => pairs.push((earlier.remove(index), call)),
                None => earlier.push(call),
            }
        }
    }
    pairs
}
