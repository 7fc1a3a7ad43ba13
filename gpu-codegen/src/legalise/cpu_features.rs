//! Answers `is_x86_feature_detected!`, which crates use to choose an implementation.
//!
//! The GPU has no x86 feature, so they take their portable paths. The exception is F16C, whose two conversions are
//! one instruction each on a GPU too, where `half`'s portable code takes hundreds.

use crate::ir::Op;
use crate::kernel::Kernel;

/// The bit by which a word of the standard library's cache says that it is filled in.
const FILLED: u64 = 1 << 63;

pub(super) fn lower(kernel: &Kernel) {
    let module = &kernel.module;
    let is_cache =
        |variable: &crate::ir::Value| variable.is_declaration() && variable.path().ends_with("detect::cache::CACHE");
    let Some(cache) = module.variables().into_iter().find(is_cache) else { return };
    for load in module.instructions().into_iter().filter(|instruction| instruction.is(Op::Load)) {
        if module.base_of(load.operand(0)).0 == cache && load.ty().int_bits() == Some(64) {
            let asks_f16c =
                load.frames().filter_map(|frame| frame.subprogram()).any(|function| function.name() == "f16c");
            load.replace(load.ty().constant(if asks_f16c { u64::MAX } else { FILLED }.into()));
        }
    }
}
