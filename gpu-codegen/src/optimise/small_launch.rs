//! Assumes that a launch's sizes fit in 31 bits, as nearly all do, and says what the runtime must check for that.
//!
//! CUDA C++ indexes with `int` and is wrong beyond it. Rust indexes with `usize`, so an optimised build compiles each
//! kernel for any launch, and again under this assumption, where `narrow_integers` finds most of its work.
//!
//! A parameter gets a `range` attribute. In the pass `small_fields`, a load from a by-value struct or array gets the
//! same as metadata.
//!
//! `Output` and `grid::stride` number the threads of a grid of any shape, which takes 64 bits. If neither the block's
//! shape nor the kernel's code gives a launch reason to use an axis, it is assumed to have one block along it.

use crate::analysis::parameters::{FieldLoad, Slice};
use crate::analysis::{Flow, arithmetic::Checked, ranges::Ranges};
use crate::conventions::special_register;
use crate::ir::{AttributeIndex, Intrinsic, Op, Value};
use crate::kernel::{Kernel, LaunchWord};
use gpu_abi::manifest::SmallLaunch;
use rustc_hash::FxHashSet;

pub(crate) fn run(kernel: &mut Kernel) {
    let (module, entry) = (&kernel.module, kernel.entry());
    let max_blocks = (SmallLaunch::LIMIT - 1) / u64::from(kernel.instance.threads());
    for (register, start, end) in [("ctaid", 0, max_blocks), ("nctaid", 1, max_blocks + 1)] {
        if let Some(reader) = module.function(&special_register(register, 0)) {
            reader.add_range(AttributeIndex::Result, 32, start, end);
        }
    }
    let flat = [1, 2].map(|axis| flatten(kernel, axis));
    let (parameters, mut words) = (entry.parameters(), Vec::new());
    let used_slices = parameters.iter().filter_map(|&address| Slice::at(address).filter(|_| address.is_used()));
    let lengths = Vec::from_iter(used_slices.map(|slice| slice.length));
    for (index, &parameter) in parameters[..parameters.len() - LaunchWord::ALL.len()].iter().enumerate() {
        if lengths.contains(&parameter) || is_size(parameter) {
            entry.add_range(AttributeIndex::Parameter(index), 64, 0, SmallLaunch::LIMIT);
            words.push(kernel.parameter_start(index));
        }
    }
    kernel.notes.limits = Some(SmallLaunch { max_blocks: max_blocks as u32, flat, words });
}

/// Returns whether the kernel now assumes one block along `axis`.
fn flatten(kernel: &Kernel, axis: usize) -> bool {
    let manifest = &kernel.instance.manifest;
    if kernel.notes.grid_axes[axis] || manifest.block[axis] > 1 || manifest.cluster.is_some_and(|size| size[axis] > 1) {
        return false;
    }
    let mut is_read = false;
    for (register, value) in [("ctaid", 0), ("nctaid", 1)] {
        for call in kernel.module.function(&special_register(register, axis)).into_iter().flat_map(Value::calls) {
            call.replace(call.ty().constant(value));
            is_read = true;
        }
    }
    is_read
}

/// Returns whether there were any new ones. Those that an iterator or a helper reads appear only with simplification.
pub(crate) fn bound_fields(kernel: &mut Kernel) -> bool {
    let entry = kernel.entry();
    if kernel.notes.limits.is_none()
        || !entry.parameters().into_iter().any(|parameter| parameter.has_parameter_attribute("byval"))
    {
        return false;
    }
    let flow = Flow::of(entry);
    let (mut ranges, mut loads, mut words) = (Ranges::new(kernel, &flow), Vec::new(), Vec::new());
    for load in flow.instructions() {
        if let Some(field) = FieldLoad::of(kernel, load).filter(|_| load.loaded_range().is_none() && is_size(load))
            && let Some(fields) = ranges.fields(&field, load.block())
        {
            loads.push(load);
            words.extend(fields);
        }
    }
    loads.iter().for_each(|load| load.set_loaded_range(0..SmallLaunch::LIMIT));
    if let Some(limits) = &mut kernel.notes.limits {
        limits.words.extend(words);
        limits.words.sort_unstable();
        limits.words.dedup();
    }
    !loads.is_empty()
}

/// Whether `value` has 64 bits, and goes into an address or a comparison by the arithmetic of sizes. A seed or a mask
/// does not, and is often large, which would keep every launch from the faster code.
fn is_size(value: Value) -> bool {
    if value.ty().int_bits() != Some(64) {
        return false;
    }
    let (mut pending, mut seen, mut found) = (vec![value], FxHashSet::default(), false);
    while let Some(next) = pending.pop() {
        for user in next.users().into_iter().filter(|&user| seen.insert(user)) {
            match user.op() {
                Some(Op::Gep | Op::ICmp) => found = true,
                Some(Op::Xor) if next == value && user.operand(1).as_int().is_none() => return false,
                Some(Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::LShr | Op::UDiv | Op::URem | Op::Phi | Op::Select) => {
                    pending.push(user)
                }
                Some(Op::Call | Op::ExtractValue) if is_size_arithmetic(user) => pending.push(user),
                _ => {}
            }
        }
    }
    found
}

/// Whether `user` is a minimum, a maximum, or saturating or checked arithmetic.
fn is_size_arithmetic(user: Value) -> bool {
    use Intrinsic::*;
    Checked::with_result(user).is_some()
        || matches!(
            user.intrinsic(),
            Some(UMin | UMax | UAddSat | USubSat | UAddOverflow | USubOverflow | UMulOverflow)
        )
}
