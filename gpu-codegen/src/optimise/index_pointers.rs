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

use super::conditions::with_sense;
use crate::analysis::clause::{Bound, Clause};
use crate::analysis::{Flow, dominators::Dominators, ranges::Ranges};
use crate::ir::{Builder, Compare, Module, Op, Value};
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
    /// Whether no offset is negative.
    is_forward: bool,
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
        let tests = Vec::from_iter(flow.instructions().into_iter().filter(|&test| compared(test).is_some()));
        let mut replaced = FxHashSet::default();
        let tests = flow.loops().iter().flat_map(|cycle| tests.iter().filter(|test| cycle.defines(**test)));
        let (mut seen, mut ranges) = (FxHashSet::default(), None);
        for &test in Vec::from_iter(tests.filter(|&&test| seen.insert(test))) {
            if let Some(pair) = compared(test)
                && let Some(web) = Web::between(module, pair)
                && web.pointers.iter().any(|pointer| is_carried(pointer) || replaced.contains(pointer))
            {
                let indices = web.build(module, &mut replaced);
                rewrite(
                    test,
                    pair.map(|pointer| indices[&pointer]),
                    &web,
                    ranges.get_or_insert_with(|| Ranges::new(kernel, &flow)),
                );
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

fn rewrite(test: Value, [left, right]: [Value; 2], web: &Web, ranges: &mut Ranges) {
    let builder = Builder::before(test);
    if let Some(how) = test.comparison() {
        return test.replace_uses(builder.compare(if web.is_forward { how } else { how.signed() }, left, right));
    }
    if test.has_nuw() && web.is_forward {
        compare_ends(test, [left, right], web.unit.cast_unsigned(), ranges);
    }
    let distance = builder.binary(Op::Sub, left, right).with_no_wrap(test.has_nuw() && web.is_forward, true);
    let bytes = builder.binary(Op::Mul, distance, left.ty().constant(web.unit as u128));
    test.replace_uses(bytes.with_no_wrap(test.has_nuw(), true));
}

/// Makes `n < end - i` into `i + n < end`, which shows the loop's trip count. `bytes` is that distance in bytes.
fn compare_ends(bytes: Value, [end, index]: [Value; 2], unit: u64, ranges: &mut Ranges) {
    let is_count = |user: &Value| match user.operands()[..] {
        [_, by] if user.is(Op::LShr) => unit.is_power_of_two() && by.as_int() == Some(unit.ilog2().into()),
        [_, by] => user.is(Op::UDiv) && by.as_int() == Some(unit),
        _ => false,
    };
    let counts = bytes.users().into_iter().filter(is_count).map(|count| (count, 1));
    for (distance, scale) in counts.chain([(bytes, unit)]) {
        for test in distance.users() {
            let clauses = [true, false].map(|holds| Clause { condition: test, holds });
            let below = |clause: Clause| Some((clause.holds, clause.bound().filter(|bound| bound.limit == distance)?));
            let Some((holds, Bound { index: other, inclusive, .. })) = clauses.into_iter().find_map(below) else {
                continue;
            };
            let (other, inclusive) = match other.as_int() {
                Some(number) if inclusive && number % scale == 0 => {
                    (other.ty().constant((number / scale).into()), true)
                }
                Some(number) => (other.ty().constant((number / scale).into()), false),
                None if scale == 1 => (other, inclusive),
                None => continue,
            };
            if ranges.at(other, test.block()).max < 1 << 62 {
                let builder = Builder::before(test);
                let reached = builder.binary(Op::Add, index, other).with_no_wrap(true, false);
                let within = builder.compare(if inclusive { Compare::Ule } else { Compare::Ult }, reached, end);
                test.replace_uses(with_sense(&builder, within, holds));
            }
        }
    }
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
            let is_next =
                |pointer: &&Value| source.map_or(sources(**pointer).is_empty(), |s| sources(**pointer).contains(&s));
            all.iter().filter(is_next).copied().map(Some).collect()
        };
        let tree = Dominators::new(None, made_from);
        let mut chain = std::iter::successors(Some(Some(pair[0])), |&pointer| tree.immediate(pointer));
        let root = chain.find(|&pointer| tree.dominates(pointer, Some(pair[1])))??;
        let members = ancestors(pair, Some(root))?;
        let pointers =
            Vec::from_iter(tree.order.iter().flatten().copied().filter(|each| *each != root && members.contains(each)));
        if pointers.len() + 1 != members.len() || root.is_undefined() {
            return None;
        }
        let mut unit = 0;
        for &gep in pointers.iter().filter(|pointer| pointer.is(Op::Gep)) {
            unit = gcd(unit, scaled_index(module, gep)?.1.checked_abs()?);
        }
        let is_forward = pointers.iter().all(|pointer| !pointer.is(Op::Gep) || pointer.is_unsigned_offset());
        (unit > 0).then_some(Web { root, pointers, unit, is_forward })
    }

    /// Gives each pointer's index, and makes the phis among them offsets from the root, which go into `replaced`.
    fn build(&self, module: &Module, replaced: &mut FxHashSet<Value>) -> FxHashMap<Value, Value> {
        let wide = module.int(64);
        let mut indices = FxHashMap::from_iter([(self.root, wide.zero())]);
        let phis = Vec::from_iter(self.pointers.iter().copied().filter(|pointer| pointer.is(Op::Phi)));
        indices.extend(phis.iter().map(|&phi| (phi, Builder::before(phi).phi(wide))));
        for &pointer in &self.pointers {
            self.index_of(module, pointer, &mut indices);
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

    fn index_of(&self, module: &Module, pointer: Value, indices: &mut FxHashMap<Value, Value>) -> Value {
        if let Some(&known) = indices.get(&pointer) {
            return known;
        }
        let from = Vec::from_iter(sources(pointer).into_iter().map(|each| self.index_of(module, each, indices)));
        let (builder, wide) = (Builder::before(pointer), module.int(64));
        let index = if pointer.is(Op::Select) {
            builder.select(pointer.operand(0), from[0], from[1])
        } else {
            let (count, bytes) = scaled_index(module, pointer).expect("the web's unit came from it");
            let weight = wide.constant((bytes / self.unit) as u128);
            let step = count.map_or(weight, |count| {
                builder.binary(Op::Mul, builder.resize(count, wide, true), weight).with_no_wrap(false, true)
            });
            builder.binary(Op::Add, from[0], step).with_no_wrap(self.is_forward, true)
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
