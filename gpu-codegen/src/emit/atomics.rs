//! Finishes atomic accesses, now that their address spaces are known.
//!
//! ```text
//! atomicrmw add ptr %generic, 1   =>   if isspacep.local(%generic) { load, add, store } else { atomicrmw }
//! atomicrmw add ptr %byte, i8 1   =>   do { new = word with that byte + 1 } while !cmpxchg(word, new)
//! atomicrmw add, unused           =>   asm "red.relaxed.gpu.add.u32"
//! atomicrmw add, block scope      =>   asm "atom.relaxed.cta.add.u32"
//! ```
//!
//! The hardware faults on an atomic operation in local memory, where a plain one is as good. And before LLVM 23 the
//! back end writes no scope, which means the device's, so the other scopes become inline PTX. What has no instruction
//! becomes our own compare-and-swap loop, since the back end's begins with a plain load, which is a race.
//!
//! No other thread can reach local memory, so a plain access there has no race. The loop stores the neighbouring bytes
//! as it read them, and only if the whole word is unchanged, so no other thread's write is lost.

use crate::analysis::effects::ends_in_panic;
use crate::conventions::{BLOCK_SCOPE, DEVICE_SCOPE};
use crate::ir::{Asm, Block, Builder, Compare, Op, Ordering, Rmw, Space, Value};
use crate::{kernel::Kernel, problem::Problem};
use rustc_hash::FxHashSet;

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    let has_locals = !kernel.image.locals.is_empty();
    let reductions = reductions(kernel);
    let is_reduction = |access| reductions.contains(&access);
    for access in kernel.module.instructions() {
        if access.orderings().is_none() || access.is(Op::Fence) {
            continue;
        }
        let space = address(access).ty();
        if space.is_pointer_in(Space::Local) {
            access.replace(non_atomic(kernel, &Builder::before(access), access)?);
            continue;
        }
        if has_locals && space.is_pointer_in(Space::Generic) {
            branch_on_local(kernel, access)?;
        }
        if needs_cas_loop(access) {
            expand_to_cas_loop(kernel, access)?;
        } else if !space.is_pointer_in(Space::Shared) && (needs_inline_ptx(access) || is_reduction(access)) {
            write_inline_ptx(access, is_reduction(access));
        }
    }
    Ok(())
}

fn address(access: Value) -> Value {
    access.operand(access.is(Op::Store).into())
}

/// The updates that can be a `red`, which the thread does not wait for. A `red` reads nothing as far as the memory
/// model goes, so it must not stand where a later fence could make it an acquire.
fn reductions(kernel: &Kernel) -> FxHashSet<Value> {
    let is_fence = |code: &str| ["fence", "membar"].iter().any(|word| code.contains(word));
    let may_fence = |each: Value| match each.op() {
        Some(Op::Call) if ends_in_panic(each) => false,
        Some(Op::Call) if each.is_asm() => is_fence(&each.asm_template()),
        Some(Op::Call) => each.callee().is_none_or(|callee| !callee.is_intrinsic() || is_fence(&callee.name())),
        op => op == Some(Op::Fence),
    };
    let blocks = kernel.entry().blocks();
    let fenced = blocks.iter().filter(|block| block.instructions().into_iter().any(may_fence));
    let (mut pending, mut before_fence) =
        (Vec::from_iter(fenced.flat_map(|block| block.predecessors())), FxHashSet::default());
    while let Some(block) = pending.pop() {
        if before_fence.insert(block) {
            pending.extend(block.predecessors());
        }
    }
    let last_parts = blocks.into_iter().filter(|block| !before_fence.contains(block));
    let unfenced =
        last_parts.flat_map(|block| block.instructions().into_iter().rev().take_while(|&each| !may_fence(each)));
    unfenced.filter(|each| each.is(Op::AtomicRmw) && each.rmw() != Some(Rmw::Swap) && !each.is_used()).collect()
}

