//! Evaluates a proof for one launch after another, with the verdicts of [`Proof::holds`] in a fraction of its time.
//!
//! A step is evaluated only when a number that it depends on has changed, so those that depend on none are evaluated
//! once. Nearly every step can be done on [compact](super::compact) sets. Any other falls back to [`Step::evaluate`].

use super::compact::Compact;
use super::{Launch, Proof, Step, StepId, StridedInterval, read_parameter};
use alloc::{vec, vec::Vec};

/// Some of a proof's inputs, with a bit for each. The last bit stands for all that have none of their own.
type InputMask = u64;

/// A proof, with the sets that it had for the last launch.
pub struct Evaluator {
    inputs: Vec<Input>,
    /// The other steps that depend on the launch, in order.
    derived: Vec<Derived>,
    failures: Vec<StepId>,
    sets: Sets,
    /// The inputs whose changes have not yet reached `sets` and `holds`.
    changed: InputMask,
    holds: bool,
}

/// A step that reads the launch.
struct Input {
    id: StepId,
    step: Step,
    bit: InputMask,
    last: Option<u64>,
}

struct Derived {
    id: StepId,
    step: Step,
    depends_on: InputMask,
}

struct Sets {
    compact: Vec<Compact>,
    /// The sets for which `compact` has [`Compact::WIDE`]. The others are stale.
    wide: Vec<Option<StridedInterval>>,
}

impl Evaluator {
    /// Evaluates the steps that no launch affects.
    pub fn new(proof: &Proof) -> Self {
        let len = proof.steps.len();
        let mut sets = Sets { compact: vec![Compact::WIDE; len], wide: vec![Some(StridedInterval::ANY); len] };
        let (mut inputs, mut derived, mut masks) = (Vec::new(), Vec::new(), Vec::<InputMask>::with_capacity(len));
        for (id, mut step) in (0..).zip(proof.steps.iter().copied()) {
            let mut depends_on = step.inputs().into_iter().fold(0, |mask, &mut input| mask | masks[input as usize]);
            if let Step::Parameter { .. } | Step::Blocks(_) = step {
                depends_on = 1 << inputs.len().min(InputMask::BITS as usize - 1);
                // A parameter that is missing may be any number, as its set says so far.
                inputs.push(Input { id, step, bit: depends_on, last: None });
            } else if depends_on == 0 {
                sets.evaluate_wide(id, step, Launch { blocks: [0; 3], parameters: &[] });
            } else {
                derived.push(Derived { id, step, depends_on });
            }
            masks.push(depends_on);
        }
        Self { inputs, derived, failures: proof.failures.clone(), sets, changed: InputMask::MAX, holds: false }
    }

    /// Whether every thread of `launch` would pass the checks.
    #[inline]
    pub fn holds(&mut self, launch: Launch) -> bool {
        for input in &mut self.inputs {
            let number = match input.step {
                Step::Parameter { at, size } => read_parameter(launch.parameters, at, size),
                Step::Blocks(axis) => Some(launch.blocks[usize::from(axis)].into()),
                _ => unreachable!("no other step reads the launch"),
            };
            if number != input.last {
                self.changed |= input.bit;
                match number.and_then(|number| number.try_into().ok()) {
                    Some(number) => self.sets.compact[input.id as usize] = Compact::single(number),
                    None => self.sets.evaluate_wide(input.id, input.step, launch),
                }
                input.last = number;
            }
        }
        if self.changed != 0 {
            self.update(&launch);
        }
        self.holds
    }

    fn update(&mut self, launch: &Launch) {
        for &Derived { id, ref step, depends_on } in &self.derived {
            if depends_on & self.changed != 0 {
                match Compact::evaluate(step, &self.sets.compact) {
                    Some(set) => self.sets.compact[id as usize] = set,
                    None => self.sets.evaluate_wide(id, *step, *launch),
                }
            }
        }
        self.holds = self.failures.iter().all(|&failure| self.sets.compact[failure as usize].is_empty());
        self.changed = 0;
    }
}

impl Sets {
    fn get(&self, id: StepId) -> Option<StridedInterval> {
        self.compact[id as usize].widen().unwrap_or(self.wide[id as usize])
    }

    #[cold]
    fn evaluate_wide(&mut self, id: StepId, step: Step, launch: Launch) {
        let set = step.evaluate_with(launch, |input| self.get(input));
        (self.compact[id as usize], self.wide[id as usize]) = (Compact::of(set), set);
    }
}

#[cfg(test)]
mod tests;
