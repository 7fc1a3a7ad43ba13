//! Says in plain words what a function that only the host can run would have done.

use crate::ir::Value;

pub(crate) struct Reason {
    /// Follows "kernel `name`".
    pub(crate) does: &'static str,
    pub(crate) help: &'static str,
}

/// The first entry with a piece of the function's path applies.
const REASONS: [(&[&str], Reason); 6] = [
    (
        &["std::io::stdio::_print", "std::io::stdio::_eprint"],
        Reason { does: "prints with the standard library, which a GPU cannot", help: "use `warploom::println!`" },
    ),
    (
        &["std::sys::thread_local", "std::thread::local"],
        Reason { does: "uses a thread-local variable, which a GPU does not have", help: "use a local variable" },
    ),
    (
        &["std::time", "std::sys::time", "std::sys::pal::unix::time"],
        Reason {
            does: "reads the host's clock, which a GPU cannot",
            help: "use the GPU's clock, or time the launch from the host",
        },
    ),
    (
        &["std::io", "std::fs", "std::net", "std::sys::fs", "std::sys::stdio", "std::sys::net"],
        Reason { does: "does I/O, which a GPU cannot", help: "do it on the host, and pass the data in a buffer" },
    ),
    (
        &["__rust_alloc", "__rust_dealloc", "__rust_realloc", "__rust_no_alloc_shim", "alloc::"],
        Reason { does: "uses the heap, which a kernel does not have", help: "use an array, shared memory or a buffer" },
    ),
    (
        &["std::", "std_detect::"],
        Reason { does: "needs the operating system, which a GPU does not have", help: "do this on the host" },
    ),
];

pub(crate) fn reason(global: Value) -> Option<&'static Reason> {
    let path = global.path();
    // At the start of a path: `my_std::f` and `core::alloc::Layout` are neither `std` nor `alloc`.
    let begins = |piece: &str, index: usize| {
        let joined = path[..index].ends_with(|c: char| c.is_alphanumeric() || c == '_' || c == ':');
        !joined || piece.starts_with("__rust")
    };
    let mentions = |piece: &&str| path.match_indices(piece).any(|(index, _)| begins(piece, index));
    REASONS.iter().find(|(pieces, _)| pieces.iter().any(mentions)).map(|(_, reason)| reason)
}

/// Whether linking `global` could only lead deeper into the host.
pub(crate) fn is_host_only(global: Value) -> bool {
    reason(global).is_some()
}
