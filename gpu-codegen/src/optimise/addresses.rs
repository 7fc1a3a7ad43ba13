//! Computes the addresses of neighbouring rows from the first one, and not each from its own index.
//!
//! `a[(y + 8) * width + x]` is then one multiply-add away from `a[y * width + x]`. That first access, the *anchor*, gets
//! the cheapest address that `cursors` or `indices` can give it.

use super::checks::Cold;
use super::polynomial::{self, Polynomial};
use super::ranges::Ranges;
use super::speculate::{self, Speculator};
use super::trips::Counted;
use super::{cursors, indices};
use crate::analysis::{Flow, Loop};
use crate::ir::{Builder, Module, Op, Space, Value};
use crate::kernel::Kernel;
use std::collections::{HashMap, HashSet};

/// Each takes two registers.
const MOST_CURSORS: usize = 4;

/// A load or store of global memory.
struct Access {
    instruction: Value,
    base: Value,
    /// In bytes.
    offset: Polynomial,
    /// What the address is made of.
    parts: HashSet<Value>,
    form: Form,
    /// The address before any copy of it was made ahead of its place.
    original: Value,
    /// The parts that the latest copy does without.
    avoided: HashSet<Value>,
}

enum Form {
    Plain,
    /// Right only in and just before the slice.
    Narrow,
    /// A cursor, which starts from these parts and cannot be computed again without them.
    Carried(HashSet<Value>),
}

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    for function in module.definitions() {
        let (flow, cold) = (Flow::of(function), Cold::of(function));
        let loops = flow.loops();
        let innermost: HashMap<_, _> =
            loops.iter().rev().flat_map(|cycle| cycle.blocks.iter().map(move |&block| (block, cycle))).collect();
        function.instructions().into_iter().filter(|each| each.is(Op::Gep)).for_each(|gep| _ = rejoin(module, gep));
        let (mut anchors, mut ranges, mut header) = (Vec::new(), Ranges::default(), None);
        let is_tight = |cycle: &&Loop| cursors::suit(cycle, &loops, &cold);
        let mut spare: HashMap<_, _> =
            loops.iter().filter(is_tight).map(|cycle| (cycle.header, MOST_CURSORS)).collect();
        for &block in flow.blocks.iter().filter(|&&block| !cold.contains(block)) {
            // An anchor holds two registers, which is not worth it across a loop or a barrier.
            let cycle = innermost.get(&block).copied();
            if std::mem::replace(&mut header, cycle.map(|cycle| cycle.header)) != header {
                anchors.clear();
            }
            for instruction in block.instructions() {
                if instruction.is_convergent_call() {
                    anchors.clear();
                } else if let Some(mut access) = Access::of(module, instruction)
                    && !anchors.iter_mut().rev().take(8).any(|anchor| follow(&flow, anchor, &access).is_some())
                {
                    let spare = header.and_then(|header| spare.get_mut(&header)).filter(|spare| **spare > 0);
                    match spare.zip(cycle) {
                        Some((spare, cycle)) if access.carry(module, cycle).is_some() => *spare -= 1,
                        _ => _ = access.narrow(module, cycle, &mut ranges),
                    }
                    anchors.push(access);
                }
            }
        }
    }
}

/// LLVM splits `a[row + x]` into two steps, which costs twice the scaling and hides the sum that a guard computed.
fn rejoin(module: &Module, outer: Value) -> Option<()> {
    let [inner, second] = outer.operands()[..] else { return None };
    (inner.is_instruction() && inner.is(Op::Gep) && inner.block() == outer.block() && inner.users().len() == 1)
        .then_some(())?;
    let [start, first] = inner.operands()[..] else { return None };
    let varies = |index: Value| !index.is_constant() && index.ty().int_bits() == Some(64);
    (varies(first) && varies(second) && module.stride(inner) == module.stride(outer)).then_some(())?;
    outer.set_operand(0, start);
    outer.set_operand(1, Builder::before(outer).binary(Op::Add, first, second));
    outer.drop_promises();
    Some(())
}

fn address_operand(instruction: Value) -> usize {
    instruction.is(Op::Store).into()
}

