//! Gives a static that caches what the CPU has the value that it would settle on, on a CPU that has nothing.
//!
//! ```text
//! if KNOWN.load() == 0 { KNOWN.store(1 + has_avx() as u8) }       =>       portable()
//! if KNOWN.load() == 2 { avx() } else { portable() }
//! ```
//!
//! Any other mutable static must stay an error, since the host may have changed it. So a trial copy of the module runs
//! each static's first use: its loads give the initial value. A static is a cache if the code reads it, and what the trial
//! stores in it becomes constant by the answers about features, and not before. So is one that begins as a pointer to the
//! function which replaces it, and a `Once` whose closure asks.
//!
//! The kernel then behaves as every call after the first does on that CPU, and the host's static is never touched.

use super::questions;
use crate::ir::{AttributeIndex, Builder, Module, Op, Space, Type, Value};
use crate::legalise::{CLEAN_UP, inline};
use crate::{kernel::Kernel, problem::Problem};
use std::collections::{BTreeMap, BTreeSet};

/// What one store leaves in a static, in a form that two modules can share.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Stored {
    Bytes(Vec<u8>),
    /// Within the global of this name.
    Address(String, u64),
    Unknown,
}

/// All the stores to each static, by its name, with their offsets.
type Stores = BTreeMap<String, BTreeSet<(u64, Stored)>>;

pub(super) fn settle(kernel: &Kernel) -> Result<(), Problem> {
    // A first use that ends in a panic, since the loads after it are stale, hides the caches that come later.
    while may_have_cache(kernel) {
        let caches = find(kernel)?;
        let changed = caches.iter().filter(|(name, stores)| apply(&kernel.module, name, stores)).count();
        if changed == 0 {
            break;
        }
        inline::run(kernel)?;
    }
    Ok(())
}

fn is_mutable(variable: Value) -> bool {
    let is_static = variable.is_variable() && variable.ty().is_pointer_in(Space::Generic) && !variable.is_declaration();
    is_static && !variable.is_immutable() && !variable.is_thread_local()
}

fn may_have_cache(kernel: &Kernel) -> bool {
    kernel.module.variables().into_iter().any(|variable| is_mutable(variable) && variable.is_used())
}

/// An instruction that reads or writes a mutable static at a constant offset.
struct Access {
    instruction: Value,
    variable: Value,
    offset: u64,
    is_read: bool,
}

fn accesses(module: &Module) -> Vec<Access> {
    let access = |instruction: Value| {
        let address = match instruction.op()? {
            Op::Load | Op::CmpXchg => instruction.operand(0),
            Op::Store => instruction.operand(1),
            _ => return None,
        };
        let (variable, offset) = module.base_of(address);
        is_mutable(variable).then_some(Access { instruction, variable, offset, is_read: !instruction.is(Op::Store) })
    };
    module.instructions().into_iter().filter_map(access).collect()
}

