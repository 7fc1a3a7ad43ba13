//! Removes the checks that the arguments and the grid decide, and leaves a proof for the host to complete.
//!
//! A launch for which the proof fails runs code that has all its checks. So a wrong choice of checks costs only speed,
//! but the sets must be right: [`sets`] says what they rest on.

mod facts;
mod loops;
mod sets;
mod steps;
mod sum;

use super::{Check, Cold};
use crate::ir::Flow;
use crate::kernel::Kernel;
use gpu_model::proof::Proof;
use sets::Sets;

/// Returns the proof, if any check is gone.
pub(in crate::optimise) fn run(kernel: &Kernel) -> Option<Proof> {
    let (flow, cold) = (Flow::of(kernel.entry()), Cold::of(kernel.entry()));
    let mut sets = Sets::new(kernel, &flow, &cold);
    let checks = flow.blocks.iter().filter(|&&block| !cold.contains(block)).filter_map(|&block| cold.check(block));
    let mut prove = |check: Check| {
        let proved: Vec<_> =
            check.clauses.iter().copied().filter(|&clause| sets.prove(clause, check.branch.block())).collect();
        (!proved.is_empty()).then_some((check, proved))
    };
    let proved: Vec<_> = checks.filter_map(&mut prove).collect();
    proved.iter().for_each(|(check, clauses)| check.settle(clauses));
    (!proved.is_empty()).then(|| sets.steps.into_proof())
}
