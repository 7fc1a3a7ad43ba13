//! Gives everything a name that PTX accepts and that a person can read in a profiler.

use crate::conventions::symbol;
use crate::ir::Space;
use crate::kernel::Kernel;

/// What ptxas does not take as a name, and the names that LLVM gives special treatment.
const RESERVED: [&str; 8] = ["_", "A7", "WARP_SZ", "function_name", "inlined_at", "malloc", "free", "vprintf"];

pub(crate) fn run(kernel: &mut Kernel) {
    let entry = kernel.entry();
    let is_ours = |global: &crate::ir::Value| !global.is_function() || !global.is_declaration();
    let globals = kernel.module.globals().into_iter().filter(is_ours);
    // The runtime finds constants and shared variables by the names that they already have.
    let is_named = |global: crate::ir::Value| {
        [Space::Constant, Space::Shared].iter().any(|&space| global.ty().is_pointer_in(space))
    };
    let renamed: Vec<_> = globals.filter(|&global| global != entry && !is_named(global)).collect();
    let stems: Vec<String> = renamed.iter().map(|global| stem(&global.path())).collect();
    renamed.iter().for_each(|global| global.set_name(""));

    let name = symbol(&kernel.instance.function);
    entry.set_name(&if RESERVED.contains(&&*name) { format!("{name}_kernel") } else { name });
    kernel.image.entry = entry.name();
    for (index, (global, stem)) in renamed.into_iter().zip(stems).enumerate() {
        // No Rust name has a `$`, so none of these is the entry's.
        global.set_name(&format!("{stem}${index}"));
    }
}

/// The last two parts of a path, without generics.
fn stem(path: &str) -> String {
    if path.is_empty() || path.starts_with("alloc_") {
        return "data".into();
    }
    let words: Vec<&str> = path.split("::<").next().unwrap_or(path).split("::").collect();
    symbol(&words[words.len().saturating_sub(2)..].join("_"))
}
