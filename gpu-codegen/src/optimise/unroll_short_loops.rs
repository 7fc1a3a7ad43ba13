//! Fully unrolls a loop whose trip count is not a constant but has a small bound, if it indexes a local array by its
//! counter. Each copy keeps its exit, and the array can stay in registers.

use super::full_unrolling::{Bound, is_local, unroll_fully};
use crate::analysis::effects::{Effect, effect};
use crate::analysis::induction::{CounterTest, SimpleLoop};
use crate::analysis::{Flow, checks::Cold, ranges::Ranges};
use crate::ir::{Compare, Op, Value};
use crate::kernel::Kernel;

const MAX_TRIPS: usize = 32;
/// In instructions once unrolled.
const MAX_SIZE: usize = 1500;

/// Returns whether there were any.
pub(crate) fn run(kernel: &Kernel) -> bool {
    let (flow, cold) = (Flow::of(kernel.entry()), Cold::of(kernel.entry()));
    let (mut ranges, mut chosen) = (Ranges::new(kernel, &flow), Vec::new());
    for simple in flow.loops().iter().filter(|cycle| !cold.contains(cycle.header)).filter_map(SimpleLoop::of) {
        let instructions = Vec::from_iter(simple.cycle.blocks.iter().flat_map(|block| block.instructions()));
        let mut indexing = instructions.iter().copied().filter(|&each| each.is(Op::Gep) && is_local(each)).peekable();
        let is_counter = |index: Value| follows_counters(simple, index, DEPTH);
        if indexing.peek().is_some()
            && indexing.all(|gep| gep.operands().into_iter().skip(1).all(is_counter))
            && !simple.has_constant_trip_count()
            && !simple.latch.terminator().forbids_unrolling()
            && flow.is_innermost(simple.cycle)
            && instructions.iter().all(|&each| effect(each) != Effect::Converges)
            && let Some(backedges) = max_backedge_count(simple, &mut ranges).filter(|&count| count < MAX_TRIPS as u64)
            && (backedges as usize + 1) * instructions.len() <= MAX_SIZE
        {
            chosen.push((simple, backedges as usize + 1));
        }
    }
    chosen.iter().for_each(|&(simple, trips)| unroll_fully(&kernel.module, simple, trips, Bound::Assumed));
    !chosen.is_empty()
}

fn max_backedge_count(simple: SimpleLoop, ranges: &mut Ranges) -> Option<u64> {
    // A counter that passed the limit would go on until it wrapped, which is undefined, if nothing else can end the
    // loop.
    let has_one_exit = simple.cycle.blocks.iter().all(|&block| {
        block.instructions().into_iter().all(|each| effect(each) <= Effect::Stores)
            && (block == simple.latch || block.successors().into_iter().all(|next| simple.cycle.contains(next)))
    });
    let by_ranges = ranges.max_backedge_count(simple);
    let by_limit = |test @ CounterTest { variable, how, limit, .. }: CounterTest| {
        let counts_up =
            how == Compare::Ne && test.tests_next() && variable.next.has_nuw() && variable.step.as_int()? == 1;
        let most = ranges.anywhere(limit);
        (has_one_exit && counts_up && most.fits_u32()).then(|| most.max.saturating_sub(1))
    };
    let is_alone = simple.backedge_condition().is_some_and(|clause| clause.split().len() == 1);
    simple.exit_tests().into_iter().filter(|_| is_alone).filter_map(by_limit).chain(by_ranges).min()
}

/// How many instructions deep an index is read.
const DEPTH: usize = 6;

/// Whether `index` is a constant in each iteration.
fn follows_counters(simple: SimpleLoop, index: Value, depth: usize) -> bool {
    if let Some(variable) = simple.variable(index) {
        return variable.start.is_constant() && variable.step.is_constant();
    }
    let is_arithmetic = matches!(
        index.instruction_op(),
        Some(Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Or | Op::ZExt | Op::SExt | Op::Trunc)
    );
    index.is_constant()
        || is_arithmetic
            && depth > 0
            && index.operands().into_iter().all(|each| follows_counters(simple, each, depth - 1))
}
