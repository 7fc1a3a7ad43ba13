//! Lowers `Slot::get` and `Slot::set` to accesses of up to 16 bytes.
//!
//! ```text
//! marker::load(%slot, %private, size 4, align 4)   =>   store (freeze (load i32, %slot)), %private
//! ```
//!
//! Each load is frozen, so a race gives one arbitrary value and not LLVM's `undef`. rustc's own copy would be a
//! `memcpy`, which LLVM may replace with a second read of the racy memory, after the first was bounds-checked.

use crate::ir::{Block, Builder, Compare, Op, Value};
use crate::{kernel::Kernel, marker, problem::Problem};

/// More accesses than this become a loop.
const MAX_UNROLLED_ACCESSES: u64 = 64;

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    for (call, marker) in marker::calls_to_any(&kernel.module, &["load", "store"]) {
        let (size, width) = (kernel.constant_argument(call, 2)?, kernel.constant_argument(call, 3)?.min(16));
        let copy = if marker == "load" { get } else { set };
        let (from, to) = (call.operand(0), call.operand(1));
        if size / width <= MAX_UNROLLED_ACCESSES {
            let builder = Builder::before(call);
            for offset in (0..size).step_by(width as usize) {
                copy(&builder, builder.offset(from, offset), builder.offset(to, offset), width);
            }
        } else {
            let (head, tail) = (Block::split_before(call), call.block());
            let body = tail.insert_before();
            Builder::at_end(head).jump(body);
            let builder = Builder::at_end(body).on_line_of(call);
            let (offset, number) = (builder.phi(builder.int(64)), |value: u64| builder.int(64).constant(value.into()));
            copy(&builder, builder.advance(from, offset), builder.advance(to, offset), width);
            let next = builder.binary(Op::Add, offset, number(width));
            offset.add_incoming(number(0), head);
            offset.add_incoming(next, body);
            builder.branch(builder.compare(Compare::Ult, next, number(size)), body, tail);
        }
        call.erase();
    }
    Ok(())
}

/// The private side is accessed by words, so that its variable can live in registers.
fn get(builder: &Builder, slot: Value, private: Value, width: u64) {
    if width < 16 {
        let value = builder.load(builder.int(width as u32 * 8), slot).aligned(width);
        builder.store(builder.freeze(value), private).aligned(width);
        return;
    }
    let words = builder.freeze(builder.load(builder.int(32).vector(4), slot).aligned(16));
    for index in 0..4 {
        builder.store(builder.lane(words, index), builder.offset(private, u64::from(index) * 4)).aligned(4);
    }
}

fn set(builder: &Builder, private: Value, slot: Value, width: u64) {
    let value = if width < 16 {
        builder.load(builder.int(width as u32 * 8), private).aligned(width)
    } else {
        (0..4).fold(builder.int(32).vector(4).poison(), |words, index| {
            let word = builder.load(builder.int(32), builder.offset(private, u64::from(index) * 4)).aligned(4);
            builder.with_lane(words, index, word)
        })
    };
    builder.store(value, slot).aligned(width);
}
