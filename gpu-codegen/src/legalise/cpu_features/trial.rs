//! Finds the statics that cache what the CPU has, by running their first use in a copy of the module.
//!
//! There, a static's loads give its initial value. It is a cache if the code reads it, and what is stored in it becomes
//! constant with the answers about features, and does not without them. Two more kinds store the same either way: a
//! `Once` whose closure asks, and a pointer whose first function replaces it with one that has a `#[target_feature]`.

use super::questions;
use super::statics::{Access, Contents, Stored, Stores, accesses, has_other_use, is_mutable, stores};
use crate::conventions::HAS_FEATURES;
use crate::ir::{AttributeIndex, Builder, Module, Op, Type, Value};
use crate::legalise::{CLEAN_UP, inline};
use crate::{kernel::Kernel, problem::Problem};
use std::collections::BTreeSet;

/// Of statics.
type Names = BTreeSet<String>;

/// The caches, each with the stores that settle it.
pub(super) fn find_caches(kernel: &Kernel) -> Result<Stores, Problem> {
    let mut candidates =
        Names::from_iter(kernel.module.variables().into_iter().filter(|&each| is_mutable(each)).map(Value::name));
    loop {
        let (caches, assumed) = run(kernel, &candidates)?;
        // Or the initial value of a static that the host may have changed could have gone into a cache.
        if caches.is_empty() || assumed.iter().all(|name| caches.contains_key(name)) {
            return Ok(caches);
        }
        candidates = caches.into_keys().collect();
    }
}

/// Returns the caches among `candidates`, and all those whose initial values it assumed.
fn run(kernel: &Kernel, candidates: &Names) -> Result<(Stores, Names), Problem> {
    let trial = kernel.duplicate()?;
    let module = &trial.module;
    // Or LLVM would drop a static that is only written.
    module.variables().into_iter().filter(|&variable| is_mutable(variable)).for_each(Value::make_external);
    let is_in_first_function = |Access { instruction, variable, offset, is_read }: &Access| {
        let first = module.initial_data(*variable, *offset).and_then(|data| data.pointer());
        !is_read && first == Some(instruction.block().function())
    };
    let self_replacing =
        Names::from_iter(accesses(module).into_iter().filter(is_in_first_function).map(|each| each.variable.name()));
    let (mut read, mut asking_once) = (Names::new(), Names::new());
    // Each round can uncover another call on the way to the stores.
    for _ in 0..4 {
        asking_once.extend(run_once_closures(&trial));
        assume_first_use(module, candidates, &mut read);
        let called =
            module.definitions().into_iter().filter(|&each| each != trial.entry() && leads_to_cache(module, each));
        called.for_each(|function| function.remove("noinline"));
        inline::run(&trial)?;
    }
    let control = trial.duplicate()?;
    questions::answer(&trial);
    [&control, &trial].iter().try_for_each(|copy| copy.run(&format!("ipsccp,{CLEAN_UP},{CLEAN_UP}")))?;
    let (unanswered, mut caches) = (stores(&control.module), stores(module));
    let is_for_features = |(_, stored): &(u64, Stored)| matches!(stored, Stored::Address(name, 0) if module.function(name).is_some_and(|function| function.has(HAS_FEATURES)));
    caches.retain(|name, stores| {
        let is_from_answers = unanswered.get(name) != Some(stores)
            || asking_once.contains(name)
            || self_replacing.contains(name) && stores.iter().all(is_for_features);
        let is_known =
            Contents::of(stores).is_some() && module.variable(name).is_some_and(|own| !has_other_use(module, own));
        read.contains(name) && is_from_answers && is_known
    });
    Ok((caches, read))
}

/// Whether `function` is given a mutable static, or gives an answer that one might keep.
fn leads_to_cache(module: &Module, function: Value) -> bool {
    let is_given = |call: Value| call.arguments().into_iter().any(|argument| is_mutable(module.base_of(argument).0));
    function.has("cold") || function.calls().into_iter().any(is_given)
}

/// Replaces the call through which `Once`, `OnceLock` and `LazyLock` run their closure with what it does. Returns the
/// statics whose closures ask for features.
fn run_once_closures(kernel: &Kernel) -> Vec<String> {
    /// In a vtable, after the drop function, the size, the alignment and `call_once`.
    const CALL_MUT: usize = 32;
    let (module, askers, mut asking) = (&kernel.module, questions::askers(kernel), Vec::new());
    let is_once = |function: &Value| {
        function.is_declaration() && function.path().replace(['<', '>'], "").ends_with("once::futex::Once::call")
    };
    for call in module.functions().into_iter().filter(is_once).flat_map(Value::calls) {
        let [once, _, closure, vtable, ..] = call.arguments()[..] else { continue };
        let function = module.data(vtable).and_then(|vtable| vtable.at(CALL_MUT).pointer());
        let Some(function) = function.filter(|each| each.is_function() && each.parameters().len() == 2) else {
            continue;
        };
        let (builder, word) = (Builder::before(call), module.int(64));
        let state = Builder::before(call.block().function().instructions()[0]).alloca(word);
        builder.store(word.zero(), state);
        builder.call(function, &[closure, state]);
        // Zero is "complete". Were it not, the call would stay in the kernel, and be refused.
        builder.store(module.int(32).zero(), once);
        function.add_flags(AttributeIndex::Function, &["cold"]);
        if askers.contains(&function) {
            asking.push(module.base_of(once).0.name());
        }
        call.erase();
    }
    asking
}

/// Gives the loads that decide whether to fill a cache their initial values. Those of its contents are left to find
/// what was stored. Adds the statics to `read`.
fn assume_first_use(module: &Module, candidates: &Names, read: &mut Names) {
    let all = Vec::from_iter(accesses(module).into_iter().filter(|each| candidates.contains(&each.variable.name())));
    let with_atomics =
        Vec::from_iter(all.iter().filter(|each| each.instruction.orderings().is_some()).map(|each| each.variable));
    for &Access { instruction, variable, offset, .. } in all.iter().filter(|each| each.is_read) {
        let ty = if instruction.is(Op::Load) { instruction.ty() } else { instruction.operand(2).ty() };
        let Some(initial) = initial_value(module, variable, offset, ty) else { continue };
        let is_state =
            instruction.orderings().is_some() || !read.contains(&variable.name()) && !with_atomics.contains(&variable);
        if instruction.is(Op::CmpXchg) {
            let builder = Builder::before(instruction);
            if instruction.operand(1) == initial {
                builder.store(instruction.operand(2), instruction.operand(0));
                let old = builder.with_field(instruction.ty().poison(), 0, initial);
                instruction.replace(builder.with_field(old, 1, builder.int(1).constant(1)));
            }
        } else if is_state || initial.is_function() {
            instruction.replace(initial);
        }
    }
    read.extend(all.iter().filter(|each| each.is_read).map(|each| each.variable.name()));
}

fn initial_value(module: &Module, variable: Value, offset: u64, ty: Type) -> Option<Value> {
    let data = module.initial_data(variable, offset)?;
    match ty.int_bits() {
        Some(bits @ (8 | 16 | 32 | 64)) => Some(ty.constant(data.number((bits / 8).into())?)),
        _ if ty.is_pointer() => data.pointer().or_else(|| (data.u64()? == 0).then(|| ty.zero())),
        _ => None,
    }
}
