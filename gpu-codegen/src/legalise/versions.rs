//! Refuses device code from another version of Warploom, whose descriptors may have another layout or meaning.

use crate::{kernel::Kernel, marker, problem::Problem};

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    for (call, name) in marker::calls_to_any(&kernel.module, &["shared", "constant", "operation", marker::UNVERSIONED])
    {
        // The pass that lowers it reports one that is not constant.
        if name == marker::UNVERSIONED || kernel.module.data(call.operand(0)).is_some_and(marker::is_foreign) {
            return Err(kernel
                .refuse(call, "calls device code from another version of Warploom")
                .help("give both crates the same `warploom`; `cargo tree --duplicates` shows which they have"));
        }
    }
    Ok(())
}
