//! Makes one loop of two that are nested, if the inner one only carries on from where it last stopped.
//!
//! ```text
//! loop {                                      loop {
//!     loop { x = next(); if p(x) break }  =>      x = next();
//!     body(x)                                     if p(x) { body(x) }
//! }                                           }
//! ```
//!
//! That is a `for` over `filter` or `filter_map`. Nested, each thread of a warp searches ahead on its own, and the warp
//! waits for the slowest at every item. Flat, they walk the items together, and the loop has a trip count.
//!
//! The outer header does nothing, so it is the same whether the inner backedges lead there or past it.

use crate::analysis::{Flow, Loop, effects::is_collective};
use crate::ir::{Block, Op, Value};
use crate::kernel::Kernel;

pub(crate) fn run(kernel: &Kernel) {
    for function in kernel.module.definitions() {
        loop {
            let flow = Flow::of(function);
            let mut nests = flow.loops().iter().filter_map(|outer| Some((outer.header, resumed_loop(outer, &flow)?)));
            let Some((header, inner)) = nests.next() else { break };
            merge(header, inner);
        }
    }
}

/// The loop that `outer` enters at once, and whose variables it merely holds from one visit to the next.
fn resumed_loop<'a>(outer: &Loop, flow: &'a Flow) -> Option<&'a Loop> {
    let header = outer.header;
    let [next] = header.successors()[..] else { return None };
    let inner = flow.loop_of(next).filter(|inner| inner.header == next && outer.encloses(inner))?;
    let is_held = |phi: Value| {
        let start = incoming_from(phi, header);
        start.instruction_op() == Some(Op::Phi) && start.block() == header && start.users() == [phi]
    };
    let is_resumed = header.after_phis() == header.terminator()
        && next.predecessors().into_iter().all(|from| from == header || inner.contains(from))
        && !inner.latches.iter().any(|latch| outer.latches.contains(latch))
        && !inner.backedges().into_iter().any(Value::has_loop_metadata)
        && !next.phis().is_empty()
        && next.phis().into_iter().all(is_held)
        && !outer.blocks.iter().flat_map(|block| block.instructions()).any(is_collective);
    is_resumed.then_some(inner)
}

fn incoming_from(phi: Value, source: Block) -> Value {
    phi.incoming().into_iter().find(|&(_, from)| from == source).map_or(phi, |(value, _)| value)
}

fn merge(header: Block, inner: &Loop) {
    let backedges = Vec::from_iter(inner.header.predecessors().into_iter().filter(|&from| from != header));
    let holders = Vec::from_iter(inner.header.phis().into_iter().map(|phi| incoming_from(phi, header)));
    for phi in header.phis().into_iter().filter(|phi| !holders.contains(phi)) {
        backedges.iter().for_each(|&from| phi.add_incoming(phi, from));
    }
    for (phi, holder) in inner.header.phis().into_iter().zip(holders) {
        backedges.iter().for_each(|&from| holder.add_incoming(incoming_from(phi, from), from));
        phi.replace(holder);
    }
    backedges.into_iter().for_each(|from| from.redirect(inner.header, header));
}