/// Tests at run time whether `access` is to local memory.
fn branch_on_local(kernel: &Kernel, access: Value) -> Result<(), Problem> {
    let (head, join) = (Block::split_before(access), access.block());
    let (local, other) = (join.insert_before(), join.insert_before());
    let result = (!access.is(Op::Store)).then(|| Builder::before(access).phi(access.ty()));
    if let Some(result) = result {
        access.replace_uses(result);
    }

    let builder = Builder::at_end(head).on_line_of(access);
    builder.branch(
        builder.call(kernel.module.intrinsic("llvm.nvvm.isspacep.local", &[])?, &[address(access)]),
        local,
        other,
    );
    let builder = Builder::at_end(local).on_line_of(access);
    let own = non_atomic(kernel, &builder, access)?;
    if let Some(result) = result {
        result.add_incoming(own, local);
    }
    builder.jump(join);
    let builder = Builder::at_end(other).on_line_of(access);
    builder.take(access);
    if let Some(result) = result {
        result.add_incoming(access, other);
    }
    builder.jump(join);
    Ok(())
}

/// From LLVM 23 the back end makes a loop of a float addition, since the hardware's flushes subnormals.
fn needs_inline_ptx(access: Value) -> bool {
    access.is(Op::AtomicRmw) && (!access.has_scope(DEVICE_SCOPE) || access.rmw() == Some(Rmw::FAdd))
}

fn needs_cas_loop(access: Value) -> bool {
    if access.is(Op::Load) || access.is(Op::Store) {
        return false;
    }
    let is_narrow = access.operand(1).ty().int_bits().is_some_and(|bits| bits < 32);
    is_narrow || access.is(Op::AtomicRmw) && access.rmw() == Some(Rmw::Nand)
}

/// Retries a compare-and-swap of the aligned word around `access`'s target until it succeeds.
fn expand_to_cas_loop(kernel: &Kernel, access: Value) -> Result<(), Problem> {
    let scope = [BLOCK_SCOPE, DEVICE_SCOPE].into_iter().find(|scope| access.has_scope(scope)).unwrap_or_default();
    let (ty, (head, tail)) = (access.operand(1).ty(), (Block::split_before(access), access.block()));
    let (bits, body) = (ty.bits().unwrap_or(64), tail.insert_before());
    let builder = Builder::at_end(head).on_line_of(access);
    let (own, word) = (builder.int(bits), builder.int(bits.max(32)));
    let relaxed =
        |access: Value| access.aligned(bits.max(32) as u64 / 8).atomic(Ordering::LLVMAtomicOrderingMonotonic, scope);
    let (mut at, mut shift) = (access.operand(0), word.zero());
    if bits < 32 {
        let byte_offset = builder.binary(Op::And, builder.cast(Op::PtrToInt, at, word), word.constant(3));
        at = builder.advance(at, builder.binary(Op::Sub, word.zero(), byte_offset));
        shift = builder.binary(Op::Shl, byte_offset, word.constant(3));
    }
    let first = relaxed(builder.load(word, at));
    builder.jump(body);

    let builder = Builder::at_end(body).on_line_of(access);
    let seen = builder.phi(word);
    let old = builder.resize(builder.binary(Op::LShr, seen, shift), own, false);
    let (new, result) = apply(kernel, &builder, access, builder.cast(Op::BitCast, old, ty))?;
    let change = builder.resize(builder.binary(Op::Xor, old, builder.cast(Op::BitCast, new, own)), word, false);
    let changed = builder.binary(Op::Xor, seen, builder.binary(Op::Shl, change, shift));
    let swap = relaxed(builder.compare_exchange(at, seen, changed));
    seen.add_incoming(first, head);
    seen.add_incoming(builder.field(swap, 0), body);
    builder.branch(builder.field(swap, 1), tail, body);
    access.replace(result);
    Ok(())
}

