//! Answers a crate that asks which features the CPU has, so that it takes its portable path.
//!
//! The GPU has none of them. The exception is half precision, whose conversions are one instruction each on a GPU too,
//! where portable code takes hundreds.
//!
//! The crate's choice usually folds to a constant, and the other paths go. Where it passes through memory and stays,
//! what cannot run on those paths becomes a panic.

mod caches;
mod questions;
mod statics;
mod trial;

use crate::conventions::{ABSENT_FEATURE, HAS_FEATURES, NEEDS_FEATURE};
use crate::ir::{Asm, AttributeIndex, Builder, Op, Value};
use crate::{kernel::Kernel, problem::Problem};
use std::collections::BTreeSet;

/// Marks the functions with a `#[target_feature]` and their calls, before that attribute is stripped and they are
/// inlined.
pub(crate) fn note_needs(kernel: &Kernel) {
    let features = |function: Value| function.text("target-features").unwrap_or_default();
    let (cpu, programs) = (kernel.instance.cpu, features(kernel.entry()));
    let everywhere = BTreeSet::from_iter(programs.split(',').chain(cpu.baseline_features().iter().copied()));
    let half = format!("+{}", cpu.half_precision_feature());
    for function in kernel.module.definitions() {
        let listed = features(function);
        if listed.len() > programs.len() {
            function.add_text(AttributeIndex::Function, HAS_FEATURES, "");
        }
        let own = BTreeSet::from_iter(listed.split(','));
        // Half precision implies the features before AVX2.
        let is_present = own.contains(&*half) && !own.contains("+avx2");
        if !is_present && own.difference(&everywhere).any(|feature| feature.starts_with('+')) {
            let calls = function.instructions().into_iter().filter(|each| each.is(Op::Call));
            calls.for_each(|call| call.add_text(AttributeIndex::Function, NEEDS_FEATURE, ""));
        }
    }
}

pub(crate) fn run(kernel: &mut Kernel) -> Result<(), Problem> {
    kernel.notes.detects_features = !questions::askers(kernel).is_empty();
    caches::settle(kernel)?;
    questions::answer(kernel);
    Ok(())
}

/// Turns the calls that need a feature and were not lowered into panics, if the kernel asks for features. Returns
/// whether there were any.
pub(crate) fn cut_absent(kernel: &Kernel) -> bool {
    let (module, cpu) = (&kernel.module, kernel.instance.cpu);
    let is_absent = |call: &Value| match call.callee() {
        Some(callee) => callee.has(NEEDS_FEATURE) || call.has(NEEDS_FEATURE) && cpu.intrinsic(&callee.name()).is_some(),
        None => call.is_asm() && !call.has(Asm::OURS) && call.has(NEEDS_FEATURE),
    };
    if !kernel.notes.detects_features {
        return false;
    }
    let calls = Vec::from_iter(module.instructions().into_iter().filter(is_absent));
    for &call in &calls {
        let panic = module.declare(ABSENT_FEATURE, module.void().function(&[]));
        panic.add_flags(AttributeIndex::Function, &["noreturn"]);
        Builder::before(call).call(panic, &[]);
        if call.is_used() {
            call.replace_uses(call.ty().poison());
        }
        call.erase();
    }
    !calls.is_empty()
}
