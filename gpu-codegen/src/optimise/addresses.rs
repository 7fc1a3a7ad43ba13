//! Computes the addresses of neighbouring rows from the first one, and not each from its own index.
//!
//! `a[(y + 8) * width + x]` is then one multiply-add away from `a[y * width + x]`. Inside a loop, LLVM does the like.

use super::checks::Cold;
use super::polynomial::{self, Polynomial};
use super::speculate::{self, Speculator};
use crate::ir::{Builder, Flow, Module, Op, Space, Value};
use std::collections::HashSet;

/// A load or store of global memory.
struct Access {
    instruction: Value,
    base: Value,
    /// In bytes.
    offset: Polynomial,
}

pub(super) fn run(module: &Module) {
    for function in module.definitions() {
        let (flow, cold) = (Flow::of(function), Cold::of(function));
        let looping: HashSet<_> = flow.loops().into_iter().flat_map(|cycle| cycle.blocks).collect();
        function.instructions().into_iter().filter(|each| each.is(Op::Gep)).for_each(|gep| _ = rejoin(module, gep));
        let mut anchors: Vec<Access> = Vec::new();
        for &block in flow.blocks.iter().filter(|&&block| !cold.contains(block)) {
            for instruction in block.instructions() {
                // An anchor holds two registers, which is not worth it across a barrier or a loop.
                if looping.contains(&block) || instruction.callee().is_some_and(|callee| callee.has("convergent")) {
                    anchors.clear();
                } else if let Some(access) = Access::of(module, instruction)
                    && !anchors.iter().rev().take(8).any(|anchor| follow(&flow, anchor, &access).is_some())
                {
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
        while base.is_instruction() && base.is(Op::Gep) {
            let [start, index] = base.operands()[..] else { break };
            index.ty().int_bits().filter(|&bits| bits == 64)?;
            (offset, base) = (offset.plus(&Polynomial::of(index), module.stride(base)), start);
        }
        base.ty().is_pointer_in(Space::Global).then_some(Access { instruction, base, offset })
    }
}

/// Gives `access` an address that is derived from `anchor`'s, if they are a simple step apart.
fn follow(flow: &Flow, anchor: &Access, access: &Access) -> Option<()> {
    let (stride, constant) = (anchor.base == access.base).then(|| access.offset.minus(&anchor.offset).as_step())??;
    let (first, here) = (anchor.instruction, access.instruction.block());
    let mut dominators = std::iter::successors(Some(first.block()), |&block| flow.dominator(block));
    let common = dominators.find(|&block| flow.dominates(block, here))?;
    let place = if common == first.block() { first } else { common.terminator() };
    // Where the anchor is skipped, what only it uses may be poison, as the difference in a failed `checked_sub` is.
    let parts = |user: Value| polynomial::parts(user.operand(address_operand(user)));
    let doubtful = if common == first.block() { HashSet::new() } else { &parts(first) - &parts(access.instruction) };
    // What the anchor uses from its own block comes before it.
    let available =
        |value: Value| !value.is_instruction() || flow.dominates(value.block(), common) && !doubtful.contains(&value);
    let is_settled =
        |factor: Value| available(factor) && !(factor.is_instruction() && factor.block() == here && common == here);
    let address = first.operand(address_operand(first));
    (speculate::is_computable(address, &available)
        && stride.is_none_or(|(factor, _)| is_settled(factor) || is_before(factor, access.instruction)))
    .then_some(())?;

    let builder = Builder::before(place);
    let address = Speculator::new(&builder, &available).copy(address);
    first.set_operand(address_operand(first), address);

    let builder = Builder::before(access.instruction);
    let wide = builder.int(64);
    let row = stride.map_or(address, |(factor, weight)| {
        builder.displace(
            address,
            builder.binary(Op::Mul, builder.resize(factor, wide, false), wide.constant(weight.into())),
        )
    });
    access
        .instruction
        .set_operand(address_operand(access.instruction), builder.displace(row, wide.constant(constant.into())));
    Some(())
}

fn is_before(value: Value, instruction: Value) -> bool {
    instruction.block().instructions().into_iter().take_while(|&each| each != instruction).any(|each| each == value)
}
