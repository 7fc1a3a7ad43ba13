//! Starts a load before the checks that precede it, once a guard has shown it to be in bounds.
//!
//! ```text
//! j = x[i]; check(j < len); k = x[i + 1]     =>     j = x[i]; k = x[i + 1]; check(j < len)
//! ```
//!
//! The check waits for the first load, and the second load would wait for the check. That one is in bounds by the
//! guard. Nothing writes a `&[T]` during a launch, so a load from one gives the same value anywhere.

use super::Moved;
use super::region::Region;
use super::term::MAX_TERMS;
use crate::analysis::clause::Bound;
use crate::analysis::effects::{Effect, effect, is_invariant};
use crate::analysis::{parameters::Slice, speculation};
use crate::ir::{Builder, Module, Op, Value};
use crate::optimise::speculator::Speculator;
use rustc_hash::{FxHashMap, FxHashSet};

/// Loads of invariant memory that an earlier guard has shown to be in bounds.
#[derive(Default)]
pub(super) struct SafeLoads(FxHashSet<Value>);

impl SafeLoads {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds each load of `input[index]` in `region` for which `index < input.len()` is among the `guarded` clauses.
    pub(super) fn add(&mut self, module: &Module, region: &Region, guarded: &[Moved]) {
        let bounds = guarded
            .iter()
            .flat_map(|each| each.clauses.iter().filter_map(|clause| Some((clause.bound()?, &each.path))));
        let mut paths = FxHashMap::<_, Vec<_>>::default();
        for (Bound { index, limit, .. }, path) in bounds.filter(|(bound, _)| !bound.inclusive) {
            paths.entry((index, limit)).or_default().push(path);
        }
        let instructions = region.blocks.iter().flat_map(|block| block.instructions());
        for load in instructions.filter(|&each| each.is(Op::Load) && effect(each) == Effect::None && is_invariant(each))
        {
            if let Some(guarded_paths) = element_of(module, load).and_then(|element| paths.get(&element))
                && let Some(path) = region.path_to(load.block())
                && guarded_paths.iter().any(|guarded| path.starts_with(guarded))
            {
                self.0.insert(load);
            }
        }
    }

    /// Moves those that `region` always reaches to the end of its head.
    pub(super) fn start_early(&self, region: &Region, available: &dyn Fn(Value) -> bool) {
        let unconditional = region.blocks[1..].iter().filter(|&&block| region.always_reaches(block));
        let loads = unconditional.flat_map(|block| block.instructions()).filter(|load| self.0.contains(load));
        let ready: Vec<Value> =
            loads.filter(|load| speculation::is_computable(load.operand(0), available)).take(MAX_TERMS).collect();
        let builder = Builder::before(region.blocks[0].terminator());
        let mut speculator = Speculator::new(&builder, available);
        for load in ready {
            load.set_operand(0, speculator.copy(load.operand(0)));
            builder.take(load);
        }
    }
}

/// If `load` reads one element of a slice parameter: its index, and the slice's length.
fn element_of(module: &Module, load: Value) -> Option<(Value, Value)> {
    let [start, index] = load.operand(0).operands_of(Op::Gep)?;
    let Slice { length, element_size } = Slice::at(Some(module.base_of(start)).filter(|&(_, offset)| offset == 0)?.0)?;
    (module.stride(load.operand(0)) == element_size && module.size_of(load.ty()) <= element_size)
        .then_some((index, length))
}
