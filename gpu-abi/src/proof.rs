//! A proof that some of a kernel's checks pass, which the compiler writes and the host completes at each launch.
//!
//! Whether `a[y * width + x]` is in bounds turns on the arguments and the grid alone. So the host follows the index's
//! arithmetic for all threads at once, on sets of numbers, and runs code without the check if no thread can fail it.

mod interval;

pub use interval::StridedInterval;

use alloc::vec::Vec;
use core::fmt;
use serde::{Deserialize, Serialize};

/// The place of an earlier step.
pub type StepId = u16;

/// Steps that each give a set. That of a kernel's integer holds a number with the same low bits as each of its values.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    /// In the order in which they are worked out.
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
    /// The unsigned number of `size` bytes at this place in the parameters' bytes, set end to end.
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
    /// Both.
    Union(StepId, StepId),
    /// The first, or nothing if the second is empty.
    Given(StepId, StepId),
    /// A guess at the values of a counter: `start`, and steps of `by` from it that do not pass `end`.
    Walk { start: StepId, by: StepId, end: StepId },
    /// The `guess` if it holds every `next` value that follows from it, and otherwise any number.
    Induction { guess: StepId, next: StepId },
}

/// Arithmetic that wraps. Dividing by zero has no result.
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
    /// The difference, or zero if that is negative.
    SaturatingSub,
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
    /// The parameters' bytes, set end to end.
    pub parameters: &'a [u8],
}

impl Proof {
    /// Whether every thread of `launch` would pass the checks. `sets` is room to work in, which the caller may reuse.
    pub fn holds(&self, launch: Launch, sets: &mut Vec<Option<StridedInterval>>) -> bool {
        sets.clear();
        for step in &self.steps {
            sets.push(step.evaluate(launch, sets));
        }
        self.failures.iter().all(|&failure| sets[usize::from(failure)].is_none())
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.iter().enumerate().try_for_each(|(place, step)| writeln!(f, "{place}: {step:?}"))?;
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
        let set = |step: StepId| earlier[usize::from(step)];
        match self {
            Step::Any => Some(StridedInterval::ANY),
            Step::Constant(number) => Some(StridedInterval::just(number.into())),
            Step::Parameter { at, size } => {
                let bytes = launch.parameters.get(at as usize..).and_then(|rest| rest.get(..size.into()));
                let number = |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
                Some(bytes.map_or(StridedInterval::ANY, |bytes| StridedInterval::just(number(bytes).into())))
            }
            Step::Blocks(axis) => Some(StridedInterval::just(launch.blocks[usize::from(axis)].into())),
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
