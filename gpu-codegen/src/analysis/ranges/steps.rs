//! The steps that the analysis has written, with what each evaluates to.

use crate::conventions::ELEMENT_SIZE;
use crate::ir::AttributeIndex;
use crate::kernel::Kernel;
use gpu_abi::manifest::SmallLaunch;
use gpu_abi::proof::{Integer, Launch, Operation, Relation, Step, StepId, StridedInterval};
use rustc_hash::FxHashMap;

/// The set of a value about which nothing is known.
pub(crate) const ANY: StepId = 0;
/// For the operations that are the same at any width.
pub(crate) const WIDEST: Integer = Integer { bits: 64, signed: true };

/// Past this many steps, the sets of a proof's further values are `ANY`.
const MAX_PROOF_STEPS: usize = 1 << 14;
/// In a sample, every size is one of these, except that some slices are as long as can be.
const SIZES: [u32; 3] = [1024, 64, 8];
/// The size in one more sample, which comes first. Two of them can be multiplied in 31 bits, and three cannot.
const LARGE: u32 = 30_000;

pub(crate) struct Steps {
    /// Each step's set over all launches.
    bounds: Vec<Option<StridedInterval>>,
    proof: Option<Draft>,
}

/// What only a proof needs.
struct Draft {
    written: Vec<Step>,
    ids: FxHashMap<Step, StepId>,
    samples: Vec<Sample>,
}

/// A made-up launch, which shows whether a proof is likely to hold.
pub(crate) struct Sample {
    size: u32,
    /// The offsets of the lengths of the long slices.
    long: Vec<u32>,
    sets: Vec<Option<StridedInterval>>,
}

impl Steps {
    pub(super) fn new() -> Steps {
        Steps { bounds: vec![Some(StridedInterval::ANY)], proof: None }
    }

    pub(super) fn for_proof(kernel: &Kernel) -> Steps {
        let is_length =
            |&index: &usize| kernel.entry().text_at(AttributeIndex::Parameter(index), ELEMENT_SIZE).is_some();
        let lengths: Vec<u32> =
            (0..kernel.image.parameters.len()).filter(is_length).map(|index| kernel.parameter_start(index)).collect();
        let sample = |size, long| Sample { size, long, sets: vec![Some(StridedInterval::ANY)] };
        let choices = lengths.iter().map(|&at| vec![at]).chain([lengths.clone()]);
        let ordinary = choices.flat_map(|long| SIZES.map(|size| sample(size, long.clone())));
        let samples = [sample(LARGE, Vec::new())].into_iter().chain(ordinary).collect();
        Steps { proof: Some(Draft { written: vec![Step::Any], ids: FxHashMap::default(), samples }), ..Steps::new() }
    }

    pub(super) fn is_for_proof(&self) -> bool {
        self.proof.is_some()
    }

    /// The steps of a proof, by their ids.
    pub(crate) fn written(&self) -> &[Step] {
        self.proof.as_ref().map_or(&[], |draft| &draft.written)
    }

    /// The first has large sizes.
    pub(crate) fn samples(&self) -> &[Sample] {
        self.proof.as_ref().map_or(&[], |draft| &draft.samples)
    }

    /// What `set` may hold in any launch, or `None` if it is always empty.
    pub(super) fn bounds(&self, set: StepId) -> Option<StridedInterval> {
        self.bounds[set as usize]
    }

    /// Whether every member of `set` is a number of type `ty` in any launch.
    pub(super) fn fits(&self, set: StepId, ty: Integer) -> bool {
        self.bounds(set).is_none_or(|set| set.read(ty) == set)
    }

    pub(super) fn may_equal(&self, set: StepId, number: u32) -> bool {
        let number = StridedInterval::single(number.into());
        self.bounds(set).is_some_and(|set| set.select(Relation::Equal, number, WIDEST).is_some())
    }

