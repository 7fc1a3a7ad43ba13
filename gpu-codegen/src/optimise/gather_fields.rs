//! Moves the load of a field up to that of its neighbour, so that the back end makes one wide load of both.
//!
//! ```text
//! if entry.key == key { entry.value }     =>     let (k, v) = (entry.key, entry.value); if k == key { v }
//! ```
//!
//! Through a reference, each field is read where it is needed. A second load costs a warp as many transactions as the
//! first, and waits for it.
//!
//! Both fields are in one element of a slice that nothing writes, so the second can be read wherever the first is.

use crate::analysis::{Flow, checks::Cold, effects::is_invariant, parameters::Slice};
use crate::ir::{Builder, Module, Op, Value};
use crate::kernel::Kernel;
use rustc_hash::FxHashMap;

/// The widest load, in bytes.
const WIDEST: u64 = 16;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    for function in module.definitions() {
        let (flow, cold) = (Flow::of(function), Cold::of(function));
        // The earlier loads from each aligned window of each element.
        let mut windows: FxHashMap<(Value, u64), Vec<Value>> = FxHashMap::default();
        for load in flow.instructions().into_iter().filter(|each| each.is(Op::Load) && !cold.contains(each.block())) {
            let Some((element, offset, window)) = locate(module, load) else { continue };
            let earlier = windows.entry((element, offset / window)).or_default();
            let is_above = |first: &&Value| {
                module.size_of(first.ty()) == module.size_of(load.ty()) && flow.dominates(first.block(), load.block())
            };
            match earlier.iter().find(is_above) {
                Some(first) if first.block() == load.block() => {}
                Some(&first) => {
                    let builder = Builder::before(first);
                    // Any further alignment may be owed to a branch between them.
                    let align = load.align().min(window);
                    load.replace(builder.load(load.ty(), builder.offset(element, offset)).aligned(align));
                }
                None => earlier.push(load),
            }
        }
    }
}

/// The address of the element that `load` reads a field of, the field's offset, and the element's alignment.
fn locate(module: &Module, load: Value) -> Option<(Value, u64, u64)> {
    let (element, offset) = module.base_of(load.operand(0));
    let [start, _] = element.operands_of(Op::Gep)?;
    let (parameter, 0) = module.base_of(start) else { return None };
    let size = Slice::at(parameter)?.element_size;
    let window = parameter
        .parameter_of()
        .number(parameter.attribute_index(), "align")?
        .min(1 << size.trailing_zeros())
        .min(WIDEST);
    let is_plain =
        !load.is_volatile() && load.orderings().is_none() && is_invariant(load) && element.ty() == load.operand(0).ty();
    let bytes = module.size_of(load.ty());
    (is_plain && module.stride(element) == size && offset < size && offset % window + bytes <= window && bytes < window)
        .then_some((element, offset, window))
}
