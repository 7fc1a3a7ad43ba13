//! The values that each integer of a function can take.
//!
//! The analysis follows an integer's arithmetic and writes a [`Step`] for each operation. A step's result is a strided
//! interval, its *set*. The same steps serve two purposes:
//!
//! - Evaluated at once, with each parameter standing for all that it may be, they give bounds that hold in any launch.
//! - Kept in a proof, they are evaluated by the host for the launch at hand.
//!
//! ```text
//! %i = add i64 %tid, %n           1: Below(256)    2: Parameter(n)    3: Apply(1, Add, 2)
//! br (icmp ult %i, 1000), …       4: Where(3, Less, 1000)             the set of %i behind the branch
//! ```
//!
//! A set covers every execution in which the value is not poison and the facts of its scope hold. So an empty set means
//! that the code does not run, or gives poison. That is enough for a proof, since a branch on poison is undefined. It
//! is enough for narrowing, since a poison operand either makes the result poison, or is an arm that is not chosen.
//! `undef`, a `freeze` and a load from a buffer may be anything.
//!
//! Sets are about low bits: for each value, the set has a number that equals it modulo the type's width. So wrapping
//! arithmetic is exact, and a set is *read* as signed or unsigned only where an operation needs that.
//!
//! While a `Ranges` is in use, the function's control flow must not change, and no instruction may be erased.

mod facts;
mod loops;
mod steps;
mod sums;
mod trip_counts;
mod values;

pub(crate) use facts::{Fact, Scope};
pub(crate) use steps::{ANY, Steps, WIDEST};

use super::Flow;
use super::checks::Cold;
use super::demand::Place;
use super::induction::{CounterTest, SimpleLoop};
use super::parameters::FieldLoad;
use super::polynomial::Polynomial;
use crate::ir::{Block, Value};
use crate::kernel::Kernel;
use facts::Facts;
use gpu_abi::proof::{Integer, Relation, StepId};
use rustc_hash::FxHashMap;

/// Bounds on an unsigned integer. Both are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bounds {
    pub(crate) min: u64,
    pub(crate) max: u64,
}

pub(crate) struct Ranges<'a> {
    kernel: &'a Kernel<'a>,
    flow: &'a Flow,
    pub(crate) facts: Facts<'a>,
    pub(crate) steps: Steps,
    known: FxHashMap<(Value, Scope), StepId>,
    /// A phi's set does not depend on where it is used.
    phis: FxHashMap<Value, StepId>,
    depth: usize,
    selects: usize,
}

impl Bounds {
    /// Of all that `value`'s type can hold.
    pub(crate) fn of_type(value: Value) -> Bounds {
        Bounds { min: 0, max: u64::MAX >> (64 - value.ty().int_bits().unwrap_or(64).min(64)) }
    }

    pub(crate) fn fits_u32(self) -> bool {
        self.max <= u32::MAX.into()
    }

    pub(crate) fn fits_i32(self) -> bool {
        self.max < 1 << 31
    }
}

