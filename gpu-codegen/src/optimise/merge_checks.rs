//! Replaces the checks of a region without loops with one guard at its start.
//!
//! ```text
//! check(i < len); a = x[i]                        if !(i + 1 < len && (!c || j < len)) { slow path }
//! check(i + 1 < len); b = x[i + 1]         =>     a = x[i]; b = x[i + 1]
//! if c { check(j < len); d = x[j] }               if c { d = x[j] }
//! ```
//!
//! A branch between two loads keeps the second from starting, and one inside an `if` keeps ptxas from predicating it.
//!
//! The guard is the conjunction of `path => clause` for each clause that moves, where the path is the condition under
//! which the clause is reached. So if it passes, every such check would. It needs three precautions:
//!
//! - Only what can be computed at the head moves. A check on a loaded index stays behind its load, and starts the next
//!   guard.
//! - A `nuw` or an `inbounds` may hold only thanks to an earlier check, so the guard's copies have no such flags. A
//!   term that overtakes a check may still use a poison value, and is frozen. Either answer is then right, since that
//!   check fails.
//! - Indices under one limit are tested by their extremes alone, for which `hull` has the argument.
//!
//! Where it saves terms, the guard leaves the paths out. It may then fail though no check would, and the thread goes on
//! once the slow path has found no panic. That needs a slow path which writes nothing.

mod early_loads;
mod hull;
mod region;
mod term;

use super::conditions::{all, remove_clauses};
use super::slow_path::{GuardFailure, SlowPath};
use super::speculator::Speculator;
use crate::analysis::checks::{Check, Cold, can_panic};
use crate::analysis::{Flow, clause::Clause, polynomial, ranges::Ranges, speculation};
use crate::ir::{Block, Builder, Module, Op, Value};
use crate::kernel::Kernel;
use early_loads::SafeLoads;
use region::{Path, Region, only_stores};
use rustc_hash::{FxHashMap, FxHashSet};
use term::{GuardTerm, MAX_TERMS};

/// How many blocks a region has at first. It grows only while that finds more to move, which keeps the pass linear.
const FIRST_LOOK: usize = 64;
const MAX_BLOCKS: usize = 512;
/// No more guards are made in a function once its slow paths have this many instructions, which ptxas must compile too.
const MAX_COPIED: usize = 4000;

/// A check, and those of its clauses that a guard takes over.
struct Moved {
    check: Check,
    /// Of its block in the region.
    position: usize,
    path: Path,
    clauses: Vec<Clause>,
    /// Whether a check that stays comes before it.
    overtakes: bool,
}

struct Merger<'a> {
    module: &'a Module<'a>,
    cold: Cold,
    /// The header of the innermost loop around each block.
    headers: FxHashMap<Block, Block>,
    /// The limits that `hull` can work with.
    small_limits: FxHashSet<Value>,
    safe_loads: SafeLoads,
    /// The blocks from which another search would find nothing.
    no_checks_below: FxHashSet<Block>,
    /// The instructions in the slow paths so far.
    copied: usize,
}

/// Returns whether the kernel has any checks.
pub(crate) fn run(kernel: &Kernel) -> bool {
    if !can_panic(&kernel.module) {
        return false;
    }
    for function in kernel.module.definitions() {
        let flow = Flow::of(function);
        let mut merger = Merger::new(kernel, &flow, Cold::of(function));
        // A guard splits its block, and the second half keeps the handle.
        for &head in flow.blocks() {
            if merger.copied > MAX_COPIED {
                break;
            }
            let branches = head.terminator().condition().is_some_and(|condition| !condition.is_constant());
            if branches && !merger.cold.contains(head) && !merger.no_checks_below.contains(&head) {
                merger.merge_after(head);
            }
        }
    }
    true
}

