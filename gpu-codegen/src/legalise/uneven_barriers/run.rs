//! Interprets a [`Program`] for one thread.

use super::arithmetic::truncate;
use super::memory::{Memory, Number, Sources};
use super::program::{Node, Operation, Program, Scope, Slot, Step};
use crate::ir::Value;
use gpu_model::WARP_SIZE;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// A thread that takes more steps is not followed to its end.
const MAX_STEPS: usize = 30_000;
/// How often a thread follows one branch on data. The data never changes, so a loop on it may not end.
const MAX_FOLLOWED: u32 = 6;

#[derive(Clone)]
pub(super) struct Launch {
    pub(super) inputs: Vec<u64>,
    /// What every load gives.
    pub(super) data: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Thread {
    pub(super) block: [u64; 3],
    /// In its block, with x counting fastest.
    pub(super) index: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Event {
    Enter(usize),
    /// A live branch. The thread went to no successor if it skipped the arms. The sources include those of
    /// the branches around it.
    Fork {
        node: usize,
        to: Option<usize>,
        sources: Sources,
    },
    Arrive {
        scope: Scope,
        lanes: u32,
        call: Value,
    },
    /// Data decides how often the thread arrives here, at operations of up to this scope.
    Uncertain(Scope),
    /// It passed an assertion that ties these inputs to data, and so may rule out their values.
    Assume(Sources),
}

/// Which branches a thread follows, where indices and arguments decide them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Follow {
    Live,
    /// It is slower, and finds the checks that only some paths have.
    All,
}

/// Why a thread has no trace.
pub(super) enum Stop {
    /// At the check that ends this node.
    Panic(usize),
    OutOfSteps,
}

/// What lies between a branch and its join.
struct Arms {
    slots: Vec<Slot>,
    stores: bool,
    widest: Option<Scope>,
}

pub(super) struct Interpreter<'a> {
    program: &'a Program,
    arms: FxHashMap<usize, Rc<Arms>>,
    /// What is left for all threads.
    pub(super) fuel: usize,
}

struct State<'a> {
    launch: &'a Launch,
    thread: Thread,
    follow: Follow,
    values: Vec<Number>,
    memory: Memory,
    trace: Vec<Event>,
    /// The joins of the branches that it is in, with what decided those.
    open: Vec<(Option<usize>, Sources)>,
    followed: FxHashMap<usize, u32>,
}

impl<'a> Interpreter<'a> {
    pub(super) fn new(program: &'a Program, fuel: usize) -> Self {
        Interpreter { program, arms: FxHashMap::default(), fuel }
    }

    pub(super) fn trace(&mut self, launch: &Launch, thread: Thread, follow: Follow) -> Result<Vec<Event>, Stop> {
        let (program, floor) = (self.program, self.fuel.saturating_sub(MAX_STEPS));
        let (values, (memory, trace, open, followed)) = (vec![Number::default(); program.slots], Default::default());
        let mut state = State { launch, thread, follow, values, memory, trace, open, followed };
        program.prologue.iter().for_each(|step| state.execute(program, step));
        let (mut from, mut next) = (None, (!program.nodes.is_empty()).then_some(0));
        while let Some(index) = next {
            let node = &program.nodes[index];
            self.fuel = self.fuel.saturating_sub(1 + node.phis.len() + node.steps.len());
            if self.fuel <= floor {
                return Err(Stop::OutOfSteps);
            }
            state.enter(index, node, from);
            node.steps.iter().for_each(|step| state.execute(program, step));
            (from, next) = self.leave(index, &mut state)?;
        }
        Ok(state.trace)
    }

    /// The edge that the thread takes. It has no start if it skips the arms.
    fn leave(&mut self, index: usize, state: &mut State) -> Result<(Option<usize>, Option<usize>), Stop> {
        let node = &self.program.nodes[index];
        let condition = state.values[node.condition];
        let choose =
            |value| node.successors[node.cases.iter().position(|&case| case == value).map_or(0, |case| case + 1)];
        if condition.decided().is_some_and(|value| choose(value).is_none()) {
            return Err(Stop::Panic(index));
        }
        if condition.decided().is_none() && node.limits.is_empty() && node.successors.contains(&None) {
            state.trace.push(Event::Assume(condition.sources));
        }
        let mut warm = node.successors.iter().flatten().copied();
        let first = warm.next();
        if warm.all(|other| Some(other) == first) {
            return Ok((Some(index), first));
        }
        let sources = state.control().with(condition.sources);
        let mut to = condition.decided().filter(|_| node.is_live || state.follow == Follow::All).and_then(choose);
        if to.is_none() {
            let arms = self.arms(index);
            let followed = state.followed.entry(index).or_default();
            if arms.widest.is_some_and(|widest| node.level >= widest.level()) && *followed < MAX_FOLLOWED {
                (to, *followed) = (condition.value.and_then(choose), *followed + 1);
            }
            if to.is_none() {
                self.fuel = self.fuel.saturating_sub(arms.slots.len());
                arms.slots.iter().for_each(|&slot| state.values[slot] = Number::default());
                if arms.stores {
                    state.memory.forget();
                }
            }
            state.trace.extend(node.is_live.then_some(Event::Fork { node: index, to, sources }));
            state.trace.extend(arms.widest.map(Event::Uncertain));
        } else {
            state.trace.push(Event::Fork { node: index, to, sources });
        }
        if to.is_none() {
            return Ok((None, node.join));
        }
        match state.open.iter_mut().find(|(join, _)| *join == node.join) {
            Some((_, sources)) => *sources = sources.with(condition.sources),
            None => state.open.push((node.join, condition.sources)),
        }
        Ok((Some(index), to))
    }

