//! Finds the calls to `gpu_device::marker`, which stand for GPU operations.

use crate::ir::{Module, Value};

const PREFIX: &str = "gpu_device::marker::";

/// The marker's own name, if `function` is one.
pub(crate) fn name(function: Value) -> Option<String> {
    let candidate = function.is_declaration() && function.name().contains("6marker");
    candidate.then(|| function.path().strip_prefix(PREFIX).map(str::to_owned))?
}

/// The calls to any of the markers `names`, in the order of the module's text, each with its marker's name.
pub(crate) fn calls_to_any<'n>(module: &Module, names: &[&'n str]) -> Vec<(Value, &'n str)> {
    let named = |function| Some((function, *names.iter().find(|&&wanted| Some(wanted) == name(function).as_deref())?));
    let markers: Vec<_> =
        module.functions().into_iter().filter(|function| function.is_used()).filter_map(named).collect();
    if markers.is_empty() {
        return Vec::new();
    }
    let marked = |call: Value| {
        let callee = call.callee()?;
        markers.iter().find(|(marker, _)| *marker == callee).map(|&(_, name)| (call, name))
    };
    module.instructions().into_iter().filter_map(marked).collect()
}

pub(crate) fn calls(module: &Module, name: &str) -> Vec<Value> {
    calls_to_any(module, &[name]).into_iter().map(|(call, _)| call).collect()
}
