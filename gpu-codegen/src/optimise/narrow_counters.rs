//! Takes loops with a known most number of turns, and leaves in 32 bits each counter that then fits.
//!
//! `narrow` would be too late: once a loop is unrolled, its counters step by four and no longer show their ends. And
//! a `step_by` loop ends by a count of its own, so nothing else bounds its index.

use super::checks::Cold;
use super::ranges::Ranges;
use super::trips::{Counted, Recurrence};
use crate::analysis::Flow;
use crate::ir::{Builder, Compare, Op, Value};
use crate::kernel::Kernel;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    for function in module.definitions() {
        let (flow, cold) = (Flow::of(function), Cold::of(function));
        // Outer loops first, since inner ones start from their counters. Nothing is erased, so the ranges stay valid.
        let mut ranges = Ranges::default();
        for cycle in flow.loops().iter().rev().filter(|cycle| !cold.contains(cycle.header)) {
            if let Some(counted) = Counted::of(cycle) {
                narrow_loop(&flow, &counted, &mut ranges);
            }
        }
    }
}

fn narrow_loop(flow: &Flow, counted: &Counted, ranges: &mut Ranges) -> Option<()> {
    let ending = counted.ending(ranges)?;
    let extent = ending.extent(flow, counted, ranges)?;
    let mut fitting = Vec::new();
    for each in counted.recurrences().into_iter().filter(|each| each.phi.ty().int_bits() == Some(64)) {
        let mut by_turns =
            || ranges.of(each.step).most.checked_mul(extent.turns)?.checked_add(ranges.of(each.start).most);
        let most = if each.phi == ending.stepped.phi { Some(extent.most) } else { by_turns() };
        fitting.extend(most.and_then(|most| u32::try_from(most).ok()).map(|most| (each, most)));
    }
    let ends_narrow = fitting.iter().any(|(each, _)| each.phi == ending.stepped.phi);
    for (each, most) in fitting {
        narrow(counted, each, most, ranges);
    }
    if ends_narrow && u32::try_from(ranges.of(ending.limit).most).is_ok() {
        let branch = counted.latch.terminator();
        let (test, builder) = (branch.condition()?, Builder::before(branch));
        let low = |index| builder.resize(test.operand(index), builder.int(32), false);
        let how = test
            .comparison()
            .filter(|how| !matches!(how, Compare::Slt | Compare::Sle | Compare::Sgt | Compare::Sge))?;
        branch.set_condition(builder.compare(how, low(0), low(1)));
    }
    Some(())
}

/// Neither the counter nor its next value is ever over `most`.
fn narrow(counted: &Counted, Recurrence { phi, start, next, step }: Recurrence, most: u32, ranges: &mut Ranges) {
    let word = Builder::before(phi).int(32);
    let (counter, builder) = (Builder::before(phi).phi(word), Builder::before(next));
    let sum = builder.binary(Op::Add, counter, builder.resize(step, word, false));
    if step.as_signed() != Some(-1) {
        sum.promise_no_wrap(i32::try_from(most).is_ok());
    }
    let first = Builder::before(counted.entry.terminator()).resize(start, word, false);
    for (_, from) in phi.incoming() {
        counter.add_incoming(if from == counted.entry { first } else { sum }, from);
    }
    let body = counted.cycle.header.instructions().into_iter().find(|each| !each.is(Op::Phi)).unwrap_or(next);
    let widened = |place: Value, narrow: Value| Builder::before(place).resize(narrow, phi.ty(), false);
    phi.replace_uses(widened(body, counter));
    next.replace_uses(widened(next, sum));
    ranges.limit(counter, most.into());
    ranges.limit(sum, most.into());
}
