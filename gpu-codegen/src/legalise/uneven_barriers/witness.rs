//! Finds two threads of a group whose arrivals differ, and the branch that is to blame.

use super::memory::Sources;
use super::program::{Input, Program, Scope};
use super::run::{Event, Launch, Thread};
use crate::ir::Value;
use gpu_model::WARP_SIZE;
use std::collections::BTreeMap;

const WARP: u64 = WARP_SIZE as u64;
/// How many pairs with different totals are examined. Data mostly explains all of them or none.
const MAX_PAIRS: usize = 8;

pub(super) struct Witness {
    pub(super) scope: Scope,
    pub(super) operation: Value,
    pub(super) branch: Value,
    /// The first arrives more often.
    pub(super) threads: [Thread; 2],
    /// Whether the second arrives at all between the branch and its join.
    pub(super) both_arrive: bool,
    /// What the way to the branch and through its arms depends on.
    pub(super) inputs: Vec<(Input, u64)>,
}

pub(super) struct Trace {
    thread: Thread,
    events: Vec<Event>,
    /// By scope and mask.
    arrivals: BTreeMap<(Scope, u32), usize>,
}

fn names(scope: Scope, lanes: u32, thread: Thread) -> bool {
    scope != Scope::Warp || lanes >> (thread.index % WARP) & 1 != 0
}

impl Trace {
    pub(super) fn new(thread: Thread, events: Vec<Event>) -> Trace {
        let mut arrivals = BTreeMap::new();
        for event in &events {
            if let Event::Arrive { scope, lanes, .. } = *event {
                *arrivals.entry((scope, lanes)).or_default() += 1;
            }
        }
        Trace { thread, events, arrivals }
    }

    /// How often it waits for `other`.
    fn waits_for(&self, other: &Trace, scope: Scope) -> usize {
        self.arrivals
            .iter()
            .filter(|&(&(own, lanes), _)| own == scope && names(scope, lanes, other.thread))
            .map(|(_, count)| count)
            .sum()
    }
}

pub(super) fn find(program: &Program, launch: &Launch, traces: &[Trace]) -> Option<Witness> {
    Scope::ALL.into_iter().find_map(|scope| {
        let group = |trace: &Trace| match scope {
            Scope::Warp => (trace.thread.block, trace.thread.index / WARP),
            Scope::Warpgroup => (trace.thread.block, trace.thread.index / (4 * WARP)),
            Scope::Block => (trace.thread.block, 0),
            Scope::Grid => ([0; 3], 0),
        };
        // Only masks make it matter which two are compared.
        let firsts = |group: &[Trace]| {
            if scope == Scope::Warp && group.iter().any(|trace| trace.arrivals != group[0].arrivals) {
                group.len()
            } else {
                1
            }
        };
        let pairs = traces.chunk_by(|a, b| group(a) == group(b)).flat_map(|group| {
            (0..firsts(group))
                .flat_map(move |first| group[first + 1..].iter().map(move |second| [&group[first], second]))
        });
        let unequal = pairs.filter(|[a, b]| a.waits_for(b, scope) != b.waits_for(a, scope));
        unequal.take(MAX_PAIRS).find_map(|pair| blame(program, launch, scope, pair))
    })
}

/// Follows both threads. Between a branch at which they part and its join, it compares their arrivals.
fn blame(program: &Program, launch: &Launch, scope: Scope, pair: [&Trace; 2]) -> Option<Witness> {
    let more = usize::from(pair[1].waits_for(pair[0], scope) > pair[0].waits_for(pair[1], scope));
    let (mut rests, mut found) = (pair.map(|trace| &trace.events[..]), None);
    while let [Some(Event::Fork { node, to, sources }), Some(Event::Fork { to: other, .. })] =
        rests.each_mut().map(next_fork)
    {
        if to == other {
            continue;
        }
        let join = program.nodes[node].join;
        let arms = rests.each_mut().map(|rest| {
            let length = rest.iter().position(|event| matches!(*event, Event::Enter(node) if Some(node) == join));
            rest.split_off(..length.unwrap_or(rest.len())).unwrap_or_default()
        });
        let calls = [0, 1].map(|side| {
            Vec::from_iter(arms[side].iter().filter_map(|event| match *event {
                Event::Arrive { scope: own, lanes, call }
                    if own == scope && names(scope, lanes, pair[1 - side].thread) =>
                {
                    Some(call)
                }
                _ => None,
            }))
        });
        let is_uncertain =
            |side: usize| arms[side].iter().any(|event| matches!(*event, Event::Uncertain(widest) if widest >= scope));
        // Other data could make up the difference, unless the one thread has no arrival for the other's to match.
        if is_uncertain(1 - more) || is_uncertain(more) && !calls[1 - more].is_empty() {
            return None;
        }
        if let Some(&operation) = calls[more].get(calls[1 - more].len()).filter(|_| found.is_none()) {
            let inner = arms.iter().copied().flatten().filter_map(|event| match event {
                Event::Fork { sources, .. } => Some(*sources),
                _ => None,
            });
            let sources = inner.fold(sources, Sources::with);
            if pair[0].events.iter().any(|event| matches!(*event, Event::Assume(tied) if tied.shares_input(sources))) {
                return None;
            }
            let inputs =
                program.inputs.iter().zip(&launch.inputs).enumerate().filter(|&(index, _)| sources.has_input(index));
            let inputs = inputs.map(|(_, (&input, &value))| (input, value)).collect();
            let (branch, threads) = (program.nodes[node].terminator, [more, 1 - more].map(|side| pair[side].thread));
            found =
                Some(Witness { scope, operation, branch, threads, both_arrive: !calls[1 - more].is_empty(), inputs });
        }
    }
    found
}

fn next_fork(rest: &mut &[Event]) -> Option<Event> {
    std::iter::from_fn(|| rest.split_off_first().copied()).find(|event| matches!(event, Event::Fork { .. }))
}
