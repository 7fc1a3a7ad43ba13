//! Recognises the functions through which `core` and `std` panic.

use crate::{conventions::ABSENT_FEATURE, ir::Value};

/// By the last part of the function's path. `{0}` is its first argument, a `usize`.
pub(crate) const FIXED: [(&str, &str); 22] = [
    ("panic_bounds_check", "index out of bounds: the len is {1} but the index is {0}"),
    ("slice_index_fail", "range end index {1} out of range for slice of length {2}"),
    ("slice_start_index_len_fail", "range start index {0} out of range for slice of length {1}"),
    ("slice_end_index_len_fail", "range end index {0} out of range for slice of length {1}"),
    ("slice_index_order_fail", "slice index starts at {0} but ends at {1}"),
    ("len_mismatch_fail", "copy_from_slice: source slice length ({1}) does not match destination slice length ({0})"),
    ("slice_error_fail", "byte range {2}..{3} is out of bounds or not on a char boundary in a str of length {1}"),
    ("panic_const_div_by_zero", "attempt to divide by zero"),
    ("panic_const_rem_by_zero", "attempt to calculate the remainder with a divisor of zero"),
    ("panic_const_div_overflow", "attempt to divide with overflow"),
    ("panic_const_rem_overflow", "attempt to calculate the remainder with overflow"),
    ("panic_for_nonpositive_argument", "argument of integer logarithm must be positive"),
    ("panic_already_borrowed", "RefCell already borrowed"),
    ("panic_already_mutably_borrowed", "RefCell already mutably borrowed"),
    ("panic_explicit", "explicit panic"),
    ("panic_default_msg", "explicit panic"),
    ("unreachable_default_msg", "internal error: entered unreachable code"),
    ("todo_default_msg", "not yet implemented"),
    ("unimplemented_default_msg", "not implemented"),
    ("abort", "the kernel aborted"),
    ("llvm.trap", "the kernel aborted"),
    (ABSENT_FEATURE, "the kernel reached code for a feature of the CPU, though it was told that there is none"),
];

/// Those whose first two arguments are the message.
pub(crate) const WITH_TEXT: [&str; 5] =
    ["panic", "panic_nounwind", "panic_nounwind_nobacktrace", "expect_failed", "begin_panic"];
const OTHERS: [&str; 5] = ["panic_fmt", "panic_nounwind_fmt", "unwrap_failed", "unwrap_failed_inner", "assert_failed"];

/// Checks that a dependency's debug build adds for undefined behaviour, and that its release build would not have.
const DEBUG_CHECKS: [&str; 4] = [
    "panic_misaligned_pointer_dereference",
    "panic_null_pointer_dereference",
    "panic_null_reference_constructed",
    "panic_invalid_enum_construction",
];

/// Whether a call to `function` is a panic, whatever its body would do.
pub(crate) fn is_panic(function: Value) -> bool {
    if !function.has("noreturn") || function.is_intrinsic() {
        return false;
    }
    let path = function.path();
    ["core::", "<core::", "std::panicking::", "std::rt::", "std::process::abort"]
        .iter()
        .any(|start| path.starts_with(start))
}

/// Whether `function` is a panic that needs no body. Those of `core`'s others lead to one that does not.
pub(crate) fn is_plain_panic(function: Value) -> bool {
    is_panic(function) && (is_known(&function.path()) || is_debug_check(&function.path()))
}

pub(crate) fn is_debug_check(path: &str) -> bool {
    DEBUG_CHECKS.iter().any(|check| path.ends_with(check))
}

/// The function's own name and its generic arguments.
pub(crate) fn split(path: &str) -> (&str, &str) {
    let (path, generics) = crate::source::split_generics(path);
    (path.rsplit("::").next().unwrap_or(path), generics)
}

/// Whether the arguments of the panic function at `path` say what its message is.
pub(crate) fn is_known(path: &str) -> bool {
    let (name, generics) = split(path);
    // From Rust 1.101, `Result`'s takes the error by value, and is a wrapper of `unwrap_failed_inner`.
    let is_wrapper = name == "unwrap_failed" && !generics.is_empty();
    !is_wrapper && FIXED.iter().map(|(name, _)| name).chain(&WITH_TEXT).chain(&OTHERS).any(|known| *known == name)
}
