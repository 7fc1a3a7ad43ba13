//! Takes a stretch of code with several checks and no loop, and leaves one guard at its start.
//!
//! A branch between two loads keeps the second from starting, and one inside an `if` keeps ptxas from predicating it.
//! A check whose index comes from a load stays behind that load, and starts the next guard.

use super::hull::MOST_LIMIT;
use super::replay::{Failure, Replay};
use super::test::{MOST_TESTS, Test};
use super::{Bound, Check, Clause, Cold, Effect, all, effect, is_invariant};
use crate::analysis::Flow;
use crate::ir::{Block, Builder, Module, Op, Value};
use crate::kernel::Kernel;
use crate::optimise::indices::slice_at;
use crate::optimise::polynomial;
use crate::optimise::ranges::Ranges;
use crate::optimise::speculate::{self, Speculator};
use std::collections::{HashMap, HashSet};

const MOST_BLOCKS: usize = 512;

/// What must hold for a block to be reached from the start of its stretch, if nothing panics.
type Path = Vec<Clause>;

/// A check, and those of its clauses that a guard takes over.
struct Moved {
    check: Check,
    path: Path,
    clauses: Vec<Clause>,
    /// Whether a check that stays comes before it.
    overtakes: bool,
}

pub(crate) fn run(Kernel { module, .. }: &Kernel) -> bool {
    if !super::can_panic(module) {
        return false;
    }
    for function in module.definitions() {
        let flow = Flow::of(function);
        let loops = flow.loops().into_iter().rev();
        let loops = loops.flat_map(|cycle| cycle.blocks.into_iter().map(move |block| (block, cycle.header))).collect();
        let mut merger =
            Merger { module, cold: Cold::of(function), loops, ranges: Ranges::default(), safe_loads: HashSet::new() };
        // A guard splits its block, and the second half keeps the handle.
        let mut barren = HashSet::new();
        for head in flow.blocks {
            if !merger.cold.contains(head)
                && !barren.contains(&head)
                && head.terminator().condition().is_some_and(|condition| !condition.is_constant())
            {
                merger.merge_after(head, &mut barren);
            }
        }
    }
    true
}

struct Merger<'a> {
    module: &'a Module<'a>,
    cold: Cold,
    /// The header of the innermost loop around each block.
    loops: HashMap<Block, Block>,
    ranges: Ranges,
    /// Loads of unchanging memory that a guard already made has shown to be in bounds.
    safe_loads: HashSet<Value>,
}

