//! Step 4: LLVM's O3 with the NVPTX target machine, and our own passes around it.

mod null_checks;

use crate::{kernel::Kernel, problem::Problem};

/// A GPU wants far more unrolling than a CPU: it has no branch predictor, and hides latency with independent loads.
pub(crate) const LLVM_OPTIONS: &str = "-nvptx-short-ptr -unroll-threshold=2000 -unroll-partial-threshold=300 \
    -unroll-allow-partial -unroll-runtime -unroll-max-count=16";

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    null_checks::remove(&kernel.module);
    kernel.run("default<O3>")?;
    null_checks::remove(&kernel.module);
    kernel.run("function(infer-address-spaces,instcombine<no-verify-fixpoint>,simplifycfg)")
}
