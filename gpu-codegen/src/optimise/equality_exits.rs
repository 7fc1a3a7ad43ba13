//! Ends a counted loop by `==` in place of `<`, where they say the same. That is LLVM's usual form, which we turn off
//! for the sake of checks, and ptxas can spill a little less in it.

use crate::analysis::induction::{CounterTest, SimpleLoop};
use crate::analysis::{Flow, clause::Clause, ranges::Ranges};
use crate::ir::{Builder, Compare};
use crate::kernel::Kernel;

pub(crate) fn run(kernel: &Kernel) {
    let flow = Flow::of(kernel.entry());
    let (mut ranges, mut chosen) = (Ranges::new(kernel, &flow), Vec::new());
    for simple in flow.loops().iter().filter_map(SimpleLoop::of) {
        if let Some(clause) = simple.backedge_condition()
            && let Some(test) = simple.counter_test(clause).filter(|test| test.how != Compare::Ne)
            && (counts_to_nonzero(simple, test)
                || ranges.as_inequality(simple, CounterTest { how: Compare::Ne, ..test }).how == test.how)
        {
            chosen.push((simple, test));
        }
    }
    for (SimpleLoop { cycle, latch, .. }, CounterTest { counter, limit, .. }) in chosen {
        let Some(exit) = latch.successors().into_iter().find(|&next| next != cycle.header) else { continue };
        let (old, builder) = (latch.terminator(), Builder::before(latch.terminator()));
        old.move_loop_metadata(builder.branch(builder.compare(Compare::Eq, counter, limit), exit, cycle.header));
        old.erase();
    }
}

/// `0..limit`, which is entered only if `limit != 0`.
fn counts_to_nonzero(simple: SimpleLoop, test @ CounterTest { variable, how, limit, .. }: CounterTest) -> bool {
    let is_guard = |clause: Clause| clause.comparison() == Some((limit, Compare::Ne, limit.ty().zero()));
    (variable.start.as_int(), variable.step.as_int(), how) == (Some(0), Some(1), Compare::Ult)
        && test.tests_next()
        && Clause::on_edge(simple.entry, simple.cycle.header).into_iter().any(is_guard)
}
