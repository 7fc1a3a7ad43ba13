//! Replaces a counted loop's checks on affine indices with one guard before the loop.
//!
//! ```text
//! for k in 0..n {                        if !(base < len && (n - 1) * 8 <= len - 1 - base) { slow path }
//!     check(base + 8 * k < len)    =>    for k in 0..n {
//!     load a[base + 8 * k]                   load a[base + 8 * k]
//! }                                      }
//! ```
//!
//! The loop then has one exit, so LLVM unrolls it, and no index but the address to keep in registers.
//!
//! An affine index is in bounds in every iteration if its first value is, and the backedge count times its stride is at
//! most the distance from there to the bound that it moves towards. The guard tests that product for overflow, so
//! nothing in it can wrap. The converse needs a limit below half the type's range: an index that leaves the bounds then
//! cannot wrap back into them in one step. So a failed guard means that some iteration fails, provided that the loop
//! runs to its end. That is why it may have no exit but its latch and its checks.
//!
//! A check under a loop-invariant condition is guarded under that condition. One that some iterations skip is guarded
//! as if none did. Its guard may then fail though no check would, and the thread goes on once the slow path has found
//! no panic.

mod backedge_count;

use super::conditions::{all, implies, remove_clauses, with_sense};
use super::slow_path::{GuardFailure, SlowPath};
use super::speculator::Speculator;
use crate::analysis::checks::{Check, Cold, can_panic};
use crate::analysis::clause::{Bound, Clause};
use crate::analysis::effects::{Effect, effect};
use crate::analysis::induction::SimpleLoop;
use crate::analysis::ranges::{Bounds, Ranges};
use crate::analysis::{Flow, Loop, speculation};
use crate::ir::{Block, Builder, Compare, Intrinsic, Module, Op, Value};
use crate::{kernel::Kernel, problem::Problem};
use backedge_count::BackedgeCount;

/// The guard for one loop.
struct Plan<'a> {
    simple: SimpleLoop<'a>,
    count: BackedgeCount,
    hoisted: Vec<Hoisted>,
    slow_path: SlowPath,
    failure: GuardFailure,
}

/// The clauses of a check that a guard takes over, and the invariant conditions under which every iteration reaches it.
struct Hoisted {
    check: Check,
    clauses: Vec<Clause>,
    path: Vec<Clause>,
}

/// Guards the innermost loops that it can, and returns whether there were any.
pub(crate) fn run(kernel: &Kernel) -> Result<bool, Problem> {
    let mut changed = false;
    for function in kernel.module.definitions().into_iter().filter(|_| can_panic(&kernel.module)) {
        let (flow, mut cold) = (Flow::of(function), Cold::of(function));
        let (mut ranges, mut plans) = (Ranges::new(kernel, &flow), Vec::<Plan>::new());
        for cycle in flow.loops().iter().filter(|cycle| !cold.contains(cycle.header)) {
            if !plans.iter().any(|plan| cycle.encloses(plan.simple.cycle)) {
                plans.extend(Plan::new(cycle, &flow, &cold, &mut ranges));
            }
        }
        changed |= !plans.is_empty();
        plans.into_iter().try_for_each(|plan| plan.apply(&kernel.module, &mut cold))?;
    }
    Ok(changed)
}

