//! Computes the addresses of neighbouring rows from the first one, and not each from its own index.
//!
//! ```text
//! a[y * width + x]                         p = &a[y * width + x]       the anchor
//! a[(y + 8) * width + x]          =>       *(p + 8 * width)
//! a[y * width + x + 1]                     *(p + 1)
//! ```
//!
//! Two addresses with one base differ by the difference of their polynomials, so the new address is the same. The
//! anchor gets the cheapest address that `pointer_induction` or `slice_index` can give it.
//!
//! An anchor under a condition may be skipped where a later access is not. Its address is then computed ahead of its
//! place, and the parts that the later access does not share are recomputed without `nuw` and `nsw`, since they may be
//! poison there.

mod pointer_induction;
mod slice_index;

use super::speculator::Speculator;
use crate::analysis::polynomial::{self, Offset, Polynomial, Products};
use crate::analysis::{Flow, Loop, checks::Cold, induction::SimpleLoop, ranges::Ranges, speculation};
use crate::ir::{Block, Builder, Module, Op, Space, Value};
use crate::kernel::Kernel;
use rustc_hash::{FxHashMap, FxHashSet};
use slice_index::Hoisted;

/// How many pointers a loop may carry. Each takes two registers.
const MAX_CARRIED: usize = 4;
/// How many of the latest anchors an access is compared with.
const MAX_ANCHORS: usize = 8;

/// A load or store of global memory.
struct Access {
    instruction: Value,
    base: Value,
    /// In bytes.
    offset: Polynomial,
    /// What the address is made of.
    parts: FxHashSet<Value>,
    form: AddressForm,
    /// If its loop has hoisted a part of the address that can be truncated.
    hoisted: Option<Hoisted>,
    /// The address before any copy of it was made ahead of its place.
    original: Value,
    /// The parts that the latest copy does without.
    avoided: FxHashSet<Value>,
    rows: Vec<Row>,
}

/// An access whose address is `factor * weight + constant` bytes from its anchor's.
struct Row {
    factor: Value,
    weight: u64,
    constant: u64,
    access: Value,
}

enum AddressForm {
    Plain,
    /// Right only in and just before the slice.
    Truncated,
    /// A pointer that the loop carries, which starts from these parts and cannot be computed again without them.
    Carried(FxHashSet<Value>),
}

pub(crate) fn run(kernel: &Kernel) {
    let module = &kernel.module;
    for function in module.definitions() {
        let (flow, cold) = (Flow::of(function), Cold::of(function));
        function.instructions().into_iter().for_each(|each| rejoin(module, each));
        let (mut anchors, mut ranges, mut header) = (Vec::new(), Ranges::new(kernel, &flow), None);
        flow.instructions().into_iter().for_each(|each| extend_as_unsigned(each, &mut ranges));
        let suitable = flow.loops().iter().filter(|cycle| pointer_induction::suits(cycle, &flow, &cold));
        let mut spare: FxHashMap<_, _> = suitable.map(|cycle| (cycle.header, MAX_CARRIED)).collect();
        for &block in flow.blocks().iter().filter(|&&block| !cold.contains(block)) {
            // An anchor holds two registers, which is not worth it across a loop or a barrier.
            let cycle = flow.loop_of(block);
            if std::mem::replace(&mut header, cycle.map(|cycle| cycle.header)) != header {
                anchors.clear();
            }
            for instruction in block.instructions() {
                if instruction.is_convergent_call() {
                    anchors.clear();
                }
                let Some(mut access) = Access::of(module, instruction) else { continue };
                access.hoisted =
                    cycle.and_then(|cycle| Hoisted::of(module, [instruction, access.address()], cycle, &mut ranges));
                if derive_from_any(&flow, &mut anchors, &access) {
                    continue;
                }
                let whole = access.address();
                if let Some(hoisted) = &access.hoisted {
                    access.replace_address(AddressForm::Plain, hoisted.truncated(module));
                }
                let spare = header.and_then(|header| spare.get_mut(&header)).filter(|spare| **spare > 0);
                match spare.zip(cycle) {
                    Some((spare, cycle)) if access.carry(module, cycle) => *spare -= 1,
                    _ => access.truncate_index(module, whole, cycle, &mut ranges),
                }
                anchors.push(access);
            }
        }
    }
}

