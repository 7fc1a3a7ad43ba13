//! Makes each loop that may wait for another thread exit once any thread has panicked.
//!
//! ```text
//! while flag.load() == 0 {}       =>   while flag.load() == 0 { if mailbox.panicked { exit } }
//! for i in 0..shuffle(n) { .. }   =>   n = shuffle(n); if n > 65536 && mailbox.panicked { exit }; for ..
//! ```
//!
//! A panicking thread exits. That releases barriers and shuffles, but not a loop that spins on what it would have
//! written. A kernel that cannot panic, and a loop with its own induction variable and bound, get no poll.
//!
//! The threads that a panic releases also find arbitrary bits where its shuffle or its shared memory should have given
//! them a number. So a loop whose trip count depends on such a number polls once before it starts, if the number is
//! large.
//!
//! A poll exits only after some thread has panicked, and the launch's outputs are then unspecified. Otherwise it is one
//! volatile load with no effect. So a needless poll costs only time, and a missing one is a hang after a panic.

use crate::analysis::{Flow, Loop};
use crate::ir::{Asm, Block, Builder, Compare, Op, Space, Value};
use crate::kernel::Kernel;
use crate::{conventions::PANIC, kernel::LaunchWord};
use rustc_hash::FxHashSet;

/// A loop of up to this many iterations ends soon enough, even if its count is garbage.
const MAX_UNPOLLED_COUNT: u128 = 1 << 16;

pub(crate) fn run(kernel: &mut Kernel) {
    if kernel.image.panic_traps || !kernel.module.function(PANIC).is_some_and(Value::is_used) {
        return;
    }
    for function in kernel.module.definitions() {
        let flow = Flow::of(function);
        let (waiting, counting): (Vec<&Loop>, Vec<&Loop>) = flow.loops().iter().partition(|each| may_wait(&flow, each));
        let mut latches: Vec<Value> =
            waiting.iter().flat_map(|each| &each.latches).map(|latch| latch.terminator()).collect();
        latches.dedup();
        let starts: Vec<_> = counting.iter().filter_map(|each| counts_from_other_threads(&flow, each)).collect();
        // A thread that left here could leave an element half written.
        if !kernel.image.precise_outputs.is_empty() {
            kernel.image.panic_traps |= !latches.is_empty() || !starts.is_empty();
            continue;
        }
        latches.into_iter().for_each(|end| poll(kernel, end, &[]));
        starts.into_iter().for_each(|(end, counts)| poll(kernel, end, &counts));
    }
}

/// Whether leaving the loop depends on something that another thread supplies while it runs.
fn may_wait(flow: &Flow, cycle: &Loop) -> bool {
    // Only across a barrier, a fence or an atomic access can a plain load see another thread's store.
    if !cycle.blocks.iter().flat_map(|block| block.instructions()).any(communicates) {
        return false;
    }
    let inputs = exit_inputs(flow, cycle, &exiting_blocks(cycle));
    // A loop that can end only in a panic, or not at all, has no inputs here.
    inputs.is_empty()
        || inputs.into_iter().any(|value| cycle.defines(value) && (communicates(value) || value.is(Op::Load)))
}

/// The blocks that can leave the loop other than by a panic.
fn exiting_blocks(cycle: &Loop) -> Vec<Block> {
    let leaves = |block: &Block| block.successors().iter().any(|&next| !cycle.contains(next) && !next.is_dead_end());
    cycle.blocks.iter().copied().filter(leaves).collect()
}

/// What decides whether the loop leaves by `exits`: the values inside it, and those from outside that they use.
fn exit_inputs(flow: &Flow, cycle: &Loop, exiting_blocks: &[Block]) -> Vec<Value> {
    let mut pending = Vec::new();
    for &exit in exiting_blocks {
        pending.extend(exit.terminator().condition());
        // The tests on the way to an exit that not every iteration reaches.
        let is_skipped = |block: &Block| !cycle.latches.iter().all(|&latch| flow.dominates(*block, latch));
        let skipped = std::iter::successors(Some(exit), |&block| flow.dominator(block)).take_while(is_skipped);
        pending.extend(skipped.filter_map(|block| flow.dominator(block)?.terminator().condition()));
    }
    let (mut seen, mut inputs) = (FxHashSet::default(), Vec::new());
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        inputs.push(value);
        if cycle.defines(value) {
            pending.extend(value.operands());
            pending.extend(if value.is(Op::Phi) {
                controlling_conditions(flow, cycle, value.block())
            } else {
                Vec::new()
            });
        }
    }
    inputs
}

