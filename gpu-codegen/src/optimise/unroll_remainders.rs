//! Unrolls the remainder of a loop that was unrolled by four.
//!
//! If a whole warp has the same trip count, each copy keeps its exit. A loop over three channels or dimensions runs
//! nothing else.
//!
//! Where the trip counts differ, that is slower than the rolled remainder. But a short loop that only reads can do
//! without the exits: a thread that is done repeats its last iteration, on the same values. The loads then start
//! together.

use super::conditions::with_sense;
use super::full_unrolling::{Bound, unroll_fully};
use crate::analysis::clause::Clause;
use crate::analysis::effects::{Effect, effect};
use crate::analysis::induction::{CounterTest, SimpleLoop};
use crate::analysis::uniformity::{Level, Uniformity};
use crate::analysis::{Flow, checks::Cold};
use crate::ir::{Builder, Compare, Op, Value};
use crate::kernel::Kernel;

const MAX_TRIPS: u64 = 3;
/// In instructions.
const MAX_REPEATED: usize = 24;

/// Returns whether there were any.
pub(crate) fn run(kernel: &Kernel) -> bool {
    let (flow, cold) = (Flow::of(kernel.entry()), Cold::of(kernel.entry()));
    let loops = flow.loops().iter().filter(|cycle| !cold.contains(cycle.header)).filter_map(SimpleLoop::of);
    let remainders = Vec::from_iter(loops.filter(|&simple| is_remainder(simple, &flow)));
    if remainders.is_empty() {
        return false;
    }
    let uniformity = Uniformity::of(kernel, kernel.entry());
    let (uniform, mut repeatable): (Vec<_>, Vec<_>) =
        remainders.into_iter().partition(|simple| uniformity.value(simple.latch.terminator()) >= Level::Warp);
    repeatable.retain(|&simple| only_reads(simple));
    uniform.iter().for_each(|&simple| unroll_fully(&kernel.module, simple, MAX_TRIPS as usize, Bound::Assumed));
    repeatable.iter().for_each(|&simple| repeat_last_iteration(simple));
    !uniform.is_empty() || !repeatable.is_empty()
}

/// Whether the loop is one short block that loads and has no effects.
fn only_reads(SimpleLoop { cycle, latch, .. }: SimpleLoop) -> bool {
    let instructions = latch.instructions();
    cycle.blocks.len() == 1
        && instructions.len() <= MAX_REPEATED
        && instructions.iter().any(|each| each.is(Op::Load))
        && instructions.into_iter().all(|each| effect(each) == Effect::None)
}

fn repeat_last_iteration(simple @ SimpleLoop { entry, latch, .. }: SimpleLoop) {
    let Some(Clause { condition, holds }) = simple.backedge_condition() else { return };
    let (branch, builder) = (latch.terminator(), Builder::before(latch.terminator()));
    let goes_on = with_sense(&builder, condition, holds);
    for phi in latch.phis() {
        let index = phi.incoming().iter().position(|&(_, from)| from == latch).expect("it is the latch");
        phi.set_operand(index, builder.select(goes_on, phi.operand(index), phi));
    }
    let word = builder.int(32);
    let counter = Builder::before(latch.instructions()[0]).phi(word);
    let next = builder.binary(Op::Add, counter, word.constant(1));
    counter.add_incoming(word.zero(), entry);
    counter.add_incoming(next, latch);
    let how = if holds { Compare::Ne } else { Compare::Eq };
    branch.set_condition(builder.compare(how, next, word.constant(MAX_TRIPS.into())));
    Value::set_loop_metadata(&[branch], &[("llvm.loop.unroll.full", None)]);
}

/// Whether an innermost loop counts from zero to `n & 3`, and is one that the unroller made, and so skips
/// if that is zero.
fn is_remainder(simple: SimpleLoop, flow: &Flow) -> bool {
    let counts_remainder = |test @ CounterTest { variable, how, limit, .. }: CounterTest| {
        test.tests_next()
            && (variable.start.as_int(), variable.step.as_int(), how) == (Some(0), Some(1), Compare::Ne)
            && limit.operands_of(Op::And).is_some_and(|[_, mask]| mask.as_int() == Some(MAX_TRIPS))
    };
    simple.latch.terminator().is_from_unroller()
        && flow.is_innermost(simple.cycle)
        && simple.exit_tests().into_iter().any(counts_remainder)
}
