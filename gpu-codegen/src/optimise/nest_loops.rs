//! Makes two nested loops of one that counts through a run, and then moves on to the next run.
//!
//! ```text
//! loop {                                          loop {
//!     if i < end { body(i); i += 1 }      =>          while i < end { body(i); i += 1 }
//!     else { (i, end) = next()? }                     (i, end) = next()?
//! }                                               }
//! ```
//!
//! That is a `for` over `flat_map` or `flatten`. The inner loop has a trip count, so it can lose its checks and unroll.

use super::control_flow::{join_edges, set_incoming};
use crate::analysis::{Flow, checks::Cold, effects::is_collective, induction::SimpleLoop};
use crate::ir::{Block, Op, Value};
use crate::kernel::Kernel;

/// Returns whether there were any.
pub(crate) fn run(kernel: &Kernel) -> bool {
    let (flow, cold) = (Flow::of(kernel.entry()), Cold::of(kernel.entry()));
    let loops = flow.loops().iter().filter(|cycle| !cold.contains(cycle.header)).filter_map(SimpleLoop::of);
    let found = loops.into_iter().find_map(|simple| Some((simple, steps(simple)?)));
    found.map(|(simple, steps)| nest(simple, &steps)).is_some()
}

/// The predecessors of the latch that advance within a run, if there are others too.
fn steps(SimpleLoop { cycle, latch, .. }: SimpleLoop) -> Option<Vec<Block>> {
    let (header, test) = (cycle.header, cycle.header.terminator().condition()?);
    let [left, right] = test.operands_of(Op::ICmp)?;
    let is_variable = |value: Value| value.instruction_op() == Some(Op::Phi) && value.block() == header;
    let advances = |from: Block, counter: Value, end: Value| {
        let next = passed_on(counter, from, latch);
        let step = next.operands_of(Op::Add).or(next.operands_of(Op::Gep));
        is_variable(counter)
            && step.is_some_and(|[before, step]| before == counter && step.is_constant())
            && (!cycle.defines(end) || is_variable(end) && passed_on(end, from, latch) == end)
    };
    let (steps, others): (Vec<_>, Vec<_>) =
        latch.predecessors().into_iter().partition(|&from| advances(from, left, right) || advances(from, right, left));
    let is_it = latch.after_phis() == latch.terminator()
        && latch.successors() == [header]
        && header.successors().into_iter().all(|next| cycle.contains(next))
        && !steps.is_empty()
        && !others.is_empty()
        && !cycle.blocks.iter().flat_map(|block| block.instructions()).any(is_convergent);
    is_it.then_some(steps)
}

/// Threads that were in one iteration may be in different ones of the nest, so none may wait for another.
fn is_convergent(instruction: Value) -> bool {
    is_collective(instruction)
        || instruction.is(Op::Call) && (instruction.is_convergent_call() || instruction.has("convergent"))
}

/// What `phi`, of the header, is in the iteration after one that reaches the latch from `from`.
fn passed_on(phi: Value, from: Block, latch: Block) -> Value {
    let through = |value: Value, block: Block, source: Block| {
        let entries = if value.instruction_op() == Some(Op::Phi) && value.block() == block {
            value.incoming()
        } else {
            Vec::new()
        };
        entries.into_iter().find(|&(_, each)| each == source).map_or(value, |(value, _)| value)
    };
    through(through(phi, latch.successors()[0], latch), latch, from)
}

fn nest(SimpleLoop { cycle, entry, latch }: SimpleLoop, steps: &[Block]) {
    let (header, inner_latch) = (cycle.header, join_edges(steps, latch));
    header.phis().into_iter().for_each(|phi| phi.add_incoming(passed_on(phi, inner_latch, latch), inner_latch));
    for phi in latch.phis() {
        set_incoming(phi, phi.incoming().into_iter().filter(|&(_, from)| from != inner_latch));
    }
    inner_latch.redirect(latch, header);
    // A hint is meant for the body. Any other metadata only says that LLVM has peeled the loop.
    latch.terminator().move_loop_metadata(inner_latch.terminator());
    join_edges(&[entry, latch], header);
}
