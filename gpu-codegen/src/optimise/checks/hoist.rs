//! Takes a counted loop whose checks are on indices that step evenly, and leaves one guard before it.
//!
//! The loop then has one exit, so LLVM unrolls it, and no index but the address to keep in registers.

use super::replay::{Failure, Replay};
use super::{Bound, Check, Clause, Cold, Effect, all, effect, implies, with_sense};
use crate::analysis::{Flow, Loop};
use crate::ir::{Block, Builder, Compare, Module, Op, Value};
use crate::optimise::ranges::Ranges;
use crate::optimise::speculate::{self, Speculator};
use crate::optimise::trips::Counted;
use crate::{kernel::Kernel, problem::Problem};

/// A clause that a guard takes over, and the unchanging conditions under which every iteration reaches it.
struct Hoisted {
    clause: Clause,
    path: Vec<Clause>,
}

/// Which loops to guard.
#[derive(Clone, Copy, PartialEq)]
enum Loops {
    /// Those inside another loop, with exact guards that can be hoisted in their turn.
    Nested,
    /// All, and also the checks that some iterations skip, as if none did. Threads at the edge of an array then fail
    /// the guard, and go once through the replay.
    All,
}

pub(crate) fn run(kernel: &Kernel) -> Result<bool, Problem> {
    hoist(&kernel.module, Loops::All)
}

pub(crate) fn run_nested(kernel: &Kernel) -> Result<bool, Problem> {
    hoist(&kernel.module, Loops::Nested)
}

/// Guards the innermost `loops` that it can, and returns whether there were any.
fn hoist(module: &Module, loops: Loops) -> Result<bool, Problem> {
    if !super::can_panic(module) {
        return Ok(false);
    }
    let mut any = false;
    for function in module.definitions() {
        let (flow, mut cold, mut done) = (Flow::of(function), Cold::of(function), Vec::new());
        let all = flow.loops();
        let is_nested =
            |cycle: &Loop| all.iter().any(|outer| outer.header != cycle.header && outer.contains(cycle.header));
        for cycle in all.iter().filter(|cycle| loops == Loops::All || is_nested(cycle)) {
            if !cold.contains(cycle.header)
                && !done.iter().any(|&inner| cycle.contains(inner))
                && guard(module, &flow, cycle, loops, &mut cold)?
            {
                done.push(cycle.header);
            }
        }
        any |= !done.is_empty();
    }
    Ok(any)
}

fn guard(module: &Module, flow: &Flow, cycle: &Loop, loops: Loops, cold: &mut Cold) -> Result<bool, Problem> {
    let mut ranges = Ranges::default();
    let Some(counted) = counted(cycle, cold) else { return Ok(false) };
    // The guard divides by the loop's step before any check has passed.
    let Some(ending) = counted.ending(&mut Ranges::speculative()) else { return Ok(false) };
    let checks = || cycle.blocks.iter().filter_map(|&block| cold.check(block));
    let unavoidable = checks().filter(|check| flow.dominates(check.branch.block(), counted.latch));
    unavoidable.flat_map(|check| check.clauses).for_each(|clause| _ = counted.restore_order(clause));
    let checks: Vec<Check> = checks().collect();
    if checks.iter().flat_map(|check| &check.clauses).any(|clause| is_gather(cycle, clause.condition))
        && !has_inner_loop(flow, cycle)
    {
        // `merge` needs the other checks in place, to know which loads it may start early once the loop is unrolled.
        return Ok(false);
    }
    let Some(replay) = Replay::plan(&cycle.blocks, cold) else { return Ok(false) };
    let (mut hoisted, mut failure) = (Vec::new(), Failure::Certain);
    for check in &checks {
        let path = path_to(&counted, flow, cold, check.branch.block());
        let mut clauses = hoistable(&counted, path.clone().unwrap_or_default(), check, &mut ranges);
        if path.is_none() && !clauses.is_empty() {
            // Only the replay shows that the iterations which would fail skip the check.
            let vouches = replay.is_dry && replay.is_repeatable;
            if loops == Loops::All && vouches { failure = Failure::Possible } else { clauses.clear() }
        }
        hoisted.push(clauses);
    }
    let Some(first_check) = checks.iter().zip(&hoisted).find(|(_, hoisted)| !hoisted.is_empty()) else {
        return Ok(false);
    };

    let is_short = ending.extent(flow, &counted, &mut ranges).is_some_and(|extent| extent.turns <= 1 << 32);
    let front = Block::split_before(counted.entry.terminator());
    let builder = Builder::at_end(front).on_line_of(first_check.0.branch);
    let outside = |value| !cycle.defines(value);
    let [mut first, mut second] = [false, true].map(|second| counted.iteration(second, &builder, &outside));
    let mut repeats = ending.repeats(module, &builder, &mut first);
    if is_short {
        repeats = builder.resize(builder.resize(repeats, builder.int(32), false), repeats.ty(), false);
    }
    let mut tests = Vec::new();
    for Hoisted { clause, path } in hoisted.iter().flatten() {
        let mut truth = |clause: &Clause| with_sense(&builder, first.copy(clause.condition), clause.holds);
        let taken = all(&builder, path.iter().map(&mut truth).collect::<Vec<_>>());
        let holds = match clause.bound().filter(|_| !counted.is_fixed(clause.condition)) {
            Some(bound) => stays_within(module, &builder, bound, repeats, [&mut first, &mut second])?,
            None => truth(clause),
        };
        tests.push(builder.freeze(implies(&builder, taken, holds)));
    }
    replay.guard(module, [front, counted.entry], all(&builder, tests), failure, cold);
    for (check, hoisted) in checks.iter().zip(&hoisted).filter(|(_, hoisted)| !hoisted.is_empty()) {
        check.settle(&hoisted.iter().map(|each| each.clause).collect::<Vec<_>>());
    }
    Ok(true)
}

