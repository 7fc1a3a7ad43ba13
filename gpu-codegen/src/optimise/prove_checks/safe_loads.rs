//! Finds the loads that `overtake_checks` could start early, and says what must hold for each to be within its slice.

use crate::analysis::effects::{Effect, effect, is_invariant};
use crate::analysis::polynomial::address_steps;
use crate::analysis::{Flow, checks::Cold, clause::Clause, data::Data, parameters::Slice, speculation};
use crate::ir::{Block, Builder, Compare, Module, Op, Value};
use rustc_hash::FxHashSet;

/// Each may lengthen the proof, which the host evaluates.
const MAX_LOADS: usize = 32;

pub(super) struct Wanted {
    pub(super) load: Value,
    /// That its first and its last element are in bounds.
    pub(super) clauses: Vec<Clause>,
}

/// The loads from a `&[T]` that come after a check on the data, if only in the next iteration, and need nothing from
/// the data themselves. Computes their clauses in the IR.
pub(super) fn wanted(module: &Module, flow: &Flow, cold: &Cold, data: &Data, warm: &[Block]) -> Vec<Wanted> {
    let checks = Vec::from_iter(warm.iter().copied().filter(|&block| data.is_checked_in(block, cold)));
    // These may be passed too, once the proof has removed their other clauses.
    let reads_data = |&block: &Block| cold.check(block).is_some_and(|check| data.decides(check.branch));
    let passable = Vec::from_iter(warm.iter().copied().filter(reads_data));
    // A proof takes no facts from a check, except about the values that it hands straight to a phi.
    if passable.iter().flat_map(|&check| cold.warm_successors(check)).any(|next| !next.phis().is_empty()) {
        return Vec::new();
    }
    let header = |block| flow.loop_of(block).map(|cycle| cycle.header);
    let follows_check = |&block: &Block| {
        checks.iter().any(|&check| {
            header(check) == header(block)
                && (header(block).is_some() || check != block && flow.dominates(check, block))
        })
    };
    let blocks = warm.iter().copied().filter(follows_check);
    let blocks = blocks.filter(|&block| {
        !may_lose_condition(block, &passable, flow, cold) && !may_lose_exit(block, &passable, flow, cold, data)
    });
    let instructions = Vec::from_iter(blocks.flat_map(Block::instructions));
    let is_free = |&each: &Value| {
        each.is(Op::Load) && effect(each) == Effect::None && is_invariant(each) && !data.decides(each.operand(0))
    };
    let loads = instructions.into_iter().filter(is_free);
    loads.filter_map(|load| Some(Wanted { load, clauses: in_bounds(module, load)? })).take(MAX_LOADS).collect()
}

/// Whether `block` is behind a branch that one of `checks` before it might imply, as `j < len` does `0 < len`. The
/// proof would take a fact from that branch. LLVM could later remove it, and leave only the check to guard the load.
fn may_lose_condition(block: Block, checks: &[Block], flow: &Flow, cold: &Cold) -> bool {
    let mut tested = FxHashSet::default();
    let mut dominators = std::iter::successors(Some(block), |&each| flow.dominator(each));
    dominators.any(|each| {
        let is_implied =
            !tested.is_empty() && checks.contains(&each) && !tested.is_disjoint(&sources_of_condition(each));
        if let [fork] = each.predecessors()[..]
            && cold.warm_successors(fork).len() > 1
        {
            tested.extend(sources_of_condition(fork));
        }
        is_implied
    })
}

/// The same across iterations: once a loop around `block` is unrolled, `j + 1 < len` in the first implies that of
/// `0..len` there is a second.
fn may_lose_exit(block: Block, checks: &[Block], flow: &Flow, cold: &Cold, data: &Data) -> bool {
    flow.loops().iter().filter(|cycle| cycle.contains(block)).any(|cycle| {
        let sources = |chosen: &dyn Fn(Block) -> bool| {
            let conditions = cycle.blocks.iter().copied().filter(|&each| chosen(each)).flat_map(sources_of_condition);
            FxHashSet::from_iter(conditions.filter(|&source| !data.decides(source)))
        };
        !sources(&|each| checks.contains(&each)).is_disjoint(&sources(&|each| cold.warm_successors(each).len() > 1))
    })
}

/// The arguments, loads, phis and the like from which the condition that ends `block` is computed.
fn sources_of_condition(block: Block) -> FxHashSet<Value> {
    let (mut pending, mut seen) = (Vec::from_iter(block.terminator().condition()), FxHashSet::default());
    while let Some(value) = pending.pop() {
        if !value.is_constant() && seen.insert(value) {
            pending.extend(speculation::inputs(value).unwrap_or_default());
        }
    }
    seen.retain(|&value| speculation::inputs(value).is_none());
    seen
}

fn in_bounds(module: &Module, load: Value) -> Option<Vec<Clause>> {
    let (steps, start) = address_steps(load.operand(0));
    let (parameter, 0) = module.base_of(start) else { return None };
    let Slice { length, element_size } = Slice::at(parameter).filter(|slice| slice.element_size > 0)?;
    let (mut bytes, mut terms) = (0u64, Vec::new());
    for step in steps {
        let (index, stride) = (step.operand(1), module.stride(step));
        match index.as_int() {
            Some(constant) => bytes = bytes.wrapping_add(constant.wrapping_mul(stride)),
            None if stride.is_multiple_of(element_size) => terms.push((index, stride / element_size)),
            None => return None,
        }
    }
    let end = u32::try_from(bytes).ok().map(|_| bytes + module.size_of(load.ty()))?;
    let mut elements = vec![bytes / element_size, end.checked_sub(1)? / element_size];
    elements.dedup();

    // Without needless operations, the claim is often that of the load's own check.
    let (builder, constant) = (Builder::before(load), |number: u64| length.ty().constant(number.into()));
    let scaled = |(index, by)| if by == 1 { index } else { builder.binary(Op::Mul, index, constant(by)) };
    let index =
        terms.into_iter().map(scaled).reduce(|sum, term| builder.binary(Op::Add, sum, term)).unwrap_or(constant(0));
    let clause = |element| {
        let index = if element == 0 { index } else { builder.binary(Op::Add, index, constant(element)) };
        Clause { condition: builder.compare(Compare::Ult, index, length), holds: true }
    };
    Some(elements.into_iter().map(clause).collect())
}