    fn arms(&mut self, fork: usize) -> Rc<Arms> {
        let nodes = &self.program.nodes;
        let gather = || {
            let (mut pending, mut seen, mut arms) =
                (vec![fork], FxHashSet::default(), Arms { slots: Vec::new(), stores: false, widest: None });
            while let Some(from) = pending.pop() {
                for &index in nodes[from]
                    .successors
                    .iter()
                    .flatten()
                    .filter(|&&to| Some(to) != nodes[fork].join && seen.insert(to))
                {
                    let Node { phis, steps, .. } = &nodes[index];
                    arms.slots.extend(phis.iter().map(|phi| phi.0).chain(steps.iter().map(|step| step.result)));
                    arms.stores |=
                        steps.iter().any(|step| matches!(step.operation, Operation::Store(_) | Operation::Copy(_)));
                    arms.widest = steps.iter().map(Step::scope).fold(arms.widest, Ord::max);
                    pending.push(index);
                }
            }
            Rc::new(arms)
        };
        self.arms.entry(fork).or_insert_with(gather).clone()
    }
}

impl Step {
    fn scope(&self) -> Option<Scope> {
        match self.operation {
            Operation::Arrive(scope, _) => Some(scope),
            Operation::Opaque => Some(Scope::Grid),
            _ => None,
        }
    }
}

impl State<'_> {
    fn control(&self) -> Sources {
        self.open.iter().fold(Sources::default(), |all, &(_, sources)| all.with(sources))
    }

    /// A phi also depends on the branches that led to it.
    fn enter(&mut self, index: usize, node: &Node, from: Option<usize>) {
        self.trace.push(Event::Enter(index));
        if !node.phis.is_empty() {
            let control = self.control();
            let value = |incoming: &[(usize, Slot)]| {
                let number = incoming
                    .iter()
                    .find(|&&(edge, _)| Some(edge) == from)
                    .map(|&(_, slot)| self.values[slot])
                    .unwrap_or_default();
                Number { sources: number.sources.with(control), ..number }
            };
            let values = Vec::from_iter(node.phis.iter().map(|(slot, incoming)| (*slot, value(incoming))));
            values.into_iter().for_each(|(slot, number)| self.values[slot] = number);
        }
        self.open.retain(|&(join, _)| join != Some(index));
    }

    fn execute(&mut self, program: &Program, step: &Step) {
        let [a, b, c] = step.operands;
        let (a, b, c) = (self.values[a], self.values[b], self.values[c]);
        let (known, data) = (|value| (Some(value), Sources::default()), (Some(self.launch.data), Sources::DATA));
        let (value, sources) = match step.operation {
            Operation::Compute(arithmetic, bits) => {
                (a.value.zip(b.value).and_then(|(a, b)| arithmetic.apply(a, b, bits)), a.sources.with(b.sources))
            }
            Operation::Select => {
                let chosen = a.value.map(|condition| if condition != 0 { b } else { c }).unwrap_or_default();
                (chosen.value, chosen.sources.with(a.sources))
            }
            Operation::Constant(value) => known(value),
            Operation::Input(input) => (Some(self.launch.inputs[input]), Sources::input(input)),
            Operation::Thread(axis) => known(program.position(self.thread.index)[axis]),
            Operation::Block(axis) => known(self.thread.block[axis]),
            Operation::IsFirstLane => known(self.thread.index.is_multiple_of(WARP_SIZE.into()).into()),
            Operation::Load => self
                .memory
                .load(program, a, step.bits.div_ceil(8).into())
                .map_or(data, |number| (number.value, number.sources)),
            Operation::Store(size) => {
                return self.memory.store(a, Number { sources: b.sources.with(self.control()), ..b }, size);
            }
            Operation::Copy(size) => return self.memory.copy(program, a, b, size),
            Operation::Data => data,
            Operation::Arrive(scope, call) => {
                let arrival = a.decided().map(|lanes| Event::Arrive { scope, lanes: lanes as u32, call });
                return self.trace.push(arrival.unwrap_or(Event::Uncertain(scope)));
            }
            Operation::Opaque => return self.trace.push(Event::Uncertain(Scope::Grid)),
        };
        self.values[step.result] = Number { value: value.map(|value| truncate(value, step.bits)), sources };
    }
}
