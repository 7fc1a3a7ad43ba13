//! Computes before a loop how often its backedge will be taken.
//!
//! The count is zero if the first test fails. Otherwise a counter that steps by one meets its limit after their
//! difference modulo the type's width, even under `!=` and after wrapping. One with a longer step passes the limit
//! after the difference over the step, rounded up, provided that it cannot wrap first.

use crate::analysis::induction::{CounterTest, SimpleLoop};
use crate::analysis::ranges::Ranges;
use crate::ir::{Builder, Compare, Op, Value};
use crate::optimise::speculator::Speculator;

/// How to compute the exact number of times that the backedge is taken.
pub(super) struct BackedgeCount {
    test: CounterTest,
    direction: Direction,
    fits_in_32_bits: bool,
}

enum Direction {
    Up,
    Down,
    /// Up by a step that is not zero and cannot make the counter wrap.
    UpByStep,
}

impl BackedgeCount {
    /// `None` unless the latch tests one integer counter and nothing else.
    pub(super) fn of(simple: SimpleLoop, ranges: &mut Ranges) -> Option<BackedgeCount> {
        let test = simple.counter_test(simple.backedge_condition()?).filter(|test| !test.counter.ty().is_pointer())?;
        let direction = match (test.variable.step.as_signed(), test.how) {
            (Some(1), Compare::Ne | Compare::Ult | Compare::Slt) => Direction::Up,
            (Some(-1), Compare::Ne | Compare::Ugt | Compare::Sgt) => Direction::Down,
            (_, Compare::Ult) if ranges.ends_without_wrapping(test) => Direction::UpByStep,
            _ => return None,
        };
        let fits_in_32_bits = ranges.max_backedge_count(simple).is_some_and(|count| count <= u32::MAX.into());
        Some(BackedgeCount { test, direction, fits_in_32_bits })
    }

    /// As an `i64`. `first` computes values in the first iteration.
    pub(super) fn build(&self, builder: &Builder, first: &mut Speculator) -> Value {
        let (counter, limit) = (first.copy(self.test.counter), first.copy(self.test.limit));
        let (zero, one) = (limit.ty().zero(), limit.ty().constant(1));
        let distance = match self.direction {
            Direction::Up => builder.binary(Op::Sub, limit, counter),
            Direction::Down => builder.binary(Op::Sub, counter, limit),
            Direction::UpByStep => {
                let gap = builder.binary(Op::Sub, builder.binary(Op::Sub, limit, counter), one);
                let mut step = first.copy(self.test.variable.step);
                if !step.is_constant() {
                    // Ahead of a check that would fail, it may be poison or zero.
                    step = builder.freeze(step);
                    step = builder.select(builder.compare(Compare::Eq, step, zero), one, step);
                }
                builder.binary(Op::Add, builder.binary(Op::UDiv, gap, step), one)
            }
        };
        let count = builder.select(builder.compare(self.test.how, counter, limit), distance, zero);
        let count = if self.fits_in_32_bits { builder.resize(count, builder.int(32), false) } else { count };
        builder.resize(count, builder.int(64), false)
    }
}
