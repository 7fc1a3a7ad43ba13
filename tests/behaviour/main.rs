//! What kernels and the runtime do, on whichever device `WARPLOOM_DEVICE` chooses, against results from the CPU.

mod basics;
mod bounds;
mod budgets;
mod checks;
mod forms;
mod handover;
mod host;
mod launch_shapes;
mod library;
mod marks;
mod memory_model;
mod parameters;
mod profile;
mod report_names;
mod targets;
mod tensor;
mod variants;

use warploom::{Device, ErrorKind, Result};

fn device() -> Device {
    Device::open().expect("there is always the simulator")
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.err().expect("it should have failed");
    assert!(error.kind() == kind && error.message().contains(words), "{:?}: {error}", error.kind());
}
