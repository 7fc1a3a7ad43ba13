//! Bounds on unsigned integers, from the ranges of indices and lengths and from loop limits.
//!
//! They hold wherever the value is not poison, and owe nothing to the branches around a use.

use super::clause::Clause;
use crate::analysis::Flow;
use crate::ir::{Compare, Op, Slot, Value};
use std::collections::HashMap;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Range {
    pub(super) least: u64,
    pub(super) most: u64,
}

#[derive(Default)]
pub(super) struct Ranges {
    known: HashMap<Value, Range>,
    ignores_promises: bool,
}

impl Range {
    fn up_to(most: u64) -> Range {
        Range { least: 0, most }
    }

    /// All that `value`'s type can hold.
    pub(super) fn of_type(value: Value) -> Range {
        Range::up_to(u64::MAX >> (64 - value.ty().int_bits().unwrap_or(64).min(64)))
    }

    fn union(self, other: Range) -> Range {
        Range { least: self.least.min(other.least), most: self.most.max(other.most) }
    }
}

impl Ranges {
    /// Bounds that also hold ahead of a value's place, where its promise not to wrap may be broken.
    pub(super) fn speculative() -> Ranges {
        Ranges { ignores_promises: true, ..Ranges::default() }
    }

    /// Knows also which of a function's 64-bit phis stay within 31 bits because they all do, like the ends of a search.
    pub(super) fn by_induction(flow: &Flow) -> Ranges {
        const MOST: u64 = i32::MAX as u64;
        let loops = flow.loops();
        let mut plain = Ranges::default();
        let phis = loops.iter().flat_map(|cycle| cycle.header.instructions()).filter(|each| each.is(Op::Phi));
        let mut small: Vec<Value> =
            phis.filter(|&phi| phi.ty().int_bits() == Some(64) && plain.of(phi).most > u32::MAX.into()).collect();
        loop {
            let known = small.iter().map(|&phi| (phi, Range::up_to(MOST))).collect();
            let mut ranges = Ranges { known, ..Ranges::default() };
            let before = small.len();
            small.retain(|phi| {
                phi.incoming().into_iter().all(|(value, from)| {
                    let bounds = Clause::on_edge(from, phi.block()).into_iter().filter_map(Clause::bound);
                    let limits = bounds.filter(|bound| bound.index == value).map(|bound| bound.limit);
                    limits.chain([value]).any(|limit| ranges.of(limit).most <= MOST)
                })
            });
            if small.len() == before {
                return ranges;
            }
        }
    }

    /// For an integer of at most 64 bits.
    pub(super) fn of(&mut self, value: Value) -> Range {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let full = Range::of_type(value);
        // A cycle through a phi finds this.
        self.known.insert(value, full);
        let narrow = |operand: &Value| operand.ty().int_bits().is_none_or(|bits| bits <= 64);
        let computable = !value.is_instruction() || value.operands().iter().all(narrow);
        let range = computable.then(|| self.compute(value, full)).flatten().filter(|range| range.most <= full.most);
        self.known.insert(value, range.unwrap_or(full));
        range.unwrap_or(full)
    }

    /// Records a bound that was found in another way.
    pub(super) fn limit(&mut self, value: Value, most: u64) {
        self.known.insert(value, Range::up_to(most));
    }

    /// `None` where the result may wrap.
    fn compute(&mut self, value: Value, full: Range) -> Option<Range> {
        if let Some(number) = value.as_int() {
            return Some(Range { least: number, most: number });
        }
        if value.is_argument() {
            return declared(value.parameter_of(), value.parameter_slot());
        }
        match value.is_instruction().then(|| value.op())?? {
            Op::ZExt | Op::Trunc => Some(self.of(value.operand(0))),
            // The payload of a `None` is never used.
            Op::Select => value.operands()[1..]
                .iter()
                .filter(|arm| !arm.is_undefined())
                .map(|&arm| self.of(arm))
                .reduce(Range::union),
            Op::Phi => self
                .counter(value)
                .or_else(|| self.rising(value, full))
                .or_else(|| value.operands().into_iter().map(|each| self.of(each)).reduce(Range::union)),
            Op::Call => self.call(value),
            op @ (Op::Add
            | Op::Sub
            | Op::Mul
            | Op::Shl
            | Op::LShr
            | Op::UDiv
            | Op::URem
            | Op::And
            | Op::Or
            | Op::Xor) => {
                let never_wraps = value.never_wraps() && !self.ignores_promises;
                binary(op, self.of(value.operand(0)), self.of(value.operand(1)), never_wraps, full)
            }
            _ => None,
        }
    }