impl<'a> Plan<'a> {
    fn new(cycle: &'a Loop, flow: &Flow, cold: &Cold, ranges: &mut Ranges) -> Option<Plan<'a>> {
        let simple = SimpleLoop::of(cycle).filter(|&simple| runs_to_its_end(simple, cold))?;
        let count = BackedgeCount::of(simple, ranges)?;
        let checks = || cycle.blocks.iter().filter_map(|&block| cold.check(block));
        for check in checks().filter(|check| flow.dominates(check.branch.block(), simple.latch)) {
            check.clauses.into_iter().for_each(|clause| restore_inequality(simple, clause, ranges));
        }
        let is_innermost = flow.is_innermost(cycle);
        if is_innermost && checks().flat_map(|check| check.clauses).any(|clause| is_gather(cycle, clause.condition)) {
            // `merge_checks` needs the other checks in place, to know which loads it may start early once the loop is
            // unrolled.
            return None;
        }
        let (slow_path, mut hoisted, mut failure) =
            (SlowPath::plan(&cycle.blocks, cold)?, Vec::new(), GuardFailure::Certain);
        // Only the slow path shows that the iterations which would fail skip a check, and the loop must then go as it
        // did.
        let may_be_skipped = slow_path.writes_nothing && slow_path.is_repeatable;
        for check in checks() {
            let path = path_to(simple, flow, cold, check.branch.block());
            let clauses =
                Vec::from_iter(check.clauses.iter().copied().filter(|&clause| can_hoist(simple, clause, ranges)));
            if !clauses.is_empty() && (path.is_some() || may_be_skipped) {
                failure = if path.is_some() { failure } else { GuardFailure::Possible };
                hoisted.push(Hoisted { check, clauses, path: path.unwrap_or_default() });
            }
        }
        (!hoisted.is_empty()).then_some(Plan { simple, count, hoisted, slow_path, failure })
    }

    fn apply(self, module: &Module, cold: &mut Cold) -> Result<(), Problem> {
        let Plan { simple, count, hoisted, slow_path, failure } = self;
        let front = Block::split_before(simple.entry.terminator());
        let builder = Builder::at_end(front).on_line_of(hoisted[0].check.branch);
        let outside = |value| !simple.cycle.defines(value);
        let [mut first, mut second] = Speculator::for_first_two_iterations(simple, &builder, &outside);
        let (backedges, mut terms) = (count.build(&builder, &mut first), Vec::new());
        for Hoisted { clauses, path, .. } in &hoisted {
            for clause in clauses {
                let mut truth = |clause: &Clause| with_sense(&builder, first.copy(clause.condition), clause.holds);
                let is_reached = all(&builder, path.iter().map(&mut truth).collect::<Vec<_>>());
                let holds = match clause.bound().filter(|_| !simple.is_invariant(clause.condition)) {
                    Some(bound) => stays_within(module, &builder, bound, backedges, [&mut first, &mut second])?,
                    None => truth(clause),
                };
                terms.push(builder.freeze(implies(&builder, is_reached, holds)));
            }
        }
        slow_path.guard(module, [front, simple.entry], all(&builder, terms), failure, cold);
        hoisted.iter().for_each(|each| remove_clauses(&each.check, &each.clauses));
        Ok(())
    }
}

/// Whether only its latch or a panic ends the loop, and it does nothing that a guard may not skip.
fn runs_to_its_end(SimpleLoop { cycle, entry, latch }: SimpleLoop, cold: &Cold) -> bool {
    let exits = |block: Block| cold.warm_successors(block).iter().any(|&next| !cycle.contains(next));
    let mut instructions = cycle.blocks.iter().flat_map(|block| block.instructions());
    entry.successors().len() == 1
        && cycle.blocks.iter().all(|&block| exits(block) == (block == latch))
        && instructions.all(|instruction| effect(instruction) <= Effect::Converges)
}

/// LLVM writes a check that every iteration passes as `counter != limit` where it can. This makes it `counter < limit`
/// again.
fn restore_inequality(simple: SimpleLoop, clause: Clause, ranges: &mut Ranges) {
    if let Some(test) = simple.counter_test(clause).filter(|test| test.how == Compare::Ne)
        && ranges.as_inequality(simple, test).how == Compare::Ult
    {
        let how = if clause.holds { Compare::Ult } else { Compare::Uge };
        clause.condition.replace_uses(Builder::before(clause.condition).compare(how, test.counter, test.limit));
    }
}

/// Whether `condition` comes from what the loop loads.
fn is_gather(cycle: &Loop, condition: Value) -> bool {
    let without_loads = speculation::is_computable(condition, &|value| !cycle.defines(value) || value.is(Op::Phi));
    !without_loads
        && speculation::is_computable(condition, &|value| {
            !cycle.defines(value) || value.is(Op::Phi) || value.is(Op::Load)
        })
}

fn can_hoist(simple: SimpleLoop, clause: Clause, ranges: &mut Ranges) -> bool {
    simple.is_invariant(clause.condition)
        || clause.bound().is_some_and(|Bound { index, limit, .. }| {
            simple.is_invariant(limit)
                && ranges.anywhere(limit).max <= Bounds::of_type(limit).max / 2
                && simple.is_affine(index)
        })
}

/// The invariant conditions under which every iteration reaches `block`, outermost first.
fn path_to(simple: SimpleLoop, flow: &Flow, cold: &Cold, mut block: Block) -> Option<Vec<Clause>> {
    let mut path = Vec::new();
    while !flow.dominates(block, simple.latch) {
        let [source] = block.predecessors()[..] else { return None };
        if cold.warm_successors(source).len() > 1 {
            let end = source.terminator();
            let condition =
                end.condition().filter(|&condition| end.is(Op::Branch) && simple.is_invariant(condition))?;
            path.insert(0, Clause { condition, holds: source.successors()[0] == block });
        }
        block = source;
    }
    Some(path)
}

/// Whether `bound` holds in the first iteration and in `backedges` more.
fn stays_within(
    module: &Module,
    builder: &Builder,
    bound: Bound,
    backedges: Value,
    [first, second]: [&mut Speculator; 2],
) -> Result<Value, Problem> {
    let (start, limit, ty) = (first.copy(bound.index), first.copy(bound.limit), bound.index.ty());
    let step = builder.binary(Op::Sub, second.copy(bound.index), start);
    let falls = builder.compare(Compare::Slt, step, ty.zero());
    let stride = builder.select(falls, builder.binary(Op::Sub, ty.zero(), step), step);
    let last = builder.binary(Op::Sub, limit, ty.constant((!bound.inclusive).into()));
    let room = builder.select(falls, start, builder.binary(Op::Sub, last, start));

    let widen = |value| builder.resize(value, builder.int(64), false);
    let travel = builder
        .call(module.intrinsic(Intrinsic::UMulOverflow.name(), &[builder.int(64)])?, &[backedges, widen(stride)]);
    let begins_within = builder.compare(if bound.inclusive { Compare::Ule } else { Compare::Ult }, start, limit);
    let ends_within = builder.compare(Compare::Ule, builder.field(travel, 0), widen(room));
    Ok(all(builder, [begins_within, with_sense(builder, builder.field(travel, 1), false), ends_within]))
}
