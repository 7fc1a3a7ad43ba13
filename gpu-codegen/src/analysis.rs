//! What passes know about the IR. Nothing here changes it.

mod flow;
pub(crate) mod host_only;
pub(crate) mod panic_functions;

pub(crate) use flow::{Flow, Loop};
