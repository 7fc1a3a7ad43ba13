//! Expands each long or variable-length `memcpy`, `memmove` and `memset` into a loop.
//!
//! ```text
//! memcpy(align 4 to, align 8 from, n * 4)   =>   for i in 0..n { to.u32[i] = from.u32[i] }
//! ```
//!
//! The back end's own loops go byte by byte, and it silently drops a `memmove` between two address spaces.
//!
//! The width of an access, at most 8 bytes, divides the length and each alignment, so none is misaligned and no tail is
//! left. A `memmove` runs backwards if its destination has the higher generic address, so it reads each byte before it
//! overwrites it.

use crate::ir::{AttributeIndex, Block, Builder, Compare, Op, Space, Value};
use crate::kernel::Kernel;

/// Below this many bytes the back end writes straight-line code.
const MIN_LOOP_BYTES: u64 = 128;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Copy,
    Move,
    Fill,
}

pub(crate) fn run(kernel: &Kernel) {
    let kind = |function: Value| match function.name().strip_prefix("llvm.")?.split('.').next()? {
        "memcpy" => Some(Kind::Copy),
        "memmove" => Some(Kind::Move),
        "memset" => Some(Kind::Fill),
        _ => None,
    };
    for call in kernel.module.instructions() {
        let is_long = |_: &Kind| call.operand(2).as_int().is_none_or(|bytes| bytes >= MIN_LOOP_BYTES);
        if let Some(kind) = call.callee().and_then(kind).filter(is_long) {
            expand(call, kind);
        }
    }
}

fn expand(call: Value, kind: Kind) {
    let [to, from, length, volatile] = [0, 1, 2, 3].map(|index| call.operand(index));
    let align = |index| call.number(AttributeIndex::Parameter(index), "align").unwrap_or(1);
    let width = (1 << known_trailing_zeros(length, 4).min(3)).min(align(0)).min(align(usize::from(kind != Kind::Fill)));
    let finish = |access: Value| if volatile.as_int() == Some(0) { access } else { access.volatile() }.aligned(width);

    let (head, tail) = (Block::split_before(call), call.block());
    let body = tail.insert_before();
    let builder = Builder::at_end(head).on_line_of(call);
    let (word, zero, step) = (builder.int(width as u32 * 8), length.ty().zero(), length.ty().constant(width.into()));
    let generic = |pointer| builder.to_space(pointer, Space::Generic);
    let backwards = (kind == Kind::Move).then(|| builder.compare(Compare::Ugt, generic(to), generic(from)));
    let splat = || builder.binary(Op::Mul, builder.resize(from, word, false), word.constant(u128::MAX / 255));
    let filling = (kind == Kind::Fill).then(splat);
    builder.branch(builder.compare(Compare::Eq, length, zero), tail, body);

    let builder = Builder::at_end(body).on_line_of(call);
    let done = builder.phi(length.ty());
    let next = builder.binary(Op::Add, done, step);
    let offset =
        backwards.map_or(done, |backwards| builder.select(backwards, builder.binary(Op::Sub, length, next), done));
    let value = filling.unwrap_or_else(|| finish(builder.load(word, builder.advance(from, offset))));
    finish(builder.store(value, builder.advance(to, offset)));
    builder.branch(builder.compare(Compare::Ult, next, length), body, tail);
    done.add_incoming(zero, head);
    done.add_incoming(next, body);
    call.erase();
}

/// How many of `value`'s low bits are known to be zero, from `depth` instructions back at most.
fn known_trailing_zeros(value: Value, depth: u32) -> u32 {
    if let Some(number) = value.as_int() {
        return number.trailing_zeros();
    }
    let of = |index| known_trailing_zeros(value.operand(index), depth - 1);
    match value.op().filter(|_| depth > 0) {
        Some(Op::Shl) => of(0) + value.operand(1).as_int().map_or(0, |bits| bits.min(64) as u32),
        Some(Op::Mul) => of(0) + of(1),
        Some(Op::And) => of(0).max(of(1)),
        Some(Op::Add | Op::Sub) => of(0).min(of(1)),
        Some(Op::ZExt) => of(0),
        _ => 0,
    }
}