impl Merger<'_> {
    /// Adds to `barren` the blocks from which another search would find nothing.
    fn merge_after(&mut self, head: Block, barren: &mut HashSet<Block>) {
        let (blocks, paths) = self.stretch(head);
        if self.safe_loads.is_empty() && blocks.iter().all(|&block| self.cold.check(block).is_none()) {
            let seen_through = if blocks.len() > MOST_BLOCKS { MOST_BLOCKS / 2 } else { blocks.len() };
            barren.extend(blocks[..seen_through].iter().filter(|&&block| is_quiet(block)));
            return;
        }
        let later: HashSet<Block> = blocks[1..].iter().copied().collect();
        let available = |value: Value| !value.is_instruction() || !later.contains(&value.block());
        self.start_loads_early(&blocks, &paths, &available);
        let mut moved = self.choose(&blocks, &paths, &available);
        while moved.len() > 1 && self.tests(&moved, Failure::Certain).len() > MOST_TESTS {
            moved.truncate(moved.len() * 3 / 4);
        }
        let Some(last) =
            moved.last().and_then(|last| blocks.iter().position(|&block| block == last.check.branch.block()))
        else {
            return;
        };
        // Inside one arm of a branch that never rejoins, a guard is better placed in that arm.
        let one_arm = moved.iter().all(|each| !each.path.is_empty() && each.path[0] == moved[0].path[0]);
        let rejoins = blocks[last..]
            .iter()
            .any(|block| paths[block].as_ref().is_some_and(Vec::is_empty) && !block.terminator().is(Op::Ret));
        if last == 0 || one_arm && !rejoins {
            return;
        }

        let front = Block::split_before(head.terminator());
        let builder = Builder::at_end(front).on_line_of(moved[0].check.branch);
        // A replay that returned would leave the thread's work undone.
        let replays = |block: &Block| is_quiet(*block) && !block.terminator().is(Op::Ret);
        let quiet: Vec<Block> = blocks[..=last].iter().copied().filter(replays).collect();
        let Some(replay) = Replay::plan(&quiet, &self.cold) else {
            builder.jump(head);
            return;
        };
        // Rows that each have a condition of their own take fewer tests with the conditions left out.
        let (exact, loose) = (self.tests(&moved, Failure::Certain), self.tests(&moved, Failure::Possible));
        let (tests, failure) = if replay.is_dry && loose.len() < exact.len() {
            (loose, Failure::Possible)
        } else {
            (exact, Failure::Certain)
        };
        let doubtful = if failure == Failure::Possible { unshared_arithmetic(&moved) } else { HashSet::new() };
        let trusted = |value: Value| available(value) && !doubtful.contains(&value);
        let mut speculator = Speculator::new(&builder, &trusted);
        let passes = all(&builder, tests.iter().map(|test| test.build(&builder, &mut speculator)).collect::<Vec<_>>());
        replay.guard(self.module, [front, head], passes, failure, &mut self.cold);
        for each in &moved {
            each.check.settle(&each.clauses);
        }
        self.note_safe_loads(&moved, &blocks, &paths);
    }

    /// The blocks that can be reached only through `head`, with nothing on the way that a guard may not skip.
    fn stretch(&self, head: Block) -> (Vec<Block>, HashMap<Block, Option<Path>>) {
        let (mut blocks, mut paths) = (vec![head], HashMap::from([(head, Some(Path::new()))]));
        let (mut index, mut open) = (0, HashSet::new());
        while let Some(&block) = blocks.get(index).filter(|_| index < MOST_BLOCKS) {
            // Any other block ends the stretch, but still shows where its arms rejoin.
            let is_open = (block == head || is_quiet(block)) && open.insert(block);
            for next in if is_open { self.cold.warm_successors(block) } else { Vec::new() } {
                let sources = next.predecessors();
                let is_new = !paths.contains_key(&next) && self.loops.get(&next) == self.loops.get(&head);
                if is_new && sources.iter().all(|source| open.contains(source)) {
                    paths.insert(next, self.path_to(next, &sources, &blocks, &paths));
                    blocks.push(next);
                }
            }
            index += 1;
        }
        (blocks, paths)
    }

    fn path_to(
        &self,
        block: Block,
        sources: &[Block],
        blocks: &[Block],
        paths: &HashMap<Block, Option<Path>>,
    ) -> Option<Path> {
        if let &[source] = sources {
            let (mut path, end) = (paths[&source].clone()?, source.terminator());
            if self.cold.warm_successors(source).len() > 1 {
                let condition = end.condition().filter(|_| end.is(Op::Branch))?;
                path.push(Clause { condition, holds: source.successors()[0] == block });
            }
            return Some(path);
        }
        // Going back from a join, the first block that every way in comes through, and that has no other way out.
        let (mut frontier, mut behind): (HashSet<Block>, _) =
            (sources.iter().copied().collect(), HashSet::from([block]));
        for &earlier in blocks.iter().rev() {
            if frontier.remove(&earlier) {
                self.cold.warm_successors(earlier).iter().all(|next| behind.contains(next)).then_some(())?;
                if frontier.is_empty() {
                    return paths[&earlier].clone();
                }
                behind.insert(earlier);
                frontier.extend(earlier.predecessors());
            }
        }
        None
    }

    /// Moves loads that are known to be safe above the check that ends the first block, which waits for a load itself.
    fn start_loads_early(
        &mut self,
        blocks: &[Block],
        paths: &HashMap<Block, Option<Path>>,
        available: &dyn Fn(Value) -> bool,
    ) {
        let unconditional = blocks[1..].iter().filter(|block| paths[block].as_ref().is_some_and(Vec::is_empty));
        let loads = unconditional.flat_map(|block| block.instructions()).filter(|load| self.safe_loads.contains(load));
        let ready: Vec<Value> =
            loads.filter(|load| speculate::is_computable(load.operand(0), available)).take(MOST_TESTS).collect();
        let builder = Builder::before(blocks[0].terminator());
        let mut speculator = Speculator::new(&builder, available);
        for load in ready {
            load.set_operand(0, speculator.copy(load.operand(0)));
            builder.take(load);
        }
    }

    fn choose(
        &self,
        blocks: &[Block],
        paths: &HashMap<Block, Option<Path>>,
        available: &dyn Fn(Value) -> bool,
    ) -> Vec<Moved> {
        // Each path repeats the one before it.
        let mut known = HashMap::new();
        let mut computable = |&Clause { condition, .. }: &Clause| {
            *known.entry(condition).or_insert_with(|| speculate::is_computable(condition, available))
        };
        let (mut moved, mut overtakes) = (Vec::new(), false);
        for (index, &block) in blocks.iter().enumerate().filter(|&(index, &block)| index == 0 || is_quiet(block)) {
            let Some(check) = self.cold.check(block) else { continue };
            let path = paths[&block].clone().filter(|path| path.iter().all(&mut computable));
            let clauses: Vec<Clause> =
                check.clauses.iter().copied().filter(|clause| path.is_some() && computable(clause)).collect();
            overtakes |= index > 0 && clauses.len() < check.clauses.len();
            moved.extend(path.filter(|_| !clauses.is_empty()).map(|path| Moved { check, path, clauses, overtakes }));
        }
        moved
    }

    /// As few tests as say the same as `moved`.
    fn tests(&mut self, moved: &[Moved], failure: Failure) -> Vec<Test> {
        let mut tests: Vec<Test> = Vec::new();
        for Moved { path, clauses, overtakes, .. } in moved {
            let path = if failure == Failure::Certain { path } else { &Path::new() };
            let overtakes = &(*overtakes || failure == Failure::Possible);
            for &clause in clauses {
                let bound = clause.bound().filter(|bound| {
                    bound.index.ty().int_bits() == Some(64) && self.ranges.of(bound.limit).most < MOST_LIMIT
                });
                let alike = |test: &&mut Test| match (test.bound, bound) {
                    (Some(known), Some(new)) => {
                        (known.limit, known.inclusive) == (new.limit, new.inclusive) && test.path == *path
                    }
                    _ => false,
                };
                match tests.iter_mut().find(alike).zip(bound) {
                    Some((test, bound)) => {
                        test.indices.push(bound.index);
                        test.overtakes = true;
                    }
                    None => {
                        let indices = Vec::from_iter(bound.map(|bound| bound.index));
                        tests.push(Test { path: path.clone(), clause, bound, indices, span: 0, overtakes: *overtakes });
                    }
                }
            }
        }
        tests.into_iter().flat_map(Test::corners).collect()
    }

    /// A load of `input[index]` can now go wherever its address is known, once `index < input.len()` is guarded.
    fn note_safe_loads(&mut self, moved: &[Moved], blocks: &[Block], paths: &HashMap<Block, Option<Path>>) {
        let loads = blocks
            .iter()
            .flat_map(|block| block.instructions())
            .filter(|&each| each.is(Op::Load) && effect(each) == Effect::None);
        for load in loads.filter(|&load| is_invariant(load)) {
            let Some((index, length)) = element_of(self.module, load) else { continue };
            let covers = |each: &Moved| {
                let guards = |bound: Bound| (bound.index, bound.limit, bound.inclusive) == (index, length, false);
                let reached = paths[&load.block()].as_ref().is_some_and(|path| path.starts_with(&each.path));
                reached && each.clauses.iter().filter_map(|clause| clause.bound()).any(guards)
            };
            if moved.iter().any(covers) {
                self.safe_loads.insert(load);
            }
        }
    }
}

