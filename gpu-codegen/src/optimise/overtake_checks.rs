//! Starts a load before the checks on the data that precede it, where the proof shows it to be in bounds anyway.
//!
//! ```text
//! j = x[i]; check(j < len); k = x[i + 1]     =>     j = x[i]; k = x[i + 1]; check(j < len)
//! ```
//!
//! Such a check waits for its load, and ptxas moves nothing past it, so an unrolled loop would have one load in flight.
//!
//! A proof takes no facts from checks, and nothing writes a `&[T]` during a launch. So the load is as safe, and gives
//! the same value, at any earlier place from which only a panic keeps a thread from reaching it. LLVM may since have
//! removed a branch that a check implies, so `prove_checks` marks no load behind a branch that shares an input with
//! one.

use super::speculator::Speculator;
use crate::analysis::effects::{Effect, effect};
use crate::analysis::{Flow, checks::Cold, data::Data, post_dominators::PostDominators, speculation};
use crate::ir::{Block, Builder, Op, Value};
use crate::kernel::Kernel;
use rustc_hash::FxHashMap;

/// How much may be loaded early at one place, since it waits in registers.
const MAX_WORDS: u64 = 16;
/// A load passes no more blocks than this, and no `if` of more.
const MAX_BLOCKS: usize = 32;

pub(crate) fn run(kernel: &Kernel) {
    let is_marked = |each: &Value| each.is(Op::Load) && each.is_marked_in_bounds();
    if !kernel.entry().instructions().iter().any(is_marked) {
        return;
    }
    let (flow, cold) = (Flow::of(kernel.entry()), Cold::of(kernel.entry()));
    let places = Places {
        data: Data::of(kernel, &flow),
        post_dominators: PostDominators::of(&flow, &cold),
        flow: &flow,
        cold: &cold,
    };
    let mut words: FxHashMap<Block, u64> = FxHashMap::default();
    let loads = flow.instructions().into_iter().filter(|each| is_marked(each) && !cold.contains(each.block()));
    // `Data` does not know the new loads, so all places are found first.
    for (load, above) in Vec::from_iter(loads.map(|load| (load, places.above(load)))) {
        let (address, size) = (load.operand(0), kernel.module.size_of(load.ty()).div_ceil(4));
        let is_there = |value: Value, place| !value.is_instruction() || flow.dominates(value.block(), place);
        let can_take = |&place: &Block| {
            words.get(&place).unwrap_or(&0) + size <= MAX_WORDS
                && speculation::is_computable(address, &|value| is_there(value, place))
        };
        let Some(place) = above.into_iter().rfind(can_take) else { continue };
        *words.entry(place).or_default() += size;
        let builder = Builder::before(place.terminator());
        // A flag such as `nuw` may be owed to a check.
        let address = Speculator::new(&builder, &|value| is_there(value, place)).copy(address);
        let early = Builder::before(place.terminator()).on_line_of(load).load(load.ty(), address).aligned(load.align());
        if let Some(operator) = load.take_cache_operator() {
            early.set_cache_operator(operator);
        }
        load.replace(early);
    }
}

struct Places<'a> {
    flow: &'a Flow,
    cold: &'a Cold,
    data: Data,
    post_dominators: PostDominators,
}

impl Places<'_> {
    /// The blocks at whose ends `load` would be ahead of a check on the data, nearest first.
    fn above(&self, load: Value) -> Vec<Block> {
        let (mut block, mut places) = (load.block(), Vec::new());
        if !block.instructions().into_iter().take_while(|&each| each != load).all(can_pass) {
            return places;
        }
        for _ in 0..MAX_BLOCKS {
            let Some(earlier) = self.flow.dominator(block) else { break };
            let Some(between) = self.between(earlier, block) else { break };
            let checks = Vec::from_iter(between.iter().copied().chain([earlier]).filter(|&each| self.leaves(each)));
            if !checks.iter().all(|&check| self.data.is_checked_in(check, self.cold)) {
                break;
            }
            places.extend((!checks.is_empty()).then_some(earlier));
            if !earlier.instructions().into_iter().all(can_pass) {
                break;
            }
            block = earlier;
        }
        places
    }

    /// The blocks from the end of `earlier` to `block`, if it always leads there, and through no loop or barrier.
    fn between(&self, earlier: Block, block: Block) -> Option<Vec<Block>> {
        let header = |block| self.flow.loop_of(block).map(|cycle| cycle.header);
        let arms = self.post_dominators.arms(earlier, self.cold, MAX_BLOCKS)?;
        let is_plain = |&arm: &Block| {
            header(arm) == header(block)
                && Some(arm) != header(block)
                && arm != earlier
                && arm.instructions().into_iter().all(can_pass)
        };
        let is_direct = self.post_dominators.immediate(earlier) == Some(block) && header(earlier) == header(block);
        (is_direct && arms.iter().all(is_plain)).then(|| arms.into_iter().collect())
    }

    fn leaves(&self, block: Block) -> bool {
        block.successors().into_iter().any(|next| self.cold.contains(next))
    }
}

/// Whether a thread always gets past `instruction`, and soon.
fn can_pass(instruction: Value) -> bool {
    effect(instruction) <= Effect::Stores || instruction.is(Op::AtomicRmw)
}
