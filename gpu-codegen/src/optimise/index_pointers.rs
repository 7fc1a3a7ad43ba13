//! Turns the pointers that a loop advances and compares into indices.
//!
//! ```text
//! p = &a[start]; end = &a[start + n];          i = 0;
//! while p != end { *p; p += 1 }         =>     while i != n { a[start + i]; i += 1 }
//! ```
//!
//! A slice's iterator then makes the same loop as a range does. Its counter can have 32 bits, and it has a trip count
//! even when `step_by` or `nth` tests the distance to the end.
//!
//! Both pointers must come from one root through `inbounds` offsets, phis and selects. No such offset overflows, so the
//! pointers compare as their indices do, in any unit that divides all the offsets.

use crate::analysis::{Flow, dominators::Dominators};
use crate::ir::{Builder, Module, Op, Value};
use crate::kernel::Kernel;
use rustc_hash::{FxHashMap, FxHashSet};

/// A web of more pointers than this is left alone.
const MAX_POINTERS: usize = 64;

/// The pointers between a root and those that are compared.
struct Web {
    root: Value,
    /// Each comes after one that it is made from.
    pointers: Vec<Value>,
    /// In bytes.
    unit: i64,
}

pub(crate) fn run(kernel: &Kernel) {
    let module = &kernel.module;
    for function in module.definitions() {
        let flow = Flow::of(function);
        let is_carried = |pointer: &Value| {
            pointer.is(Op::Phi) && flow.loop_of(pointer.block()).is_some_and(|cycle| cycle.header == pointer.block())
        };
        // Inner loops first, so that each gets an index from its own start. A pointer that has been replaced stays
        // marked, since other tests may still have to be.
        let (tests, mut replaced) = (flow.instructions(), FxHashSet::default());
        let tests = flow.loops().iter().flat_map(|cycle| tests.iter().filter(|test| cycle.defines(**test)));
        let mut seen = FxHashSet::default();
        for &test in Vec::from_iter(tests.filter(|&&test| seen.insert(test))) {
            if let Some(pair) = compared(test)
                && let Some(web) = Web::between(module, pair)
                && web.pointers.iter().any(|pointer| is_carried(pointer) || replaced.contains(pointer))
            {
                let indices = web.build(module, &mut replaced);
                rewrite(test, pair.map(|pointer| indices[&pointer]), web.unit);
            }
        }
    }
}

/// The two pointers that `test` compares or subtracts.
fn compared(test: Value) -> Option<[Value; 2]> {
    if let Some([left, right]) = test.operands_of(Op::Sub).filter(|_| test.ty().int_bits() == Some(64)) {
        return Some([left.operands_of::<1>(Op::PtrToInt)?[0], right.operands_of::<1>(Op::PtrToInt)?[0]]);
    }
    test.operands_of(Op::ICmp).filter(|[left, _]| left.ty().is_pointer())
}

fn rewrite(test: Value, [left, right]: [Value; 2], unit: i64) {
    let builder = Builder::before(test);
    test.replace_uses(match test.comparison() {
        Some(how) => builder.compare(how.signed(), left, right),
        None => {
            let distance = builder.binary(Op::Sub, left, right).with_no_wrap(false, true);
            builder.binary(Op::Mul, distance, left.ty().constant(unit as u128)).with_no_wrap(test.has_nuw(), true)
        }
    });
}

/// The pointers that `pointer` is made from, or none if it can only be a root.
fn sources(pointer: Value) -> Vec<Value> {
    match pointer.instruction_op() {
        Some(Op::Phi) => pointer.operands(),
        Some(Op::Select) => pointer.operands().split_off(1),
        Some(Op::Gep) if pointer.is_in_bounds() && pointer.operands().len() == 2 => vec![pointer.operand(0)],
        _ => Vec::new(),
    }
}

/// An offset as a number of bytes, or as an index and its weight in bytes.
fn scaled_index(module: &Module, gep: Value) -> Option<(Option<Value>, i64)> {
    let (index, stride) = (gep.operand(1), i64::try_from(module.stride(gep)).ok()?);
    let factor = match index.instruction_op().filter(|_| index.has_nsw()) {
        Some(Op::Mul) => index.operand(1).as_signed(),
        Some(Op::Shl) => index.operand(1).as_int().filter(|&bits| bits < 32).map(|bits| 1 << bits),
        _ => None,
    };
    match (index.as_signed(), factor) {
        (Some(count), _) => Some((None, count.checked_mul(stride)?)),
        (_, Some(factor)) => Some((Some(index.operand(0)), factor.checked_mul(stride)?)),
        _ => Some((Some(index), stride)),
    }
}

