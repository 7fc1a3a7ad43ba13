//! Answers `is_x86_feature_detected!` and `is_aarch64_feature_detected!`, which crates use to choose an implementation.
//!
//! The GPU has none of a CPU's features, so they take their portable paths. The exception is half precision, whose
//! conversions are one instruction each on a GPU too, where portable code takes hundreds.

use crate::ir::Op;
use crate::kernel::Kernel;

/// The bit by which a word of the standard library's cache says that it is initialised.
const INITIALISED: u64 = 1 << 63;

pub(crate) fn run(kernel: &Kernel) {
    let (module, feature) = (&kernel.module, kernel.instance.cpu.half_precision_feature());
    let is_cache =
        |variable: &crate::ir::Value| variable.is_declaration() && variable.path().ends_with("detect::cache::CACHE");
    let Some(cache) = module.variables().into_iter().find(is_cache) else { return };
    for load in module.instructions().into_iter().filter(|instruction| instruction.is(Op::Load)) {
        if module.base_of(load.operand(0)).0 == cache && load.ty().int_bits() == Some(64) {
            // The macro calls a function that is named after the feature.
            let is_present =
                load.frames().filter_map(|frame| frame.subprogram()).any(|function| function.name() == feature);
            load.replace(load.ty().constant(if is_present { u64::MAX } else { INITIALISED }.into()));
        }
    }
}
