//! Unrolls the remainder of a loop that was unrolled by four, if a whole warp has the same trip count.
//!
//! A loop over three channels or dimensions runs nothing else. Where the threads' trip counts differ, the rolled
//! remainder is faster.

use super::full_unrolling::{Bound, unroll_fully};
use crate::analysis::induction::{CounterTest, SimpleLoop};
use crate::analysis::uniformity::{Level, Uniformity};
use crate::analysis::{Flow, checks::Cold};
use crate::ir::{Compare, Op};
use crate::kernel::Kernel;

const MAX_TRIPS: u64 = 3;

/// Returns whether there were any.
pub(crate) fn run(kernel: &Kernel) -> bool {
    let (flow, cold) = (Flow::of(kernel.entry()), Cold::of(kernel.entry()));
    let loops = flow.loops().iter().filter(|cycle| !cold.contains(cycle.header)).filter_map(SimpleLoop::of);
    let mut remainders = Vec::from_iter(loops.filter(|&simple| is_remainder(simple, &flow)));
    if !remainders.is_empty() {
        let uniformity = Uniformity::of(kernel, kernel.entry());
        remainders.retain(|simple| uniformity.value(simple.latch.terminator()) >= Level::Warp);
    }
    remainders.iter().for_each(|&simple| unroll_fully(&kernel.module, simple, MAX_TRIPS as usize, Bound::Assumed));
    !remainders.is_empty()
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
        && !flow.loops().iter().any(|inner| simple.cycle.encloses(inner))
        && simple.exit_tests().into_iter().any(counts_remainder)
}