/// The arithmetic that some indices under one limit use, and others do not. Where only those others are reached it
/// may be poison, so it cannot vouch for them until it is done again without its promises.
fn unshared_arithmetic(moved: &[Moved]) -> HashSet<Value> {
    let (mut shared, mut unshared) = (HashMap::new(), HashSet::new());
    for bound in moved.iter().flat_map(|each| &each.clauses).filter_map(|clause| clause.bound()) {
        let parts = polynomial::parts(bound.index);
        let common: &mut HashSet<Value> = shared.entry(bound.limit).or_insert_with(|| parts.clone());
        unshared.extend(common.symmetric_difference(&parts).filter(|&&part| polynomial::is_arithmetic(part)));
        common.retain(|part| parts.contains(part));
    }
    unshared
}

fn is_quiet(block: Block) -> bool {
    block.instructions().into_iter().all(|instruction| effect(instruction) <= Effect::Stores)
}

/// If `load` reads one element of a slice parameter: its index, and the slice's length.
fn element_of(module: &Module, load: Value) -> Option<(Value, Value)> {
    let element = Some(load.operand(0)).filter(|address| address.is_instruction() && address.is(Op::Gep))?;
    let [start, index] = element.operands()[..] else { return None };
    let (length, size) = slice_at(Some(module.base_of(start)).filter(|&(_, offset)| offset == 0)?.0)?;
    (module.stride(element) == size && module.size_of(load.ty()) <= size).then_some((index, length))
}
