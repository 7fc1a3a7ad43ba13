//! Removes the checks that the arguments and the grid decide, and leaves a proof for the host to complete.
//!
//! A launch for which the proof fails runs code that has all its checks. So a wrong choice of checks costs only speed,
//! but the sets must be right: [`sets`] says what they rest on.

mod facts;
mod loops;
mod sets;
mod steps;
mod sum;
mod widths;

use super::{Check, Cold};
use crate::analysis::Flow;
use crate::{kernel::Kernel, problem::Problem};
use sets::Sets;

pub(crate) fn run(kernel: &mut Kernel) -> Result<bool, Problem> {
    let (flow, cold) = (Flow::of(kernel.entry()), Cold::of(kernel.entry()));
    let mut sets = Sets::new(kernel, &flow, &cold);
    let checks = flow.blocks.iter().filter(|&&block| !cold.contains(block)).filter_map(|&block| cold.check(block));
    let mut prove = |check: Check| {
        let proved: Vec<_> =
            check.clauses.iter().copied().filter(|&clause| sets.prove(clause, check.branch.block())).collect();
        (!proved.is_empty()).then_some((check, proved))
    };
    let proved: Vec<_> = checks.filter_map(&mut prove).collect();
    let fitting = widths::choose(&mut sets, &flow, &cold);
    let has_changed = !proved.is_empty() || !fitting.is_empty();
    proved.iter().for_each(|(check, clauses)| check.settle(clauses));
    fitting.into_iter().try_for_each(|each| each.narrow(&kernel.module))?;
    kernel.notes.proof = has_changed.then(|| sets.steps.into_proof());
    Ok(has_changed)
}
