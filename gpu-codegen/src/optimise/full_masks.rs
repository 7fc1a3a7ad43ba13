//! Gives a shuffle the full mask where the whole warp is known to run it together.
//!
//! A tile's or a group's mask differs from lane to lane, so ptxas must test whether the warp has converged, and have a
//! second path for when it has not. The mask only says whom to wait for: the lane that is read is in it either way.

use crate::analysis::Flow;
use crate::analysis::effects::{Effect, effect};
use crate::analysis::uniformity::{Level, Uniformity};
use crate::ir::Value;
use crate::kernel::Kernel;
use gpu_model::WARP_SIZE;

pub(crate) fn run(kernel: &Kernel) {
    let has_own_mask = |each: &Value| {
        each.callee().is_some_and(|callee| callee.name().starts_with("llvm.nvvm.shfl.sync."))
            && !each.operand(0).is_constant()
    };
    let shuffles = Vec::from_iter(kernel.entry().instructions().into_iter().filter(has_own_mask));
    if shuffles.is_empty() || !kernel.instance.threads().is_multiple_of(WARP_SIZE) {
        return;
    }
    // A tile that holds a lock must not wait at a shuffle for one that spins on it.
    let flow = Flow::of(kernel.entry());
    let mut in_loops = flow.instructions().into_iter().filter(|each| flow.loop_of(each.block()).is_some());
    if in_loops.any(|each| each.is_used() && effect(each) == Effect::Other) {
        return;
    }
    let uniformity = Uniformity::of(kernel, kernel.entry());
    for shuffle in shuffles.into_iter().filter(|shuffle| uniformity.block(shuffle.block()) >= Level::Warp) {
        shuffle.set_operand(0, kernel.module.int(32).constant(u32::MAX.into()));
    }
}