/// LLVM splits `a[row + x]` into two steps, which costs twice the scaling and hides the sum that a guard computed.
fn rejoin(module: &Module, outer: Value) {
    let varies = |index: Value| !index.is_constant() && index.ty().int_bits() == Some(64);
    if let Some([inner, second]) = outer.operands_of(Op::Gep)
        && let Some([start, first]) = inner.operands_of(Op::Gep)
        && inner.block() == outer.block()
        && inner.users().len() == 1
        && varies(first)
        && varies(second)
        && module.stride(inner) == module.stride(outer)
    {
        outer.set_operand(0, start);
        outer.set_operand(1, Builder::before(outer).binary(Op::Add, first, second));
        outer.drop_poison_flags();
    }
}

/// LLVM writes some of a counter's extensions as signed, and a polynomial reads only through the others.
fn extend_as_unsigned(extension: Value, ranges: &mut Ranges) {
    if let Some([source]) = extension.operands_of(Op::SExt)
        && source.ty().int_bits() == Some(32)
        && ranges.at(source, extension.block()).fits_i32()
    {
        extension.replace_uses(Builder::before(extension).resize(source, extension.ty(), false));
    }
}

fn address_operand(instruction: Value) -> usize {
    instruction.is(Op::Store).into()
}

impl Access {
    fn of(module: &Module, instruction: Value) -> Option<Access> {
        if !matches!(instruction.op()?, Op::Load | Op::Store) {
            return None;
        }
        let original = instruction.operand(address_operand(instruction));
        if !original.ty().is_pointer_in(Space::Global) {
            return None;
        }
        let (base, offset) = Polynomial::of_address(module, original, Products::MultipliedOut);
        let mut parts = polynomial::parts(original);
        for step in polynomial::address_steps(original).0 {
            parts.extend(polynomial::parts(step.operand(1)).into_iter().chain([step]));
        }
        Some(Access {
            instruction,
            base,
            offset,
            parts,
            form: AddressForm::Plain,
            hoisted: None,
            original,
            avoided: FxHashSet::default(),
            rows: Vec::new(),
        })
    }

    fn address(&self) -> Value {
        self.instruction.operand(address_operand(self.instruction))
    }

    fn set_address(&self, address: Value) {
        self.instruction.set_operand(address_operand(self.instruction), address);
    }

    fn replace_address(&mut self, form: AddressForm, address: Value) {
        (self.form, self.original) = (form, address);
        self.set_address(address);
    }

    /// The address of the last row in `block`, and `offset` from there. Equal steps from row to row are each one
    /// `mad.wide`, where ptxas would keep every multiple of the pitch in two registers and add it in two instructions.
    fn nearest_row(&self, block: Block, offset: Offset) -> Option<(Value, Offset)> {
        let (factor, weight) = offset.scaled?;
        let rows = || self.rows.iter().rev().filter(|row| row.factor == factor && row.access.block() == block);
        let row = rows().find(|row| row.weight == weight).or(rows().next())?;
        let scaled = Some((factor, weight.wrapping_sub(row.weight))).filter(|&(_, weight)| weight != 0);
        let is_nearer =
            scaled.is_none_or(|(_, step)| step.cast_signed().unsigned_abs() < weight.cast_signed().unsigned_abs());
        let address = row.access.operand(address_operand(row.access));
        is_nearer.then_some((address, Offset { scaled, constant: offset.constant.wrapping_sub(row.constant) }))
    }

