//! Gives a loop over a chunk of at most a constant size a copy for full chunks, whose trip count is that constant.
//!
//! ```text
//! for i in 0..min(rest, 4) { .. }     =>     if rest >= 4 { for i in 0..4 { .. } } else { for i in 0..rest { .. } }
//! ```
//!
//! Only the last chunk of a slice is short. The copy unrolls with no exits in between, so its loads start together.

use super::control_flow::{duplicate_region, join_edges};
use crate::analysis::effects::{Effect, effect};
use crate::analysis::induction::{CounterTest, SimpleLoop};
use crate::analysis::{Flow, arithmetic::exact_op, checks::Cold, data::Data};
use crate::ir::{Block, Builder, Compare, Intrinsic, Op, Value};
use crate::{kernel::Kernel, problem::Problem};
use rustc_hash::FxHashSet;
use std::cell::LazyCell;

/// In instructions once unrolled.
const MAX_SIZE: u64 = 1500;

/// Returns whether there were any.
pub(crate) fn run(kernel: &Kernel) -> Result<bool, Problem> {
    let (entry, mut done) = (kernel.entry(), FxHashSet::default());
    loop {
        let (flow, cold) = (Flow::of(entry), Cold::of(entry));
        let is_candidate = |simple: &SimpleLoop| {
            let header = simple.cycle.header;
            !cold.contains(header) && !done.contains(&header) && flow.is_innermost(simple.cycle)
        };
        let data = LazyCell::new(|| Data::of(kernel, &flow));
        // Otherwise a warp would run both copies.
        let is_rarely_short = |chunk: &Chunk| !data.decides(chunk.limit);
        let mut loops = flow.loops().iter().filter_map(SimpleLoop::of).filter(is_candidate);
        let Some(chunk) = loops.find_map(|simple| Chunk::of(simple).filter(is_rarely_short)) else {
            return Ok(!done.is_empty());
        };
        done.insert(chunk.simple.cycle.header);
        chunk.split()?;
    }
}

struct Chunk<'a> {
    simple: SimpleLoop<'a>,
    /// Where the loop ends: the lesser of `full` and the end of the slice.
    limit: Value,
    full: Value,
}

impl<'a> Chunk<'a> {
    fn of(simple: SimpleLoop<'a>) -> Option<Self> {
        let instructions = Vec::from_iter(simple.cycle.blocks.iter().flat_map(|block| block.instructions()));
        let as_chunk =
            |CounterTest { variable, limit, .. }: CounterTest| {
                let is_least =
                    matches!(limit.intrinsic()?, Intrinsic::UMin | Intrinsic::SMin) && !simple.cycle.defines(limit);
                let (full, length) =
                    limit.arguments().into_iter().find_map(|end| Some((end, distance(variable.start, end)?)))?;
                let trips = length.checked_div(variable.step.as_int()?)?;
                (is_least && trips > 1 && trips.saturating_mul(instructions.len() as u64) <= MAX_SIZE)
                    .then_some(Chunk { simple, limit, full })
            };
        let can_copy = !simple.latch.terminator().forbids_unrolling()
            && !simple.has_constant_trip_count()
            && instructions.iter().all(|&each| effect(each) <= Effect::Stores);
        simple.exit_tests().into_iter().filter(|_| can_copy).find_map(as_chunk)
    }

    fn split(self) -> Result<(), Problem> {
        let Chunk { simple: SimpleLoop { cycle, entry, latch }, limit, full } = self;
        let short = join_edges(&[entry], cycle.header);
        let (test, whole) = (short.insert_before(), short.insert_before());
        entry.redirect(short, test);
        let builder = Builder::at_end(test).on_line_of(latch.terminator());
        // The loop may leave by another exit before it compares with a limit that is poison.
        builder.branch(builder.freeze(builder.compare(Compare::Eq, limit, full)), whole, short);
        Builder::at_end(whole).on_line_of(latch.terminator()).jump(cycle.header);
        for phi in cycle.header.phis() {
            let start = phi.incoming().into_iter().find(|&(_, from)| from == short);
            start.into_iter().for_each(|(start, _)| phi.add_incoming(start, whole));
        }
        // Each copy keeps one entry of this.
        let own = Builder::before(cycle.header.instructions()[0]).phi(limit.ty());
        for user in limit.users().into_iter().filter(|user| user.is(Op::ICmp) && cycle.contains(user.block())) {
            (0..2).filter(|&index| user.operand(index) == limit).for_each(|index| user.set_operand(index, own));
        }
        let entries: [(Value, Block); 3] = [(full, whole), (limit, short), (own, latch)];
        entries.into_iter().for_each(|(value, from)| own.add_incoming(value, from));
        duplicate_region(whole, &cycle.blocks)
    }
}

/// `end - start`, where that is plainly a constant.
fn distance(start: Value, end: Value) -> Option<u64> {
    match (start.as_int(), end.as_int()) {
        (Some(start), Some(end)) => end.checked_sub(start),
        _ => (exact_op(end) == Some(Op::Add) && end.operand(0) == start).then(|| end.operand(1).as_int())?,
    }
}
