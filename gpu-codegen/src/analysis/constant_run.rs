//! Runs a loop at build time. That finds the trip count of one which has no counter: one over `flat_map` or `chain`, or
//! one that halves a stride.

use super::{Flow, checks::Cold, evaluation::Evaluation, induction::SimpleLoop};
use crate::ir::{Builder, Op, Value};
use rustc_hash::FxHashSet;

pub(crate) struct ConstantRun {
    /// The most iterations that can begin.
    pub(crate) trip_count: usize,
    /// The instructions that run in all iterations together, apart from those that give constants.
    pub(crate) size: usize,
    /// The instructions that some iteration runs without knowing their value.
    pub(crate) unknown: FxHashSet<Value>,
}

impl ConstantRun {
    /// `None` if the loop may go on for longer, or its size would pass the limit.
    pub(crate) fn of(simple: SimpleLoop, flow: &Flow, cold: &Cold, max_trips: usize, max_size: usize) -> Option<Self> {
        let SimpleLoop { cycle, entry, latch } = simple;
        let folder = &Builder::before(latch.terminator());
        let mut run = ConstantRun { trip_count: 0, size: 0, unknown: FxHashSet::default() };
        let mut last = Evaluation::new(folder);
        last.edges.insert((entry, cycle.header));
        while last.reaches(cycle.header) {
            let mut next = Evaluation::new(folder);
            for &block in cycle.blocks.iter().filter(|&&block| !cold.contains(block)) {
                if block == cycle.header {
                    next.values.extend(last.phis(block));
                } else if !next.reaches(block) && flow.is_entered_in_order(block) {
                    continue;
                } else if flow.is_entered_in_order(block) {
                    next.values.extend(next.phis(block));
                }
                let unknown = next.run(block);
                run.size += unknown.iter().filter(|each| !matches!(each.op(), Some(Op::Phi | Op::Branch))).count();
                run.unknown.extend(unknown);
            }
            // Nothing has changed, so nothing will.
            let is_stuck = next.values == last.values && next.edges == last.edges;
            (last, run.trip_count) = (next, run.trip_count + 1);
            if is_stuck || run.trip_count > max_trips || run.size > max_size {
                return None;
            }
        }
        Some(run)
    }
}
