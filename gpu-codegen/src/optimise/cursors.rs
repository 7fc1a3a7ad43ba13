//! Takes an address that moves evenly in a short inner loop, and leaves a pointer that the loop carries and advances.
//!
//! ptxas unrolls such a loop further, and then folds each step into its access. LLVM's own strength reduction would
//! spend two registers on every address, where this is asked only about those that no neighbour leads to.

use super::checks::Cold;
use super::polynomial::Polynomial;
use super::trips::Counted;
use crate::analysis::Loop;
use crate::ir::{Block, Builder, Module, Op, Value};

/// How many instructions deep an index is read.
const DEPTH: usize = 12;

/// Whether ptxas may unroll `cycle`. One that is described is a remainder, or is unrolled as far as it will be.
pub(super) fn suit(cycle: &Loop, all: &[Loop], cold: &Cold) -> bool {
    let is_plain = |block: &Block| {
        !block.successors().into_iter().any(|next| cold.contains(next))
            && !block.instructions().into_iter().any(Value::is_convergent_call)
    };
    !cycle.latches[0].terminator().describes_loop()
        && all.iter().all(|inner| inner.header == cycle.header || !cycle.contains(inner.header))
        && cycle.blocks.iter().all(is_plain)
}

/// The pointer that equals `address` in each iteration.
pub(super) fn carry(module: &Module, counted: &Counted, address: Value) -> Option<Value> {
    let (mut start, mut steps) = (address, Vec::new());
    while counted.cycle.defines(start) {
        let [inner, index] = start.operands()[..] else { return None };
        (start.is(Op::Gep) && index.ty().int_bits() == Some(64) && counted.is_linear(index, false, DEPTH))
            .then_some(())?;
        steps.push((index, module.stride(start)));
        start = inner;
    }
    let builder = Builder::before(counted.entry.terminator());
    let (wide, outside) = (builder.int(64), |value| !counted.cycle.defines(value));
    let [first, second] = [false, true].map(|second| {
        let mut iteration = counted.iteration(second, &builder, &outside);
        let bytes = |&(index, stride): &(Value, u64)| {
            builder.binary(Op::Mul, iteration.copy(index), wide.constant(stride.into()))
        };
        steps.iter().map(bytes).fold(wide.zero(), |sum, bytes| builder.binary(Op::Add, sum, bytes))
    });
    let step = Polynomial::of(second).minus(&Polynomial::of(first)).as_step().filter(|&step| step != (None, 0))?;

    let cursor = Builder::before(counted.cycle.header.instructions()[0]).phi(address.ty());
    let (first, next) =
        (builder.displace(start, first), advance(&Builder::before(counted.latch.terminator()), cursor, step));
    for from in counted.cycle.header.predecessors() {
        cursor.add_incoming(if from == counted.entry { first } else { next }, from);
    }
    Some(cursor)
}

/// `pointer`, plus a value times a weight, plus a constant.
pub(super) fn advance(builder: &Builder, pointer: Value, (stride, constant): (Option<(Value, u64)>, u64)) -> Value {
    let wide = builder.int(64);
    let bytes = |(factor, weight): (Value, u64)| {
        builder.binary(Op::Mul, builder.resize(factor, wide, false), wide.constant(weight.into()))
    };
    let row = stride.map_or(pointer, |stride| builder.displace(pointer, bytes(stride)));
    builder.displace(row, wide.constant(constant.into()))
}
