//! Lowers `Slot::get` and `Slot::set` to accesses of up to 16 bytes, and likewise the functions of `cache`.
//!
//! ```text
//! marker::load(%slot, %private, size 4, align 4)   =>   store (freeze (load i32, %slot)), %private
//! ```
//!
//! Each load is frozen, so a race gives one arbitrary value and not LLVM's `undef`. rustc's own copy would be a
//! `memcpy`, which LLVM may replace with a second read of the racy memory, after the first was bounds-checked.
//!
//! A cache hint is only metadata on the same accesses, until `emit::cache_hints`.

use crate::ir::{Block, Builder, Compare, Op, Value};
use crate::{kernel::Kernel, marker, problem::Problem};
use gpu_abi::descriptor::CacheOperator;

/// More accesses than this become a loop.
const MAX_UNROLLED_ACCESSES: u64 = 64;

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    for (call, marker) in marker::calls_to_any(&kernel.module, &["load", "store", "hinted_load", "hinted_store"]) {
        let (size, width) = (kernel.constant_argument(call, 2)?, kernel.constant_argument(call, 3)?.min(16));
        let operator = marker.starts_with("hinted").then(|| cache_operator(kernel, call)).transpose()?;
        let copy = |builder: &Builder, from, to, width| {
            let access = if marker.ends_with("load") { get } else { set }(builder, from, to, width);
            if let Some(operator) = operator {
                add_hint(access, operator);
            }
        };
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
    marker::calls(&kernel.module, "prefetch").into_iter().try_for_each(|call| prefetch(kernel, call))
}

fn cache_operator(kernel: &Kernel, call: Value) -> Result<CacheOperator, Problem> {
    CacheOperator::from_code(kernel.constant_argument(call, 4)?).ok_or_else(|| kernel.not_constant(call))
}

fn add_hint(access: Value, operator: CacheOperator) {
    access.set_cache_operator(operator);
    // Or SROA would split the store along the fields of the variable that it copies, and drop the hint.
    if access.is(Op::Store) && access.operand(0).is(Op::Load) {
        access.set_operand(0, Builder::before(access).freeze(access.operand(0)));
    }
}

/// LLVM's own intrinsic has its address space inferred, and does not count as a write.
fn prefetch(kernel: &Kernel, call: Value) -> Result<(), Problem> {
    let (address, number) = (call.operand(0), |value| kernel.module.int(32).constant(value));
    let (read, locality, data) = (0, if kernel.constant_argument(call, 1)? != 0 { 3 } else { 2 }, 1);
    let intrinsic = kernel.module.intrinsic("llvm.prefetch", &[address.ty()])?;
    Builder::before(call).call(intrinsic, &[address, number(read), number(locality), number(data)]);
    call.erase();
    Ok(())
}

/// Returns the load. The private side is accessed by words, so that its variable can live in registers.
fn get(builder: &Builder, slot: Value, private: Value, width: u64) -> Value {
    if width < 16 {
        let load = builder.load(builder.int(width as u32 * 8), slot).aligned(width);
        builder.store(builder.freeze(load), private).aligned(width);
        return load;
    }
    let load = builder.load(builder.int(32).vector(4), slot).aligned(16);
    let words = builder.freeze(load);
    for index in 0..4 {
        builder.store(builder.lane(words, index), builder.offset(private, u64::from(index) * 4)).aligned(4);
    }
    load
}

/// Returns the store.
fn set(builder: &Builder, private: Value, slot: Value, width: u64) -> Value {
    let value = if width < 16 {
        builder.load(builder.int(width as u32 * 8), private).aligned(width)
    } else {
        (0..4).fold(builder.int(32).vector(4).poison(), |words, index| {
            let word = builder.load(builder.int(32), builder.offset(private, u64::from(index) * 4)).aligned(4);
            builder.with_lane(words, index, word)
        })
    };
    builder.store(value, slot).aligned(width)
}
