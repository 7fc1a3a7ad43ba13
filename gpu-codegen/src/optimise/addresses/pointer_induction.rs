//! Replaces an affine address in a short inner loop with a pointer that the loop carries and advances.
//!
//! ```text
//! for k in 0..n { a[base + k * width] }     =>     p = &a[base]; for k in 0..n { *p; p += width }
//! ```
//!
//! An affine offset changes by the same amount in every iteration, so the first two iterations give the step. Both are
//! computed without poison flags, and the pointer wraps as the address would.
//!
//! ptxas unrolls such a loop further, and then folds each step into its access. LLVM's own strength reduction would
//! spend two registers on every address, where this is asked only about anchors.

use crate::analysis::induction::SimpleLoop;
use crate::analysis::polynomial::{Offset, Polynomial, Products};
use crate::analysis::{Flow, Loop, checks::Cold};
use crate::ir::{Block, Builder, Module, Op, Value};
use crate::optimise::speculator::Speculator;

/// Whether ptxas may unroll `cycle`. One with metadata is a remainder loop, or is unrolled as far as it will be.
pub(super) fn suits(cycle: &Loop, flow: &Flow, cold: &Cold) -> bool {
    let is_plain = |block: &Block| {
        !block.successors().into_iter().any(|next| cold.contains(next))
            && !block.instructions().into_iter().any(Value::is_convergent_call)
    };
    !cycle.latches[0].terminator().has_loop_metadata() && flow.is_innermost(cycle) && cycle.blocks.iter().all(is_plain)
}

/// The pointer that equals `address` in each iteration.
pub(super) fn carry(module: &Module, simple: SimpleLoop, address: Value) -> Option<Value> {
    let SimpleLoop { cycle, entry, latch } = simple;
    let (mut start, mut steps) = (address, Vec::new());
    while cycle.defines(start) {
        let is_affine = |&[_, index]: &[Value; 2]| index.ty().int_bits() == Some(64) && simple.is_affine(index);
        let [inner, index] = start.operands_of(Op::Gep).filter(is_affine)?;
        steps.push((index, module.stride(start)));
        start = inner;
    }
    let builder = Builder::before(entry.terminator());
    let (wide, outside) = (builder.int(64), |value| !cycle.defines(value));
    let offsets = Speculator::for_first_two_iterations(simple, &builder, &outside).map(|mut iteration| {
        let bytes = |&(index, stride): &(Value, u64)| {
            builder.binary(Op::Mul, iteration.copy(index), wide.constant(stride.into()))
        };
        steps.iter().map(bytes).fold(wide.zero(), |sum, bytes| builder.binary(Op::Add, sum, bytes))
    });
    let [first, second] = offsets.map(|offset| Polynomial::of(offset, Products::MultipliedOut));
    let step = second.minus(&first).as_offset().filter(|step| step.scaled.is_some() || step.constant != 0)?;

    let pointer = Builder::before(cycle.header.instructions()[0]).phi(address.ty());
    let (first, next) =
        (builder.displace(start, offsets[0]), advance(&Builder::before(latch.terminator()), pointer, step));
    for from in cycle.header.predecessors() {
        pointer.add_incoming(if from == entry { first } else { next }, from);
    }
    Some(pointer)
}

pub(super) fn advance(builder: &Builder, pointer: Value, Offset { scaled, constant }: Offset) -> Value {
    let wide = builder.int(64);
    let bytes = |(factor, weight): (Value, u64)| {
        builder.binary(Op::Mul, builder.resize(factor, wide, false), wide.constant(weight.into()))
    };
    let row = scaled.map_or(pointer, |scaled| builder.displace(pointer, bytes(scaled)));
    builder.displace(row, wide.constant(constant.into()))
}
