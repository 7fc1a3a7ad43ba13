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
//! It is also a loop with a `continue` in a dependency, which the host's optimiser has split in two and hoisted some
//! work out of.
//!
//! The outer header only computes from its own variables, which the inner backedges leave as they are. So it is the
//! same whether those lead there or past it.

use crate::analysis::{Flow, Loop, effects::is_collective, speculation};
use crate::ir::{Block, Builder, Op, Value};
use crate::kernel::Kernel;

/// Each iteration of the inner loop repeats up to this many instructions of the outer header.
const MAX_HOISTED: usize = 6;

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
        let (start, is_hoisted) =
            (incoming_from(phi, header), |user: Value| user.block() == header && !user.is(Op::Phi));
        start.instruction_op() == Some(Op::Phi)
            && start.block() == header
            && start.users().into_iter().all(|user| user == phi || is_hoisted(user))
    };
    let work = Vec::from_iter(
        header.instructions().into_iter().filter(|&each| !each.is(Op::Phi) && each != header.terminator()),
    );
    let is_hoisted = |&each: &Value| {
        let is_inside = |user: Value| user.block() == header && !user.is(Op::Phi) || inner.contains(user.block());
        speculation::inputs(each).is_some() && !each.is(Op::Freeze) && each.users().into_iter().all(is_inside)
    };
    let is_resumed = work.len() <= MAX_HOISTED
        && work.iter().all(is_hoisted)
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
    let own = header.phis();
    for phi in inner.header.phis() {
        let (holder, carried) = (incoming_from(phi, header), Builder::before(own[0]).phi(phi.ty()));
        holder.incoming().into_iter().for_each(|(value, from)| carried.add_incoming(value, from));
        backedges.iter().for_each(|&from| carried.add_incoming(incoming_from(phi, from), from));
        let name = phi.name();
        phi.replace(carried);
        carried.set_name(&name);
    }
    for phi in own {
        backedges.iter().for_each(|&from| phi.add_incoming(phi, from));
        if phi.users().iter().all(|&user| user == phi) {
            phi.replace(phi.ty().poison());
        }
    }
    backedges.into_iter().for_each(|from| from.redirect(inner.header, header));
}
