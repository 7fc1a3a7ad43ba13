//! Which values come from the data, and so are unknown to the host when it launches.

use super::{Flow, checks::Cold, parameters::FieldLoad};
use crate::ir::{Block, Op, Value};
use crate::kernel::Kernel;
use rustc_hash::FxHashSet;

/// What the entry loads, and all instructions that use that, however indirectly.
pub(crate) struct Data(FxHashSet<Value>);

impl Data {
    pub(crate) fn of(kernel: &Kernel, flow: &Flow) -> Data {
        // The range analysis follows no float either.
        let is_source = |each: &Value| match each.op() {
            Some(Op::Load) => FieldLoad::of(kernel, *each).is_none(),
            Some(Op::Call) => each.is_asm() || each.is_convergent_call(),
            op => matches!(op, Some(Op::FCmp | Op::AtomicRmw | Op::CmpXchg)),
        };
        let (mut pending, mut found) =
            (Vec::from_iter(flow.instructions().into_iter().filter(is_source)), FxHashSet::default());
        while let Some(value) = pending.pop() {
            if found.insert(value) {
                pending.extend(value.users());
            }
        }
        Data(found)
    }

    pub(crate) fn decides(&self, value: Value) -> bool {
        self.0.contains(&value)
    }

    /// Whether `block` ends in a check, and that only of indices which come from the data against limits which do not.
    pub(crate) fn is_checked_in(&self, block: Block, cold: &Cold) -> bool {
        cold.check(block).is_some_and(|check| {
            let mut bounds = check.clauses.iter().map(|clause| clause.bound());
            bounds.all(|bound| bound.is_some_and(|bound| self.decides(bound.index) && !self.decides(bound.limit)))
        })
    }
}