impl Web {
    /// From the last pointer that both of `pair` are always made from.
    fn between(module: &Module, pair: [Value; 2]) -> Option<Web> {
        let all = ancestors(pair, None)?;
        // `None` stands above every root.
        let made_from = |source: Option<Value>| {
            let is_next = |pointer: &&Value| source.map_or(sources(**pointer).is_empty(), |s| sources(**pointer).contains(&s));
            all.iter().filter(is_next).copied().map(Some).collect()
        };
        let tree = Dominators::new(None, made_from);
        let mut chain = std::iter::successors(Some(Some(pair[0])), |&pointer| tree.immediate(pointer));
        let root = chain.find(|&pointer| tree.dominates(pointer, Some(pair[1])))??;
        let members = ancestors(pair, Some(root))?;
        let pointers = Vec::from_iter(tree.order.iter().flatten().copied().filter(|each| *each != root && members.contains(each)));
        if pointers.len() + 1 != members.len() || root.is_undefined() {
            return None;
        }
        let mut unit = 0;
        for &gep in pointers.iter().filter(|pointer| pointer.is(Op::Gep)) {
            unit = gcd(unit, scaled_index(module, gep)?.1.checked_abs()?);
        }
        (unit > 0).then_some(Web { root, pointers, unit })
    }

    /// Gives each pointer's index, and makes the phis among them offsets from the root, which go into `replaced`.
    fn build(&self, module: &Module, replaced: &mut FxHashSet<Value>) -> FxHashMap<Value, Value> {
        let wide = module.int(64);
        let mut indices = FxHashMap::from_iter([(self.root, wide.zero())]);
        let phis = Vec::from_iter(self.pointers.iter().copied().filter(|pointer| pointer.is(Op::Phi)));
        indices.extend(phis.iter().map(|&phi| (phi, Builder::before(phi).phi(wide))));
        let is_forward = self.pointers.iter().all(|pointer| !pointer.is(Op::Gep) || pointer.is_unsigned_offset());
        for &pointer in &self.pointers {
            self.index_of(module, pointer, is_forward, &mut indices);
        }
        for &phi in &phis {
            phi.incoming().into_iter().for_each(|(source, from)| indices[&phi].add_incoming(indices[&source], from));
        }
        for phi in phis {
            let element = module.int(8).array(self.unit.cast_unsigned());
            let address = Builder::before(phi.block().after_phis()).element(element, self.root, indices[&phi]);
            phi.replace_uses(address);
            replaced.insert(address);
        }
        indices
    }

    fn index_of(&self, module: &Module, pointer: Value, is_forward: bool, indices: &mut FxHashMap<Value, Value>) -> Value {
        if let Some(&known) = indices.get(&pointer) {
            return known;
        }
        let from = Vec::from_iter(sources(pointer).into_iter().map(|each| self.index_of(module, each, is_forward, indices)));
        let (builder, wide) = (Builder::before(pointer), module.int(64));
        let index = if pointer.is(Op::Select) {
            builder.select(pointer.operand(0), from[0], from[1])
        } else {
            let (count, bytes) = scaled_index(module, pointer).expect("the web's unit came from it");
            let weight = wide.constant((bytes / self.unit) as u128);
            let step = count.map_or(weight, |count| {
                builder.binary(Op::Mul, builder.resize(count, wide, true), weight).with_no_wrap(false, true)
            });
            builder.binary(Op::Add, from[0], step).with_no_wrap(is_forward, true)
        };
        indices.insert(pointer, index);
        index
    }
}

/// `pair` and all that they are made from, looking no further than `root`.
fn ancestors(pair: [Value; 2], root: Option<Value>) -> Option<Vec<Value>> {
    let (mut pending, mut found) = (pair.to_vec(), Vec::new());
    while let Some(pointer) = pending.pop() {
        if !found.contains(&pointer) {
            found.push(pointer);
            pending.extend(sources(pointer).into_iter().filter(|_| Some(pointer) != root));
        }
        if found.len() > MAX_POINTERS {
            return None;
        }
    }
    Some(found)
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