/// `cycle`, if only its latch or a panic ends it, and it does nothing that a guard may not skip.
fn counted<'a>(cycle: &'a Loop, cold: &Cold) -> Option<Counted<'a>> {
    let counted @ Counted { entry, latch, .. } = Counted::of(cycle)?;
    let leaves = |block: Block| cold.warm_successors(block).iter().any(|&next| !cycle.contains(next));
    let mut instructions = cycle.blocks.iter().flat_map(|block| block.instructions());
    let plain = entry.successors().len() == 1
        && cycle.blocks.iter().all(|&block| leaves(block) == (block == latch))
        && instructions.all(|instruction| effect(instruction) <= Effect::Converges);
    plain.then_some(counted)
}

fn has_inner_loop(flow: &Flow, cycle: &Loop) -> bool {
    cycle.blocks.iter().any(|&block| {
        block
            .successors()
            .iter()
            .any(|&next| next != cycle.header && cycle.contains(next) && flow.dominates(next, block))
    })
}

/// Whether `condition` comes from what the loop loads.
fn is_gather(cycle: &Loop, condition: Value) -> bool {
    let without_loads = speculate::is_computable(condition, &|value| !cycle.defines(value) || value.is(Op::Phi));
    !without_loads
        && speculate::is_computable(condition, &|value| {
            !cycle.defines(value) || value.is(Op::Phi) || value.is(Op::Load)
        })
}

fn hoistable(counted: &Counted, path: Vec<Clause>, check: &Check, ranges: &mut Ranges) -> Vec<Hoisted> {
    let mut steps_evenly = |Bound { index, limit, .. }: Bound| {
        // Below half the range, an index that leaves the bounds cannot wrap back into them in one step.
        let half = 1 << (index.ty().int_bits().unwrap_or(1) - 1);
        counted.is_fixed(limit) && ranges.of(limit).most < half && counted.is_linear(index, false, 12)
    };
    let clauses = check
        .clauses
        .iter()
        .filter(|clause| counted.is_fixed(clause.condition) || clause.bound().is_some_and(&mut steps_evenly));
    clauses.map(|&clause| Hoisted { clause, path: path.clone() }).collect()
}

/// The unchanging conditions under which every iteration reaches `block`, outermost first.
fn path_to(counted: &Counted, flow: &Flow, cold: &Cold, mut block: Block) -> Option<Vec<Clause>> {
    let mut path = Vec::new();
    while !flow.dominates(block, counted.latch) {
        let [source] = block.predecessors()[..] else { return None };
        if cold.warm_successors(source).len() > 1 {
            let end = source.terminator();
            let condition = end.condition().filter(|&condition| end.is(Op::Branch) && counted.is_fixed(condition))?;
            path.insert(0, Clause { condition, holds: source.successors()[0] == block });
        }
        block = source;
    }
    Some(path)
}

/// Whether `bound` holds in the first iteration and in `repeats` more.
fn stays_within(
    module: &Module,
    builder: &Builder,
    bound: Bound,
    repeats: Value,
    [first, second]: [&mut Speculator; 2],
) -> Result<Value, Problem> {
    let (start, limit, ty) = (first.copy(bound.index), first.copy(bound.limit), bound.index.ty());
    let step = builder.binary(Op::Sub, second.copy(bound.index), start);
    let falls = builder.compare(Compare::Slt, step, ty.zero());
    let stride = builder.select(falls, builder.binary(Op::Sub, ty.zero(), step), step);
    let last = builder.binary(Op::Sub, limit, ty.constant((!bound.inclusive).into()));
    let room = builder.select(falls, start, builder.binary(Op::Sub, last, start));

    let widen = |value| builder.resize(value, builder.int(64), false);
    let travel =
        builder.call(module.intrinsic("llvm.umul.with.overflow", &[builder.int(64)])?, &[repeats, widen(stride)]);
    let begins_within = builder.compare(if bound.inclusive { Compare::Ule } else { Compare::Ult }, start, limit);
    let ends_within = builder.compare(Compare::Ule, builder.field(travel, 0), widen(room));
    Ok(all(builder, [begins_within, with_sense(builder, builder.field(travel, 1), false), ends_within]))
}