impl<'a> Merger<'a> {
    fn new(kernel: &'a Kernel, flow: &Flow, cold: Cold) -> Merger<'a> {
        let headers = flow.blocks().iter().filter_map(|&block| Some((block, flow.loop_of(block)?.header))).collect();
        let clauses = flow.blocks().iter().filter_map(|&block| cold.check(block)).flat_map(|check| check.clauses);
        let (mut ranges, limits) =
            (Ranges::new(kernel, flow), clauses.filter_map(|clause| Some(clause.bound()?.limit)));
        let is_small =
            |&limit: &Value| limit.ty().int_bits() == Some(64) && ranges.anywhere(limit).max < hull::MAX_LIMIT;
        let (small_limits, (safe_loads, no_checks_below)) = (limits.filter(is_small).collect(), Default::default());
        Merger { module: &kernel.module, cold, headers, small_limits, safe_loads, no_checks_below, copied: 0 }
    }

    fn merge_after(&mut self, head: Block) {
        let mut limit = FIRST_LOOK;
        let mut region = Region::after(head, limit, &self.cold, &self.headers);
        if self.safe_loads.is_empty() && region.blocks.iter().all(|&block| self.cold.check(block).is_none()) {
            let searched = if region.blocks.len() > limit { limit / 2 } else { region.blocks.len() };
            self.no_checks_below.extend(region.blocks[..searched].iter().filter(|&&block| only_stores(block)));
            return;
        }
        self.safe_loads.start_early(&region, &available_before(&region));
        let mut moved = self.movable(&region);
        while region.blocks.len() > limit
            && limit < MAX_BLOCKS
            && moved.last().is_some_and(|last| last.position > limit / 2)
            && self.terms(&moved, GuardFailure::Certain).len() <= MAX_TERMS
        {
            limit *= 2;
            region = Region::after(head, limit, &self.cold, &self.headers);
            moved = self.movable(&region);
        }
        while moved.len() > 1 && self.terms(&moved, GuardFailure::Certain).len() > MAX_TERMS {
            moved.truncate(moved.len() * 3 / 4);
        }
        if is_worth_a_guard(&region, &moved) {
            self.guard(&region, &moved);
        }
    }

    fn movable(&self, region: &Region) -> Vec<Moved> {
        // Each path repeats the one before it.
        let (available, mut known) = (available_before(region), FxHashMap::default());
        let mut is_computable = |&Clause { condition, .. }: &Clause| {
            *known.entry(condition).or_insert_with(|| speculation::is_computable(condition, &available))
        };
        let (mut moved, mut overtakes) = (Vec::new(), false);
        for (position, &block) in region.blocks.iter().enumerate().filter(|&(at, &block)| at == 0 || only_stores(block))
        {
            let Some(check) = self.cold.check(block) else { continue };
            let path = region.path_to(block).filter(|path| path.iter().all(&mut is_computable));
            let clauses =
                Vec::from_iter(check.clauses.iter().copied().filter(|clause| path.is_some() && is_computable(clause)));
            overtakes |= position > 0 && clauses.len() < check.clauses.len();
            if let Some(path) = path.filter(|_| !clauses.is_empty()) {
                moved.push(Moved { check, position, path: path.clone(), clauses, overtakes });
            }
        }
        moved
    }

    fn guard(&mut self, region: &Region, moved: &[Moved]) {
        let (head, last) = (region.blocks[0], moved[moved.len() - 1].position);
        let front = Block::split_before(head.terminator());
        let builder = Builder::at_end(front).on_line_of(moved[0].check.branch);
        // A slow path that returned would leave the thread's work undone.
        let is_copied = |block: &Block| only_stores(*block) && !block.terminator().is(Op::Ret);
        let copied: Vec<Block> = region.blocks[..=last].iter().copied().filter(is_copied).collect();
        let Some(slow_path) = SlowPath::plan(&copied, &self.cold) else {
            builder.jump(head);
            return;
        };
        // Rows that each have a condition of their own take fewer terms with the conditions left out.
        let (exact, loose) = (self.terms(moved, GuardFailure::Certain), self.terms(moved, GuardFailure::Possible));
        let (terms, failure) = if slow_path.writes_nothing && loose.len() < exact.len() {
            (loose, GuardFailure::Possible)
        } else {
            (exact, GuardFailure::Certain)
        };
        let may_be_poison =
            if failure == GuardFailure::Possible { unshared_arithmetic(moved) } else { FxHashSet::default() };
        let available = available_before(region);
        let is_trusted = |value: Value| available(value) && !may_be_poison.contains(&value);
        let mut speculator = Speculator::new(&builder, &is_trusted);
        let passes = all(&builder, terms.iter().map(|term| term.build(&builder, &mut speculator)).collect::<Vec<_>>());
        self.copied += slow_path.size();
        slow_path.guard(self.module, [front, head], passes, failure, &mut self.cold);
        moved.iter().for_each(|each| remove_clauses(&each.check, &each.clauses));
        self.safe_loads.add(self.module, region, moved);
    }

    /// As few terms as say the same as `moved`.
    fn terms(&self, moved: &[Moved], failure: GuardFailure) -> Vec<GuardTerm> {
        let mut terms: Vec<GuardTerm> = Vec::new();
        for Moved { path, clauses, overtakes, .. } in moved {
            let path = if failure == GuardFailure::Certain { path } else { &Path::new() };
            let overtakes = *overtakes || failure == GuardFailure::Possible;
            for &clause in clauses {
                let bound = clause.bound().filter(|bound| self.small_limits.contains(&bound.limit));
                let has_same_limit = |term: &&mut GuardTerm| match (term.bound, bound) {
                    (Some(known), Some(new)) => {
                        (known.limit, known.inclusive) == (new.limit, new.inclusive) && term.path == *path
                    }
                    _ => false,
                };
                match terms.iter_mut().find(has_same_limit).zip(bound) {
                    Some((term, bound)) => {
                        term.indices.push(bound.index);
                        term.overtakes = true;
                    }
                    None => {
                        let indices = Vec::from_iter(bound.map(|bound| bound.index));
                        terms.push(GuardTerm { path: path.clone(), clause, bound, indices, span: 0, overtakes });
                    }
                }
            }
        }
        terms.into_iter().flat_map(GuardTerm::corners).collect()
    }
}

/// Tells whether a value is computed by the end of the region's head.
fn available_before(region: &Region) -> impl Fn(Value) -> bool {
    let later: FxHashSet<Block> = region.blocks[1..].iter().copied().collect();
    move |value| !value.is_instruction() || !later.contains(&value.block())
}

fn is_worth_a_guard(region: &Region, moved: &[Moved]) -> bool {
    let Some(last) = moved.last().filter(|last| last.position > 0) else { return false };
    // Inside one arm of a branch that never rejoins, a guard is better placed in that arm.
    let is_one_arm = moved.iter().all(|each| !each.path.is_empty() && each.path[0] == moved[0].path[0]);
    let is_join = |&block: &Block| region.always_reaches(block) && !block.terminator().is(Op::Ret);
    !is_one_arm || region.blocks[last.position..].iter().any(is_join)
}

/// The arithmetic that some indices under one limit use, and others do not. Where only those others are reached it
/// may be poison, so it says nothing about them until it is recomputed without `nuw` and `nsw`.
fn unshared_arithmetic(moved: &[Moved]) -> FxHashSet<Value> {
    let (mut shared, mut unshared) = (FxHashMap::default(), FxHashSet::default());
    for bound in moved.iter().flat_map(|each| &each.clauses).filter_map(|clause| clause.bound()) {
        let parts = polynomial::parts(bound.index);
        let common: &mut FxHashSet<Value> = shared.entry(bound.limit).or_insert_with(|| parts.clone());
        unshared.extend(common.symmetric_difference(&parts).filter(|&&part| polynomial::is_arithmetic(part)));
        common.retain(|part| parts.contains(part));
    }
    unshared
}