    fn call(&mut self, call: Value) -> Option<Range> {
        let callee = call.callee()?;
        let name = callee.name();
        let mut operands = || (self.of(call.operand(0)), self.of(call.operand(1)));
        if name.starts_with("llvm.umin.") {
            let (a, b) = operands();
            Some(Range { least: a.least.min(b.least), most: a.most.min(b.most) })
        } else if name.starts_with("llvm.umax.") {
            let (a, b) = operands();
            Some(Range { least: a.least.max(b.least), most: a.most.max(b.most) })
        } else if name.starts_with("llvm.usub.sat.") {
            Some(Range::up_to(operands().0.most))
        } else {
            declared(callee, Slot::Result)
        }
    }

    /// A counter that starts in the lower half of its type and promises not to leave it, as `counters` makes them.
    fn rising(&mut self, phi: Value, full: Range) -> Option<Range> {
        let half = Range::up_to(full.most / 2);
        let steps = |value: Value| value.is_instruction() && value.is(Op::Add) && value.operand(0) == phi;
        let mut stays = |value: Value| {
            if steps(value) {
                value.never_overflows() && self.of(value.operand(1)).most <= half.most
            } else {
                self.of(value).most <= half.most
            }
        };
        let operands = phi.operands();
        (operands.iter().copied().any(steps) && operands.into_iter().all(&mut stays)).then_some(half)
    }

    /// A loop's counter, which comes round again only while it is below a limit or has not reached it.
    fn counter(&mut self, phi: Value) -> Option<Range> {
        let &[first, second] = &phi.incoming()[..] else { return None };
        let steps = |next: Value| next.is_instruction() && next.is(Op::Add) && next.operand(0) == phi;
        let ((start, _), (next, latch)) = if steps(first.0) { (second, first) } else { (first, second) };
        let test = latch.terminator().condition().filter(|_| steps(next))?;
        let (how, &[yes, no]) = (test.comparison()?, &latch.successors()[..]) else { return None };
        let how = match (yes == phi.block(), no == phi.block()) {
            (true, false) => how,
            (false, true) => how.negated(),
            _ => return None,
        };
        let (start, step, limit) = (self.of(start), next.operand(1), test.operand(1));
        let reaches = || {
            let (step, limit) = (step.as_int()?, limit.as_int()?);
            let lands =
                step == 1 || start.least == start.most && limit.wrapping_sub(start.most).checked_rem(step)? == 0;
            (start.most < limit && lands).then_some(limit)
        };
        let most = match how {
            Compare::Ult if test.operand(0) == next => self.of(limit).most.saturating_sub(1),
            Compare::Ult if test.operand(0) == phi => {
                self.of(limit).most.saturating_sub(1).checked_add(self.of(step).most)?
            }
            Compare::Ne if test.operand(0) == next => reaches()? - 1,
            _ => return None,
        };
        Some(Range::up_to(most.max(start.most)))
    }
}

fn declared(function: Value, slot: Slot) -> Option<Range> {
    function.range(slot).map(|range| Range { least: range.start, most: range.end - 1 })
}

fn binary(op: Op, a: Range, b: Range, never_wraps: bool, full: Range) -> Option<Range> {
    let bounded = |least: Option<u64>, most: Option<u64>| match most.filter(|&most| most <= full.most) {
        Some(most) => Some(Range { least: least?, most }),
        None => never_wraps.then_some(Range { least: least.filter(|&least| least <= full.most)?, most: full.most }),
    };
    let power = |exponent: u64| 1u64.checked_shl(exponent.try_into().ok()?);
    match op {
        Op::Add => match b.most.checked_add(a.least) {
            // Adding a negative constant, where it always carries.
            sum if b.least == b.most && sum.is_none_or(|sum| sum > full.most) => Some(Range {
                least: a.least.wrapping_add(b.most) & full.most,
                most: a.most.wrapping_add(b.most) & full.most,
            }),
            _ => bounded(a.least.checked_add(b.least), a.most.checked_add(b.most)),
        },
        Op::Sub if never_wraps || a.least >= b.most => {
            Some(Range { least: a.least.saturating_sub(b.most), most: a.most.saturating_sub(b.least) })
        }
        Op::Mul => bounded(a.least.checked_mul(b.least), a.most.checked_mul(b.most)),
        Op::Shl => bounded(a.least.checked_mul(power(b.least)?), a.most.checked_mul(power(b.most)?)),
        Op::LShr => {
            Some(Range { least: power(b.most).map_or(0, |unit| a.least / unit), most: a.most / power(b.least)? })
        }
        Op::UDiv => Some(Range { least: a.least / b.most.max(1), most: a.most / b.least.max(1) }),
        Op::URem => Some(Range::up_to(a.most.min(b.most.saturating_sub(1)))),
        Op::And => Some(Range::up_to(a.most.min(b.most))),
        Op::Or | Op::Xor => {
            let ones = u64::MAX.checked_shr((a.most | b.most).leading_zeros()).unwrap_or(0);
            let least = if op == Op::Or { a.least.max(b.least) } else { 0 };
            Some(Range { least, most: ones.min(a.most.saturating_add(b.most)) })
        }
        _ => None,
    }
}