impl Access {
    fn of(module: &Module, instruction: Value) -> Option<Access> {
        matches!(instruction.op()?, Op::Load | Op::Store).then_some(())?;
        let (mut base, mut offset) = (instruction.operand(address_operand(instruction)), Polynomial::default());
        let (original, mut parts) = (base, polynomial::parts(base));
        while base.is_instruction() && base.is(Op::Gep) {
            let [start, index] = base.operands()[..] else { break };
            index.ty().int_bits().filter(|&bits| bits == 64)?;
            parts.extend(polynomial::parts(index).into_iter().chain([base]));
            (offset, base) = (offset.plus(&Polynomial::of(index), module.stride(base)), start);
        }
        let access = Access { instruction, base, offset, parts, form: Form::Plain, original, avoided: HashSet::new() };
        base.ty().is_pointer_in(Space::Global).then_some(access)
    }

    fn address(&self) -> Value {
        self.instruction.operand(address_operand(self.instruction))
    }

    fn set_address(&self, address: Value) {
        self.instruction.set_operand(address_operand(self.instruction), address);
    }

    fn reform(&mut self, form: Form, address: Value) {
        (self.form, self.original) = (form, address);
        self.set_address(address);
    }

    fn carry(&mut self, module: &Module, cycle: &Loop) -> Option<()> {
        let cursor = cursors::carry(module, &Counted::of(cycle)?, self.address())?;
        self.reform(Form::Carried(self.parts.iter().copied().filter(|&part| !cycle.defines(part)).collect()), cursor);
        Some(())
    }

    fn narrow(&mut self, module: &Module, cycle: Option<&Loop>, ranges: &mut Ranges) -> Option<()> {
        let is_paid = |step| cycle.is_some_and(|cycle| !cycle.defines(step));
        self.reform(Form::Narrow, indices::narrow(module, [self.instruction, self.address()], is_paid, ranges)?);
        Some(())
    }
}

/// Gives `access` an address that is derived from `anchor`'s, if they are a simple step apart.
fn follow(flow: &Flow, anchor: &mut Access, access: &Access) -> Option<()> {
    let (stride, constant) = (anchor.base == access.base).then(|| access.offset.minus(&anchor.offset).as_step())??;
    let (first, here) = (anchor.instruction, access.instruction.block());
    let mut dominators = std::iter::successors(Some(first.block()), |&block| flow.dominator(block));
    let common = dominators.find(|&block| flow.dominates(block, here))?;
    let place = if common == first.block() { first } else { common.terminator() };
    // Where the anchor is skipped, what only it uses may be poison, as the difference in a failed `checked_sub` is.
    let doubtful = if common == first.block() { HashSet::new() } else { &anchor.parts - &access.parts };
    let is_exact = match &anchor.form {
        Form::Plain => true,
        Form::Narrow => common == first.block() || stride.is_none() && constant <= indices::MOST_LEAD,
        Form::Carried(outer) => outer.is_disjoint(&doubtful),
    };
    is_exact.then_some(())?;
    // What the anchor uses from its own block comes before it.
    let available =
        |value: Value| !value.is_instruction() || flow.dominates(value.block(), common) && !doubtful.contains(&value);
    let is_settled =
        |factor: Value| available(factor) && !(factor.is_instruction() && factor.block() == here && common == here);
    // The copy for an earlier access rests on the parts which that one shares, and this one may share fewer.
    let starts_again = !doubtful.is_subset(&anchor.avoided);
    let address = if starts_again { anchor.original } else { anchor.address() };
    (speculate::is_computable(address, &available)
        && stride.is_none_or(|(factor, _)| is_settled(factor) || is_before(factor, access.instruction)))
    .then_some(())?;

    let builder = Builder::before(place);
    let address = Speculator::new(&builder, &available).copy(address);
    anchor.set_address(address);
    access.set_address(cursors::advance(&Builder::before(access.instruction), address, (stride, constant)));
    if starts_again {
        anchor.avoided = doubtful;
    }
    Some(())
}

fn is_before(value: Value, instruction: Value) -> bool {
    instruction.block().instructions().into_iter().take_while(|&each| each != instruction).any(|each| each == value)
}
