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
mod profile;
mod targets;
mod tensor;
mod variants;

use warploom::Device;

fn device() -> Device {
    Device::open().expect("there is always the simulator")
}
