//! A proof that some of a kernel's checks pass, which the compiler writes and the host completes at each launch.
//!
//! Whether `a[y * width + x]` is in bounds depends on the arguments and the grid alone. So the host evaluates the index
//! for all threads at once, on strided intervals, and runs code without the check if no thread can fail it.
//!
//! The compiler's range analysis evaluates the same steps, with each parameter standing for all that it may be.

mod compact;
mod evaluator;
mod interval;

pub use evaluator::Evaluator;
pub use interval::StridedInterval;

use alloc::vec::Vec;
use core::fmt;
use serde::{Deserialize, Serialize};

/// The index of an earlier step.
pub type StepId = u32;

/// Steps that each give a set of numbers. For each value that an integer in the kernel takes, its set has a number with
/// the same low bits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    /// In the order in which they are evaluated.
    pub steps: Vec<Step>,
    /// The steps that give the ways to fail a check. The proof holds if all are empty.
    pub failures: Vec<StepId>,
}

/// How the low bits of a number are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Integer {
    /// From 1 to 64.
    pub bits: u8,
    /// Whether the top bit is a sign.
    pub signed: bool,
}

/// One set, from the launch or from earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Step {
    /// Every number.
    Any,
    /// One number.
    Constant(i64),
    /// The unsigned number of `size` bytes at this offset in the concatenated parameters.
    Parameter { at: u32, size: u8 },
    /// The number of blocks along an axis.
    Blocks(u8),
    /// The numbers from zero that are below one of these.
    Below(StepId),
    /// The same bits, read as this type.
    Read(StepId, Integer),
    /// The results of an operation of this type.
    Apply(StepId, Operation, StepId, Integer),
    /// Those of the first that can stand in this relation to one of the second, both read as this type.
    Where(StepId, Relation, StepId, Integer),
    /// The members of either.
    Union(StepId, StepId),
    /// The first, or nothing if the second is empty.
    Given(StepId, StepId),
    /// A guess at the values of an induction variable: `start`, and steps of `by` from it that do not pass `end`.
    Walk { start: StepId, by: StepId, end: StepId },
    /// The `guess` if it holds every `next` value that follows from it, and otherwise any number.
    Induction { guess: StepId, next: StepId },
}

/// Arithmetic, which wraps unless it is saturating. Dividing by zero has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Min,
    Max,
    SaturatingAdd,
    SaturatingSub,
    SaturatingMultiply,
}

/// How two numbers compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Relation {
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
}

/// What the host knows of a launch.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    /// The blocks along each axis.
    pub blocks: [u32; 3],
    /// The bytes of the parameters, concatenated.
    pub parameters: &'a [u8],
}

impl Proof {
    /// Whether every thread of `launch` would pass the checks. `sets` is scratch space, which the caller may reuse.
    ///
    /// This defines the verdict. An [`Evaluator`] reaches it faster.
    pub fn holds(&self, launch: Launch, sets: &mut Vec<Option<StridedInterval>>) -> bool {
        sets.clear();
        for step in &self.steps {
            sets.push(step.evaluate(launch, sets));
        }
        self.failures.iter().all(|&failure| sets[failure as usize].is_none())
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.iter().enumerate().try_for_each(|(id, step)| writeln!(f, "{id}: {step:?}"))?;
        writeln!(f, "empty: {:?}", self.failures)
    }
}

impl Step {
    /// The steps that it uses.
    pub fn inputs(&mut self) -> Vec<&mut StepId> {
        use Step::*;
        match self {
            Any | Constant(_) | Parameter { .. } | Blocks(_) => Vec::new(),
            Below(a) | Read(a, _) => [a].into(),
            Apply(a, _, b, _) | Where(a, _, b, _) | Union(a, b) | Given(a, b) | Induction { guess: a, next: b } => {
                [a, b].into()
            }
            Walk { start, by, end } => [start, by, end].into(),
        }
    }

    /// Its set, or `None` if that is empty.
    #[inline]
    pub fn evaluate(self, launch: Launch, earlier: &[Option<StridedInterval>]) -> Option<StridedInterval> {
        self.evaluate_with(launch, |step| earlier[step as usize])
    }

    #[inline]
    fn evaluate_with(self, launch: Launch, set: impl Fn(StepId) -> Option<StridedInterval>) -> Option<StridedInterval> {
        match self {
            Step::Any => Some(StridedInterval::ANY),
            Step::Constant(number) => Some(StridedInterval::single(number.into())),
            Step::Parameter { at, size } => {
                let number = read_parameter(launch.parameters, at, size);
                Some(number.map_or(StridedInterval::ANY, |number| StridedInterval::single(number.into())))
            }
            Step::Blocks(axis) => Some(StridedInterval::single(launch.blocks[usize::from(axis)].into())),
            Step::Below(end) => set(end)?.below(),
            Step::Read(a, ty) => Some(set(a)?.read(ty)),
            Step::Apply(a, operation, b, ty) => set(a)?.apply(operation, set(b)?, ty),
            Step::Where(a, relation, b, ty) => set(a)?.select(relation, set(b)?, ty),
            Step::Union(a, b) => StridedInterval::union(set(a), set(b)),
            Step::Given(a, b) => set(b).and(set(a)),
            Step::Walk { start, by, end } => {
                let start = set(start)?;
                Some(set(by).zip(set(end)).map_or(start, |(by, end)| start.walk(by, end)))
            }
            Step::Induction { guess, next } => {
                let guess = set(guess)?;
                Some(if set(next).is_none_or(|next| guess.includes(next)) { guess } else { StridedInterval::ANY })
            }
        }
    }
}

/// What a [`Step::Parameter`] reads.
#[inline]
pub fn read_parameter(parameters: &[u8], at: u32, size: u8) -> Option<u64> {
    let bytes = parameters.get(at as usize..)?.get(..size.into())?;
    let narrow = |_| bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
    Some(bytes.try_into().map_or_else(narrow, u64::from_le_bytes))
}
