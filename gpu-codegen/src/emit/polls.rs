//! Makes each loop that may wait for another thread give up once any thread has panicked.
//!
//! A panicking thread exits. That releases barriers and shuffles, but not a loop that spins on what it would have
//! written. A kernel that cannot panic, and a loop that counts by itself, get no poll.

use crate::ir::{Asm, Block, Builder, Compare, Flow, Loop, Op, Value};
use crate::kernel::Kernel;
use crate::legalise::{LaunchWord, PANIC};
use std::collections::HashSet;

pub(super) fn insert(kernel: &Kernel) {
    if kernel.image.panic_traps || !kernel.module.function(PANIC).is_some_and(Value::is_used) {
        return;
    }
    for function in kernel.module.definitions() {
        let flow = Flow::of(function);
        let waiting: Vec<Loop> = flow.loops().into_iter().filter(|each| waits(&flow, each)).collect();
        let mut latches: Vec<Value> =
            waiting.iter().flat_map(|each| &each.latches).map(|latch| latch.terminator()).collect();
        latches.dedup();
        latches.into_iter().for_each(|end| poll(kernel, end));
    }
}

/// Whether leaving the loop depends on something that another thread supplies while it runs.
fn waits(flow: &Flow, cycle: &Loop) -> bool {
    let instructions = || cycle.blocks.iter().flat_map(|block| block.instructions());
    // Only across a barrier, a fence or an atomic access can a plain load see another thread's store.
    let synchronises = instructions().any(communicates);
    if !synchronises {
        return false;
    }
    let leaves = |block: &&Block| block.successors().iter().any(|&next| !cycle.contains(next) && !next.is_dead_end());
    let mut pending: Vec<Value> =
        cycle.blocks.iter().filter(leaves).filter_map(|block| block.terminator().condition()).collect();
    let mut seen = HashSet::new();
    while let Some(value) = pending.pop() {
        if !cycle.defines(value) || !seen.insert(value) {
            continue;
        }
        if communicates(value) || value.is(Op::Load) {
            return true;
        }
        pending.extend(value.operands());
        if value.is(Op::Phi) {
            pending.extend(deciders(flow, cycle, value.block()));
        }
    }
    false
}

/// The conditions inside the loop that choose among the edges into `join`.
fn deciders(flow: &Flow, cycle: &Loop, join: Block) -> Vec<Value> {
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

fn poll(kernel: &Kernel, end: Value) {
    let (head, rest) = (Block::split_before(end), end.block());
    let leave = rest.function().append_block();
    let builder = Builder::at_end(leave).on_line_of(end);
    builder.asm(&Asm { template: "exit;", constraints: "~{memory}", result: kernel.module.void(), effects: true }, &[]);
    builder.unreachable();

    let builder = Builder::at_end(head).on_line_of(end);
    const { assert!(std::mem::offset_of!(gpu_model::mailbox::Mailbox, panicked) == 0) };
    let panicked = builder.load(builder.int(32), LaunchWord::Mailbox.read(&kernel.module, &builder)).volatile();
    builder.branch(builder.compare(Compare::Ne, panicked, builder.int(32).zero()), leave, rest);
}
