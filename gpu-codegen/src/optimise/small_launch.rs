//! Assumes that a launch's sizes fit in 31 bits, as nearly all do, and says what the runtime must check for that.
//!
//! CUDA C++ indexes with `int` and is wrong beyond it. Rust indexes with `usize`, so an optimised build compiles each
//! kernel for any launch, and again under this assumption, where `narrow_integers` finds most of its work.
//!
//! A parameter gets a `range` attribute. In the pass `small_fields`, a field of a by-value struct or array gets a mask,
//! which changes nothing in a launch that the runtime has checked:
//!
//! ```text
//! %width = load i64, ptr %field     =>     %whole = load i64, ptr %field
//!                                          %width = and i64 %whole, 0x7fffffff
//! ```

use crate::analysis::{Flow, arithmetic::Checked, parameters::FieldLoad, ranges::Ranges};
use crate::conventions::ELEMENT_SIZE;
use crate::ir::{AttributeIndex, Builder, Intrinsic, Op, Value};
use crate::kernel::{Kernel, LaunchWord};
use gpu_abi::manifest::SmallLaunch;
use rustc_hash::FxHashSet;

pub(crate) fn run(kernel: &mut Kernel) {
    let (module, entry) = (&kernel.module, kernel.entry());
    let max_blocks = (SmallLaunch::LIMIT - 1) / u64::from(kernel.instance.threads());
    for (register, start, end) in [("ctaid", 0, max_blocks), ("nctaid", 1, max_blocks + 1)] {
        if let Some(reader) = module.function(&format!("llvm.nvvm.read.ptx.sreg.{register}.x")) {
            reader.add_range(AttributeIndex::Result, 32, start, end);
        }
    }
    let (parameters, mut words) = (entry.parameters(), Vec::new());
    for (index, &parameter) in parameters[..parameters.len() - LaunchWord::ALL.len()].iter().enumerate() {
        let is_length = parameter.is_used() && entry.text_at(AttributeIndex::Parameter(index), ELEMENT_SIZE).is_some();
        if is_length || is_size(parameter) {
            entry.add_range(AttributeIndex::Parameter(index), 64, 0, SmallLaunch::LIMIT);
            words.push(kernel.parameter_start(index));
        }
    }
    kernel.notes.limits = Some(SmallLaunch { max_blocks: max_blocks as u32, words });
}

/// Returns whether there were any new ones. Those that an iterator or a helper reads appear only with simplification.
pub(crate) fn mask_fields(kernel: &mut Kernel) -> bool {
    let entry = kernel.entry();
    if kernel.notes.limits.is_none()
        || !entry.parameters().into_iter().any(|parameter| parameter.has_parameter_attribute("byval"))
    {
        return false;
    }
    let flow = Flow::of(entry);
    let (mut ranges, mut loads, mut words) = (Ranges::new(kernel, &flow), Vec::new(), Vec::new());
    for load in flow.instructions() {
        if let Some(field) = FieldLoad::of(kernel, load).filter(|_| is_size(load))
            && let Some(fields) = ranges.fields(&field, load.block())
        {
            loads.push(load);
            words.extend(fields);
        }
    }
    for &load in &loads {
        let builder = Builder::before(load);
        let whole = builder.duplicate(load, &[]);
        load.replace(builder.binary(Op::And, whole, load.ty().constant((SmallLaunch::LIMIT - 1).into())));
    }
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
