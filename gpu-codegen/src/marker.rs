//! Finds the calls to `gpu_device::marker`, which stand for GPU operations.

use crate::ir::{Data, Module, Value};

/// Stands for a marker of Warploom 0.1.0 that takes a descriptor. Those have no fingerprint.
pub(crate) const UNVERSIONED: &str = "unversioned";

/// The marker's own name, if `function` is one.
pub(crate) fn name(function: Value) -> Option<String> {
    if !(function.is_declaration() && function.name().contains("10gpu_device")) {
        return None;
    }
    match function.path().strip_prefix("gpu_device::")?.split_once("::")? {
        ("marker", "instance" | "shared" | "constant" | "operation") => Some(UNVERSIONED.into()),
        ("marker" | "versioned", name) => Some(name.into()),
        _ => None,
    }
}

/// `gpu_device`'s own module, without the bodies that its markers have for the host.
pub(crate) fn without_bodies(module: Module) -> Module {
    let is_marker = |each: &Value| {
        ["gpu_device::marker::", "gpu_device::versioned::"].iter().any(|start| each.path().starts_with(start))
    };
    for function in module.definitions().into_iter().filter(|each| each.has("noinline") && is_marker(each)) {
        function.replace_global(module.add_function(function.value_type()));
    }
    module
}

/// Whether another version of Warploom made `descriptor`.
pub(crate) fn is_foreign(descriptor: Data) -> bool {
    descriptor.u64() != Some(gpu_abi::FINGERPRINT)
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