/// The branch that leads to the loop, and the numbers from other threads that decide how long it runs, if it has any.
fn counts_from_other_threads(flow: &Flow, cycle: &Loop) -> Option<(Value, Vec<Value>)> {
    let before = flow.dominator(cycle.header)?;
    let exiting_blocks = exiting_blocks(cycle);
    let has_own_bound = |&exit: &Block| {
        let inputs = exit_inputs(flow, cycle, &[exit]);
        let has_counter = inputs.iter().any(|&value| value.is(Op::Phi) && value.block() == cycle.header);
        has_counter && !inputs.into_iter().any(|value| !cycle.defines(value) && is_from_another_thread(value))
    };
    if exiting_blocks.iter().any(has_own_bound) {
        return None;
    }
    let mut counts = exit_inputs(flow, cycle, &exiting_blocks);
    counts.retain(|&value| {
        let is_wide = value.ty().int_bits().is_some_and(|bits| bits >= 32);
        is_wide && value.is_instruction() && flow.dominates(value.block(), before) && is_from_another_thread(value)
    });
    (!counts.is_empty()).then_some((before.terminator(), counts))
}

fn is_from_another_thread(value: Value) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        match value.op() {
            _ if !value.is_instruction() || !seen.insert(value) => {}
            Some(Op::Load) if value.operand(0).ty().is_pointer_in(Space::Shared) => return true,
            Some(Op::Load) => {}
            Some(Op::Call) if communicates(value) => return true,
            _ => pending.extend(value.operands()),
        }
    }
    false
}

/// The conditions inside the loop that choose among the edges into `join`.
fn controlling_conditions(flow: &Flow, cycle: &Loop, join: Block) -> Vec<Value> {
    let sources: Vec<Block> = join.predecessors().into_iter().filter(|&block| cycle.contains(block)).collect();
    let Some(&first) = sources.first().filter(|_| sources.len() > 1) else { return Vec::new() };
    let ancestors = |block| std::iter::successors(Some(block), |&block| flow.dominator(block));
    let fork = ancestors(first).find(|&upper| sources.iter().all(|&source| flow.dominates(upper, source)));
    let below_fork = |block: &Block| fork.is_some_and(|fork| flow.dominates(fork, *block));
    let chooses = |block: &Block| !block.successors().iter().any(|next| next.is_dead_end());
    let between = sources.iter().flat_map(|&source| ancestors(source).take_while(below_fork));
    between.filter(chooses).filter_map(|block| block.terminator().condition()).collect()
}

fn communicates(instruction: Value) -> bool {
    match instruction.op() {
        Some(Op::Call) if instruction.is_asm() => {
            instruction.has("convergent") || instruction.asm_constraints().contains("~{memory}")
        }
        Some(Op::Call) => instruction
            .callee()
            .is_none_or(|callee| callee.has("convergent") || !callee.has("nosync") && !callee.is_intrinsic()),
        Some(Op::Load) if instruction.is_volatile() => true,
        _ => instruction.orderings().is_some(),
    }
}

/// Polls before `end`: always, or only when one of `counts` is large.
fn poll(kernel: &Kernel, end: Value, counts: &[Value]) {
    let (mut head, rest) = (Block::split_before(end), end.block());
    let leave = rest.function().append_block();
    let builder = Builder::at_end(head).on_line_of(end);
    let is_large =
        |&count: &Value| builder.compare(Compare::Ugt, builder.freeze(count), count.ty().constant(MAX_UNPOLLED_COUNT));
    if let Some(any) = counts.iter().map(is_large).reduce(|a, b| builder.binary(Op::Or, a, b)) {
        head = rest.insert_before();
        builder.branch(any, head, rest);
    }
    let builder = Builder::at_end(leave).on_line_of(end);
    builder.asm(&Asm { template: "exit;", constraints: "~{memory}", result: kernel.module.void(), effects: true }, &[]);
    builder.unreachable();

    let builder = Builder::at_end(head).on_line_of(end);
    const { assert!(std::mem::offset_of!(gpu_abi::mailbox::Mailbox, panicked) == 0) };
    let panicked = builder.load(builder.int(32), LaunchWord::Mailbox.read(&kernel.module, &builder)).volatile();
    builder.branch(builder.compare(Compare::Ne, panicked, builder.int(32).zero()), leave, rest);
}
