//! Splits a pointer that may be null or dangling into an address for accesses, and a flag for null tests.
//!
//! ```text
//! %p = select i1 %c, ptr %in_shared, ptr null        %address = select i1 %c, ptr %in_shared, ptr poison
//! %none = icmp eq ptr %p, null                  =>   %none = select i1 %c, i1 false, i1 true
//! load i32, ptr %p                                   load i32, ptr %address
//! ```
//!
//! A *web* is the phis, selects and offsets that such a constant flows through. An access through a small constant is
//! undefined, so the access may assume that it gets one of the other pointers. A null test is replaced only if every
//! offset is `inbounds` and every other source is known not to be null.

use crate::ir::{Builder, Compare, Module, Op, Space, Type, Value};
use crate::optimise::null_checks::is_in_memory;
use rustc_hash::{FxHashMap, FxHashSet};

/// Null, and the alignments that stand for empty slices, are below this. No memory is.
const LOWEST_ADDRESS: u64 = 1 << 16;

pub(super) fn separate(module: &Module) {
    let pointer_type = module.pointer(Space::Generic);
    let tainted = made_from_small_constants(module);
    let mut addresses = WebCopier::new(pointer_type, &tainted);
    let mut flags = WebCopier::new(module.int(1), &tainted);
    for instruction in module.instructions() {
        for index in accessed_operands(instruction) {
            let pointer = instruction.operand(index);
            if tainted.contains(&pointer) {
                let address = |leaf| if is_small_constant(leaf) { pointer_type.poison() } else { leaf };
                instruction.set_operand(index, addresses.of(pointer, &address));
            }
        }
        if let Some(predicate @ (Compare::Eq | Compare::Ne)) = instruction.comparison()
            && let [pointer, null] = instruction.operands()[..]
            && null.as_word() == Some(0)
            && tainted.contains(&pointer)
            && is_null_only_by_constants(pointer, &tainted)
        {
            let flag = |leaf: Value| module.int(1).constant((leaf.as_word() == Some(0)).into());
            let is_null = flags.of(pointer, &flag);
            instruction.replace(Builder::before(instruction).compare(predicate, is_null, module.int(1).constant(1)));
        }
    }
}

/// Replaces the pointers that are made from undefined ones alone, for which LLVM 22 infers no address space.
pub(super) fn fold_undefined(module: &Module) {
    let is_derived = |each: &Value| each.is_instruction() && each.ty().is_pointer() && !sources(*each).is_empty();
    let derived: Vec<Value> = module.instructions().into_iter().filter(is_derived).collect();
    let has_root = |each: &&Value| sources(**each).iter().any(|source| !source.is_undefined() && !is_derived(source));
    let defined = reached_from(derived.iter().filter(has_root).copied().collect());
    for pointer in derived.into_iter().filter(|each| !defined.contains(each)) {
        pointer.replace(pointer.ty().undef());
    }
}

fn is_small_constant(value: Value) -> bool {
    value.is_constant()
        && value.ty().is_pointer_in(Space::Generic)
        && value.as_word().is_some_and(|address| address < LOWEST_ADDRESS)
}

/// The pointers that `instruction` chooses among or offsets.
fn sources(instruction: Value) -> Vec<Value> {
    match instruction.op() {
        Some(Op::Gep) => vec![instruction.operand(0)],
        Some(Op::Select) => instruction.operands()[1..].to_vec(),
        Some(Op::Phi) => instruction.operands(),
        _ => Vec::new(),
    }
}

/// The phis, selects and offsets that a small constant reaches.
fn made_from_small_constants(module: &Module) -> FxHashSet<Value> {
    let chooses_one = |each: &Value| !each.is(Op::Gep) && sources(*each).into_iter().any(is_small_constant);
    reached_from(module.instructions().into_iter().filter(chooses_one).collect())
}

/// These pointers, and the phis, selects and offsets that they reach.
fn reached_from(mut pending: Vec<Value>) -> FxHashSet<Value> {
    let mut reached = FxHashSet::default();
    while let Some(pointer) = pending.pop() {
        if pointer.ty().is_pointer() && reached.insert(pointer) {
            pending.extend(pointer.users().into_iter().filter(|&user| sources(user).contains(&pointer)));
        }
    }
    reached
}

/// The operands through which `instruction` is sure to reach memory.
fn accessed_operands(instruction: Value) -> std::ops::Range<usize> {
    match instruction.op() {
        Some(Op::Load | Op::AtomicRmw | Op::CmpXchg) => 0..1,
        Some(Op::Store) => 1..2,
        Some(Op::Call) => {
            let name = instruction.callee().map(Value::name).unwrap_or_default();
            let pointers = match name.split('.').collect::<Vec<_>>()[..] {
                ["llvm", "memcpy" | "memmove", ..] => 2,
                ["llvm", "memset", ..] => 1,
                _ => return 0..0,
            };
            if instruction.operand(2).as_int().is_some_and(|length| length > 0) { 0..pointers } else { 0..0 }
        }
        _ => 0..0,
    }
}

/// Whether `pointer` is null exactly when the constant null reaches it.
fn is_null_only_by_constants(pointer: Value, tainted: &FxHashSet<Value>) -> bool {
    let (mut pending, mut seen) = (vec![pointer], FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        match pointer.op() {
            _ if !seen.insert(pointer) => {}
            Some(Op::Gep) if !pointer.is_in_bounds() => return false,
            _ if tainted.contains(&pointer) => pending.extend(sources(pointer)),
            _ if is_small_constant(pointer) || pointer.is_undefined() || is_in_memory(pointer) => {}
            _ => return false,
        }
    }
    true
}

/// Copies of tainted pointers that make the same choices, among other values.
struct WebCopier<'a> {
    ty: Type,
    tainted: &'a FxHashSet<Value>,
    copies: FxHashMap<Value, Value>,
}

impl<'a> WebCopier<'a> {
    fn new(ty: Type, tainted: &'a FxHashSet<Value>) -> Self {
        WebCopier { ty, tainted, copies: FxHashMap::default() }
    }

    /// The copy of `pointer`, in which `leaf` stands for each value that is not itself tainted.
    fn of(&mut self, pointer: Value, leaf: &impl Fn(Value) -> Value) -> Value {
        // Phis are filled afterwards, since they may depend on themselves.
        let mut unfilled = Vec::new();
        let copy = self.copy(pointer, leaf, &mut unfilled);
        while let Some(phi) = unfilled.pop() {
            for (value, block) in phi.incoming() {
                let value = self.copy(value, leaf, &mut unfilled);
                self.copies[&phi].add_incoming(value, block);
            }
        }
        copy
    }

    fn copy(&mut self, pointer: Value, leaf: &impl Fn(Value) -> Value, unfilled: &mut Vec<Value>) -> Value {
        if !self.tainted.contains(&pointer) {
            return leaf(pointer);
        }
        if let Some(&copy) = self.copies.get(&pointer) {
            return copy;
        }
        let builder = Builder::before(pointer);
        let copy = if pointer.is(Op::Phi) {
            unfilled.push(pointer);
            builder.phi(self.ty)
        } else {
            let copies: Vec<Value> = sources(pointer).into_iter().map(|each| self.copy(each, leaf, unfilled)).collect();
            match copies[..] {
                [yes, no] => builder.select(pointer.operand(0), yes, no),
                [base] if self.ty.is_pointer() => builder.duplicate(pointer, &[base]),
                // An `inbounds` offset does not change whether a pointer is null.
                _ => copies[0],
            }
        };
        self.copies.insert(pointer, copy);
        copy
    }
}
