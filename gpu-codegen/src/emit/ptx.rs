//! Has LLVM's NVPTX back end write the PTX. It runs more passes of its own over the module.

use crate::ir::Machine;
use crate::{kernel::Kernel, problem::Problem};

pub(crate) fn run(kernel: &mut Kernel) -> Result<(), Problem> {
    kernel.module.verify()?;
    let arch = kernel.image.arch;
    kernel.image.ptx = Machine::new(arch, kernel.notes.ptx_version.max(arch.ptx_version()))?.emit(&kernel.module)?;
    Ok(())
}