/// The caches, each with the stores that settle it.
fn find(kernel: &Kernel) -> Result<Stores, Problem> {
    let trial = kernel.duplicate()?;
    let (module, mut read) = (&trial.module, BTreeSet::new());
    // Or LLVM would drop a static that is only written.
    module.variables().into_iter().filter(|&variable| is_mutable(variable)).for_each(Value::make_external);
    let mut evident = BTreeSet::new();
    for Access { instruction, variable, offset, .. } in accesses(module).into_iter().filter(|each| !each.is_read) {
        if module.initial_data(variable, offset).and_then(|data| data.pointer()) == Some(instruction.block().function())
        {
            evident.insert(variable.name());
        }
    }
    // Each round can uncover another call on the way to the stores.
    for _ in 0..4 {
        evident.extend(run_once_closures(&trial));
        assume_first_use(module, &mut read);
        let called = module
            .definitions()
            .into_iter()
            .filter(|&function| function != trial.entry() && leads_to_cache(module, function));
        called.for_each(|function| function.remove("noinline"));
        inline::run(&trial)?;
    }
    let asking = stores(module);
    questions::answer(&trial);
    trial.run(&format!("ipsccp,{CLEAN_UP},{CLEAN_UP}"))?;
    let mut answered = stores(module);
    answered.retain(|name, stores| {
        let is_from_answers = asking.get(name) != Some(stores) || evident.contains(name);
        read.contains(name) && is_from_answers && Contents::of(stores).is_some()
    });
    Ok(answered)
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

/// Gives the loads that decide whether to fill a cache their initial values. Those of its contents are left to find what
/// was stored. Adds the statics to `read`.
fn assume_first_use(module: &Module, read: &mut BTreeSet<String>) {
    let all = accesses(module);
    for &Access { instruction, variable, offset, .. } in all.iter().filter(|each| each.is_read) {
        let ty = if instruction.is(Op::Load) { instruction.ty() } else { instruction.operand(2).ty() };
        let Some(initial) = initial_value(module, variable, offset, ty) else { continue };
        let has_atomic =
            || all.iter().any(|other| other.variable == variable && other.instruction.orderings().is_some());
        let is_state = instruction.orderings().is_some() || !read.contains(&variable.name()) && !has_atomic();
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

fn stores(module: &Module) -> Stores {
    let mut stores = Stores::new();
    for Access { instruction, variable, offset, .. } in accesses(module).into_iter().filter(|each| !each.is_read) {
        let value = instruction.operand(0);
        let (size, (base, within)) = (module.stored_size_of(value.ty()) as usize, module.base_of(value));
        let stored = match value.as_word() {
            _ if value.is_undefined() => continue,
            Some(word) if size <= 8 => Stored::Bytes(word.to_le_bytes()[..size].to_vec()),
            _ if base.is_function() || base.is_variable() => Stored::Address(base.name(), within),
            _ => Stored::Unknown,
        };
        stores.entry(variable.name()).or_default().insert((offset, stored));
    }
    stores
}

/// What a cache holds at each offset.
struct Contents<'a>(BTreeMap<u64, Byte<'a>>);

#[derive(Clone, Copy, PartialEq)]
enum Byte<'a> {
    Known(u8),
    /// The byte with this index of an address.
    Of(&'a Stored, u64),
}

impl<'a> Contents<'a> {
    /// `None` unless all the stores are constants, and agree.
    fn of(stores: &'a BTreeSet<(u64, Stored)>) -> Option<Self> {
        let mut contents = BTreeMap::new();
        for (start, stored) in stores {
            let bytes = match stored {
                Stored::Bytes(bytes) => Vec::from_iter(bytes.iter().copied().map(Byte::Known)),
                Stored::Address(..) => Vec::from_iter((0..8).map(|index| Byte::Of(stored, index))),
                Stored::Unknown => return None,
            };
            if !(*start..).zip(bytes).all(|(offset, byte)| *contents.entry(offset).or_insert(byte) == byte) {
                return None;
            }
        }
        Some(Contents(contents))
    }

    /// `None` if no store has set some of its bytes.
    fn load(&self, module: &Module, offset: u64, ty: Type) -> Option<Value> {
        if let Byte::Of(Stored::Address(name, within), 0) = *self.0.get(&offset)? {
            let global = module.function(name).or_else(|| module.variable(name)).filter(|_| ty.is_pointer())?;
            return Some(if *within == 0 { global } else { module.constant_offset(global, *within) });
        }
        let byte = |word: u128, index| {
            if let Byte::Known(byte) = self.0.get(&(offset + index))? {
                Some(word << 8 | u128::from(*byte))
            } else {
                None
            }
        };
        let word = (0..module.stored_size_of(ty)).rev().try_fold(0, byte)?;
        if ty.int_bits().is_some() { Some(ty.constant(word)) } else { (word == 0).then(|| ty.zero()) }
    }
}

/// Returns whether it replaced any load. The static stays mutable, so that any use which is left is refused.
fn apply(module: &Module, name: &str, stores: &BTreeSet<(u64, Stored)>) -> bool {
    let (Some(contents), mut is_changed) = (Contents::of(stores), false) else { return false };
    for Access { instruction, offset, .. } in accesses(module).into_iter().filter(|each| each.variable.name() == name) {
        if instruction.is(Op::Load)
            && let Some(value) = contents.load(module, offset, instruction.ty())
        {
            instruction.replace(value);
            is_changed = true;
        }
    }
    is_changed
}