fn non_atomic(kernel: &Kernel, builder: &Builder, access: Value) -> Result<Value, Problem> {
    let at = address(access);
    match access.op() {
        Some(Op::Load) => return Ok(builder.load(access.ty(), at)),
        Some(Op::Store) => return Ok(builder.store(access.operand(0), at)),
        _ => {}
    }
    let (new, result) = apply(kernel, builder, access, builder.load(access.operand(1).ty(), at))?;
    builder.store(new, at);
    Ok(result)
}

/// What `access` stores in place of `old`, and what it returns.
fn apply(kernel: &Kernel, builder: &Builder, access: Value, old: Value) -> Result<(Value, Value), Problem> {
    let value = access.operand(1);
    if access.is(Op::CmpXchg) {
        let matched = builder.compare(Compare::Eq, old, value);
        let result = builder.with_field(builder.with_field(access.ty().poison(), 0, old), 1, matched);
        return Ok((builder.select(matched, access.operand(2), old), result));
    }
    let binary = |op| builder.binary(op, old, value);
    let pick = |name| Ok::<_, Problem>(builder.call(kernel.module.intrinsic(name, &[old.ty()])?, &[old, value]));
    let new = match access.rmw().ok_or_else(|| Problem::bug(format!("no plain form of `{access}`")))? {
        Rmw::Swap => value,
        Rmw::Add => binary(Op::Add),
        Rmw::Sub => binary(Op::Sub),
        Rmw::And => binary(Op::And),
        Rmw::Or => binary(Op::Or),
        Rmw::Xor => binary(Op::Xor),
        Rmw::Nand => builder.binary(Op::Xor, binary(Op::And), old.ty().constant(u128::MAX)),
        Rmw::FAdd => binary(Op::FAdd),
        Rmw::Min => pick("llvm.smin")?,
        Rmw::Max => pick("llvm.smax")?,
        Rmw::UMin => pick("llvm.umin")?,
        Rmw::UMax => pick("llvm.umax")?,
    };
    Ok((new, old))
}

/// Leaves alone what the hardware has no instruction for. That becomes a `cmpxchg` loop, whose scope the back end
/// keeps.
fn write_inline_ptx(access: Value, is_reduction: bool) {
    let (at, mut value, builder) = (access.operand(0), access.operand(1), Builder::before(access));
    let Some(bits @ (32 | 64)) = value.ty().bits() else { return };
    let Some(operation) = access.rmw() else { return };
    let name = match operation {
        Rmw::Swap => "exch.b",
        Rmw::Add => "add.u",
        Rmw::Sub => {
            value = builder.binary(Op::Sub, value.ty().zero(), value);
            "add.u"
        }
        Rmw::And => "and.b",
        Rmw::Or => "or.b",
        Rmw::Xor => "xor.b",
        Rmw::Min => "min.s",
        Rmw::Max => "max.s",
        Rmw::UMin => "min.u",
        Rmw::UMax => "max.u",
        Rmw::FAdd => "add.f",
        Rmw::Nand => return,
    };
    let scope = if access.has_scope(BLOCK_SCOPE) {
        "cta"
    } else if access.has_scope(DEVICE_SCOPE) {
        "gpu"
    } else {
        "sys"
    };
    let space = if at.ty().is_pointer_in(Space::Global) { ".global" } else { "" };
    let class = if bits == 32 { 'r' } else { 'l' };
    let (suffixes, inputs) = (format!("relaxed.{scope}{space}.{name}{bits}"), format!("l,{class},~{{memory}}"));
    let operands = [at, builder.cast(Op::BitCast, value, builder.int(bits))];
    if is_reduction {
        let template = &format!("red.{suffixes} [$0], $1;");
        builder.asm(&Asm { template, constraints: &inputs, result: builder.void(), effects: true }, &operands);
        access.replace(access.ty().poison());
    } else {
        let (template, constraints) = (&format!("atom.{suffixes} $0, [$1], $2;"), &format!("={class},{inputs}"));
        let old = builder.asm(&Asm { template, constraints, result: builder.int(bits), effects: true }, &operands);
        access.replace(builder.cast(Op::BitCast, old, access.ty()));
    }
}
