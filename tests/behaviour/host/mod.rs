//! The host side: memory, streams, panics, threads, constants, graphs and interop.

mod bad_input;
mod constants;
#[cfg(feature = "dlpack")]
mod dependent;
mod dlpack;
mod foreign;
mod graphs;
mod interop;
mod kernels;
mod memory;
mod panics;
mod peers;
mod streams;
mod threads;
mod tuning;
mod waits;

use warploom::{Device, ErrorKind, Result};

/// Rounds of `kernels::dawdle` that hold a GPU for about a millisecond, so that work which fails to wait comes too
/// soon.
fn delay(gpu: &Device) -> u32 {
    if gpu.is_simulator() { 1 } else { 60_000 }
}

/// Checks that `result` is an error of this kind whose message has all of these parts.
#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, parts: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(error.message().contains(part), "`{part}` is not in: {error}");
    }
}
