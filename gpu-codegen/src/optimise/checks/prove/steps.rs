//! A proof while it is written, tried out on sample launches.
//!
//! One check that cannot be proved spoils the whole proof. So a check goes in only if some sample would pass it.

use crate::conventions::ELEMENT_SIZE;
use crate::kernel::Kernel;
use gpu_abi::manifest::SmallLaunch;
use gpu_abi::proof::{Launch, Proof, Step, StepId, StridedInterval};
use std::collections::{BTreeSet, HashMap};

/// The most steps that the host is asked to work out.
const MOST_KEPT: usize = 1024;
/// The most that are tried.
const MOST_WRITTEN: usize = 16 * MOST_KEPT;
/// In a sample, every size is one of these, except that some slices are as long as can be.
const SIZES: [u32; 3] = [1024, 64, 8];

/// The size in one more sample, which comes first. Two of them can be multiplied in 31 bits, and three cannot.
const LARGE: u32 = 30_000;

pub(super) struct Steps {
    written: Vec<Step>,
    places: HashMap<Step, StepId>,
    samples: Vec<Sample>,
    kept: BTreeSet<StepId>,
    failures: BTreeSet<StepId>,
}

struct Sample {
    size: u32,
    /// Where the lengths of the long slices lie.
    long: Vec<u32>,
    sets: Vec<Option<StridedInterval>>,
}

impl Steps {
    /// The set of a value about which nothing is known.
    pub(super) const ANY: StepId = 0;

    pub(super) fn new(kernel: &Kernel) -> Steps {
        let is_length =
            |&index: &usize| kernel.entry().text_at(crate::ir::Slot::Parameter(index), ELEMENT_SIZE).is_some();
        let lengths: Vec<u32> =
            (0..kernel.image.parameters.len()).filter(is_length).map(|index| kernel.parameter_start(index)).collect();
        let choices = lengths.iter().map(|&at| vec![at]).chain([lengths.clone()]);
        let samples = choices.flat_map(|long| SIZES.map(|size| Sample { size, long: long.clone(), sets: Vec::new() }));
        let samples = [Sample { size: LARGE, long: Vec::new(), sets: Vec::new() }].into_iter().chain(samples);
        let (written, places, kept, failures) = Default::default();
        let mut steps = Steps { written, places, samples: samples.collect(), kept, failures };
        steps.add(Step::Any);
        steps
    }

    pub(super) fn add(&mut self, step: Step) -> StepId {
        if self.written.len() == MOST_WRITTEN {
            return self.places.get(&step).copied().unwrap_or(Steps::ANY);
        }
        *self.places.entry(step).or_insert_with(|| {
            self.samples.iter_mut().for_each(|sample| sample.evaluate(step));
            self.written.push(step);
            (self.written.len() - 1) as StepId
        })
    }

    /// Whether `step` seems to give one number to all threads.
    pub(super) fn is_uniform(&self, step: StepId) -> bool {
        self.samples.iter().all(|sample| sample.sets[usize::from(step)].is_none_or(StridedInterval::is_single))
    }

    /// Whether, in some sample, `step` is empty though its inputs are not.
    pub(super) fn can_empty(&self, step: StepId) -> bool {
        let mut copy = self.written[usize::from(step)];
        let inputs = copy.inputs();
        self.samples.iter().any(|Sample { sets, .. }| {
            sets[usize::from(step)].is_none() && inputs.iter().all(|input| sets[usize::from(**input)].is_some())
        })
    }

    pub(super) fn is_empty_at_large(&self, step: StepId) -> bool {
        self.samples[0].sets[usize::from(step)].is_none()
    }

    /// Has the proof show that `failure` is empty, unless it would grow too long.
    pub(super) fn require_empty(&mut self, failure: StepId) -> bool {
        let (mut new, mut pending) = (BTreeSet::new(), vec![failure]);
        while let Some(step) = pending.pop() {
            if !self.kept.contains(&step) && new.insert(step) {
                pending.extend(self.written[usize::from(step)].inputs().into_iter().map(|input| *input));
            }
        }
        let fits = failure != Steps::ANY && self.kept.len() + new.len() <= MOST_KEPT;
        if fits {
            self.kept.append(&mut new);
            self.failures.insert(failure);
        }
        fits
    }

    pub(super) fn into_proof(self) -> Proof {
        let places: HashMap<StepId, StepId> = self.kept.iter().copied().zip(0..).collect();
        let renumbered = |&place: &StepId| {
            let mut step = self.written[usize::from(place)];
            step.inputs().into_iter().for_each(|input| *input = places[input]);
            step
        };
        let failures = self.failures.iter().map(|failure| places[failure]).collect();
        Proof { steps: self.kept.iter().map(renumbered).collect(), failures }
    }
}

impl Sample {
    fn evaluate(&mut self, step: Step) {
        let step = match step {
            Step::Parameter { at, .. } if self.long.contains(&at) => Step::Constant(SmallLaunch::LIMIT as i64 - 1),
            Step::Parameter { size: 1, .. } => Step::Constant(1),
            Step::Parameter { .. } => Step::Constant(self.size.into()),
            other => other,
        };
        self.sets.push(step.evaluate(Launch { blocks: [self.size; 3], parameters: &[] }, &self.sets));
    }
}