    /// Whether `set` has at most one member: in any launch, or for a proof in every sample.
    pub(crate) fn is_single(&self, set: StepId) -> bool {
        match &self.proof {
            Some(draft) => draft.samples.iter().all(|sample| sample.set(set).is_none_or(StridedInterval::is_single)),
            None => self.bounds(set).is_none_or(StridedInterval::is_single),
        }
    }

    /// For a step that reads nothing of the launch.
    pub(crate) fn push(&mut self, step: Step) -> StepId {
        self.push_within(step, step.evaluate(Launch { blocks: [0; 3], parameters: &[] }, &self.bounds))
    }

    /// For a step whose set over all launches is `bounds`.
    pub(crate) fn push_within(&mut self, step: Step, bounds: Option<StridedInterval>) -> StepId {
        let id = self.bounds.len() as StepId;
        match &mut self.proof {
            None if bounds == Some(StridedInterval::ANY) => return ANY,
            None => {}
            Some(_) if step == Step::Any => return ANY,
            Some(Draft { written, ids, samples }) => match ids.get(&step) {
                Some(&known) => return known,
                None if written.len() == MAX_PROOF_STEPS => return ANY,
                None => {
                    samples.iter_mut().for_each(|sample| sample.evaluate(step));
                    written.push(step);
                    ids.insert(step, id);
                }
            },
        }
        self.bounds.push(bounds);
        id
    }

    /// A value from `min` to `max` that the host cannot compute. A proof that rested on such bounds would often fail
    /// though the kernel's data is good, so there it is `ANY`.
    pub(super) fn opaque(&mut self, min: u64, max: u64) -> StepId {
        self.push_within(Step::Any, StridedInterval::between(min.into(), max.into()))
    }

    pub(crate) fn constant(&mut self, number: i64) -> StepId {
        self.push(Step::Constant(number))
    }

    pub(crate) fn offset(&mut self, set: StepId, number: i64) -> StepId {
        if number == 0 {
            return set;
        }
        let number = self.constant(number);
        self.add(set, number)
    }

    pub(super) fn scale(&mut self, set: StepId, factor: i64) -> StepId {
        if factor == 1 {
            return set;
        }
        let factor = self.constant(factor);
        self.apply(set, Operation::Multiply, factor, WIDEST)
    }

    pub(super) fn add(&mut self, left: StepId, right: StepId) -> StepId {
        self.apply(left, Operation::Add, right, WIDEST)
    }

    pub(super) fn read(&mut self, set: StepId, ty: Integer) -> StepId {
        // As in `opaque`: the size of its type says too little about what a byte from memory indexes.
        if set == ANY && self.is_for_proof() { ANY } else { self.push(Step::Read(set, ty)) }
    }

    pub(crate) fn apply(&mut self, left: StepId, operation: Operation, right: StepId, ty: Integer) -> StepId {
        use Operation::*;
        let is_meant_to_limit = matches!(operation, Remainder | And | Min | Max | ShiftRight);
        let is_opaque = self.is_for_proof() && !is_meant_to_limit && (left == ANY || right == ANY);
        if is_opaque { ANY } else { self.push(Step::Apply(left, operation, right, ty)) }
    }

    pub(crate) fn select(&mut self, set: StepId, relation: Relation, other: StepId, ty: Integer) -> StepId {
        self.push(Step::Where(set, relation, other, ty))
    }

    /// For two sets of one value of type `ty`.
    pub(super) fn intersect(&mut self, first: StepId, second: StepId, ty: Integer) -> StepId {
        match (first, second) {
            (ANY, set) | (set, ANY) => set,
            _ => self.select(first, Relation::Equal, second, ty),
        }
    }

    pub(crate) fn union(&mut self, first: StepId, second: StepId) -> StepId {
        if first == ANY || second == ANY { ANY } else { self.push(Step::Union(first, second)) }
    }

    /// `set`, or nothing if `condition` is empty.
    pub(crate) fn given(&mut self, set: StepId, condition: StepId) -> StepId {
        self.push(Step::Given(set, condition))
    }
}

impl Sample {
    pub(crate) fn set(&self, step: StepId) -> Option<StridedInterval> {
        self.sets[step as usize]
    }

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