impl<'a> Ranges<'a> {
    /// For bounds that hold in any launch.
    pub(crate) fn new(kernel: &'a Kernel, flow: &'a Flow) -> Ranges<'a> {
        loops::with_small_phis(flow, || {
            Ranges::with(kernel, flow, Facts::new(&kernel.module, flow, None), Steps::new())
        })
    }

    /// For writing a proof about the entry.
    ///
    /// Checks give no facts here. An index that is known only to have passed one may well be too large for another
    /// slice, and one check that cannot be proved spoils the whole proof.
    pub(crate) fn for_proof(kernel: &'a Kernel, flow: &'a Flow, cold: &'a Cold) -> Ranges<'a> {
        Ranges::with(kernel, flow, Facts::new(&kernel.module, flow, Some(cold)), Steps::for_proof(kernel))
    }

    fn with(kernel: &'a Kernel, flow: &'a Flow, facts: Facts<'a>, steps: Steps) -> Ranges<'a> {
        let (known, phis, depth, selects) = Default::default();
        Ranges { kernel, flow, facts, steps, known, phis, depth, selects }
    }

    /// Bounds that hold in `block`, given the branches that lead there.
    pub(crate) fn at(&mut self, value: Value, block: Block) -> Bounds {
        let scope = self.facts.at(block);
        self.bounds(value, scope)
    }

    /// Whether `value`, read as signed, fits in an `i32` in `block`.
    pub(crate) fn fits_signed_word(&mut self, value: Value, block: Block) -> bool {
        let scope = self.facts.at(block);
        let set = self.set(value, scope);
        let signed = self.steps.bounds(set).zip(integer(value, true)).map(|(set, ty)| set.read(ty));
        signed.is_some_and(|set| set.min() >= i32::MIN.into() && set.max() <= i32::MAX.into())
    }

    pub(crate) fn at_place(&mut self, value: Value, place: Place) -> Bounds {
        let scope = match place {
            Place::Block(block) => self.facts.at(block),
            Place::Edge(from, to) => self.facts.on_edge(from, to),
        };
        self.bounds(value, scope)
    }

    /// Bounds that owe nothing to the branches around a use.
    pub(crate) fn anywhere(&mut self, value: Value) -> Bounds {
        self.bounds(value, Scope::EMPTY)
    }

    /// Whether the counter of an inequality ends its loop without wrapping, judging by neither branches nor poison
    /// flags. Code that runs ahead of the loop's checks can rely on that.
    pub(crate) fn ends_without_wrapping(&mut self, test: CounterTest) -> bool {
        self.cannot_wrap(test, Scope::SPECULATED)
    }

    /// An upper bound on how often the backedge is taken, which is one less than the maximum trip count.
    pub(crate) fn max_backedge_count(&mut self, simple: SimpleLoop) -> Option<u64> {
        let iterations = self.iterations(simple)?;
        u64::try_from(self.steps.bounds(iterations)?.max()).ok()
    }

    /// `test`, with `!=` made `<` or `>` where that says the same. Every iteration that takes the backedge must pass
    /// it.
    pub(crate) fn as_inequality(&mut self, simple: SimpleLoop, test: CounterTest) -> CounterTest {
        CounterTest { how: self.order_of(simple, test).unwrap_or(test.how), ..test }
    }

    /// The offsets in the concatenated parameters that `load` may read at in `block`, if there are few.
    pub(crate) fn fields(&mut self, load: &FieldLoad, block: Block) -> Option<Vec<u32>> {
        let scope = self.facts.at(block);
        let offset = self.linear(&load.offset, 64, scope);
        Some(load.offsets(|at| self.steps.may_equal(offset, at))?.into_iter().map(|at| load.start + at).collect())
    }

    /// Bounds that hold in `block` on a linear polynomial of 64 bits, which is known to be at most `max`.
    pub(crate) fn of_sum(&mut self, sum: &Polynomial, max: u32, block: Block) -> Option<Bounds> {
        let (scope, unsigned) = (self.facts.at(block), Integer { signed: false, ..WIDEST });
        let (set, max) = (self.linear(sum, 64, scope), self.steps.constant(max.into()));
        let set = self.steps.select(set, Relation::AtMost, max, unsigned);
        let set = self.steps.bounds(set)?.read(unsigned);
        Some(Bounds { min: set.min() as u64, max: set.max() as u64 })
    }

    fn bounds(&mut self, value: Value, scope: Scope) -> Bounds {
        let set = self.set(value, scope);
        // Code that never runs has an empty set, and nothing is gained from that.
        match self.steps.bounds(set).zip(integer(value, false)).map(|(set, ty)| set.read(ty)) {
            Some(set) => Bounds { min: set.min() as u64, max: set.max() as u64 },
            None => Bounds::of_type(value),
        }
    }
}

/// The type of an integer that the analysis can follow.
fn integer(value: Value, signed: bool) -> Option<Integer> {
    value.ty().int_bits().filter(|&bits| bits <= 64).map(|bits| Integer { bits: bits as u8, signed })
}