    /// Returns whether it could.
    fn carry(&mut self, module: &Module, cycle: &Loop) -> bool {
        let pointer = SimpleLoop::of(cycle).and_then(|simple| pointer_induction::carry(module, simple, self.address()));
        let Some(pointer) = pointer else { return false };
        self.replace_address(
            AddressForm::Carried(self.parts.iter().copied().filter(|&part| !cycle.defines(part)).collect()),
            pointer,
        );
        true
    }

    fn truncate_index(&mut self, module: &Module, whole: Value, cycle: Option<&Loop>, ranges: &mut Ranges) {
        let is_hoisted = |step| cycle.is_some_and(|cycle| !cycle.defines(step));
        if let Some(address) = slice_index::truncate(module, [self.instruction, whole], is_hoisted, ranges) {
            self.replace_address(AddressForm::Truncated, address);
            self.hoisted = None;
        }
    }
}

fn derive_from_any(flow: &Flow, anchors: &mut [Access], access: &Access) -> bool {
    anchors.iter_mut().rev().take(MAX_ANCHORS).any(|anchor| derive(flow, anchor, access))
}

/// Gives `access` an address that is derived from `anchor`'s, if they are a simple offset apart. Returns whether it
/// did.
fn derive(flow: &Flow, anchor: &mut Access, access: &Access) -> bool {
    let offset = (anchor.base == access.base).then(|| access.offset.minus(&anchor.offset).as_offset()).flatten();
    let Some(offset @ Offset { scaled, constant }) = offset else { return false };
    let (first, here) = (anchor.instruction, access.instruction.block());
    let mut dominators = std::iter::successors(Some(first.block()), |&block| flow.dominator(block));
    let Some(common) = dominators.find(|&block| flow.dominates(block, here)) else { return false };
    let place = if common == first.block() { first } else { common.terminator() };
    // Where the anchor is skipped, what only it uses may be poison, as the difference in a failed `checked_sub` is.
    let may_be_poison = if common == first.block() { FxHashSet::default() } else { &anchor.parts - &access.parts };
    let prefix = |access: &Access| access.hoisted.as_ref().map(|hoisted| hoisted.prefix);
    let has_exact_prefix = common == first.block() || prefix(anchor).is_none() || prefix(anchor) == prefix(access);
    let is_exact = match &anchor.form {
        AddressForm::Plain => true,
        AddressForm::Truncated => common == first.block() || scaled.is_none() && constant <= slice_index::MAX_LEAD,
        AddressForm::Carried(outer) => outer.is_disjoint(&may_be_poison),
    };
    // What the anchor uses from its own block comes before it.
    let available = |value: Value| {
        !value.is_instruction() || flow.dominates(value.block(), common) && !may_be_poison.contains(&value)
    };
    let dominates_access =
        |factor: Value| available(factor) && !(factor.is_instruction() && factor.block() == here && common == here);
    // The copy for an earlier access rests on the parts which that one shares, and this one may share fewer.
    let starts_again = !may_be_poison.is_subset(&anchor.avoided);
    let address = if starts_again { anchor.original } else { anchor.address() };
    let can_derive = is_exact
        && has_exact_prefix
        && speculation::is_computable(address, &available)
        && scaled.is_none_or(|(factor, _)| dominates_access(factor) || is_before(factor, access.instruction));
    if !can_derive {
        return false;
    }

    let builder = Builder::before(place);
    let address = Speculator::new(&builder, &available).copy(address);
    anchor.set_address(address);
    let (from, offset) = anchor.nearest_row(here, offset).unwrap_or((address, offset));
    access.set_address(pointer_induction::advance(&Builder::before(access.instruction), from, offset));
    if let Some((factor, weight)) = scaled {
        anchor.rows.push(Row { factor, weight, constant, access: access.instruction });
    }
    if starts_again {
        anchor.avoided = may_be_poison;
    }
    true
}

fn is_before(value: Value, instruction: Value) -> bool {
    instruction.block().instructions().into_iter().take_while(|&each| each != instruction).any(|each| each == value)
}
