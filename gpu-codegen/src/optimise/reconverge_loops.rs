//! Makes a warp reconverge in every iteration of an outer loop, by sending each of its exits through its latch.
//!
//! ```text
//! loop {                                   loop {
//!     match hit {                              match hit {
//!         A => a(),                                A => a(),
//!         B => b(),                  =>            B => b(),
//!         C => break,                              C => done = true,
//!     }                                        }
//! }                                            if done { break }
//!                                          }
//! ```
//!
//! ptxas is sure to join the arms of a branch only at a block that they all reach. On the left that is after the loop.
//! The threads of `A` and `B` may then stay apart for every later iteration, and split further in each.

use super::control_flow::{demote_phis, demote_results, promote};
use crate::analysis::uniformity::{Level, Uniformity};
use crate::analysis::{Flow, checks::Cold, effects::is_collective, induction::SimpleLoop};
use crate::conventions::ENTRY;
use crate::ir::{Block, Builder, Compare, Op};
use crate::{kernel::Kernel, problem::Problem};
use std::cell::OnceCell;

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    for function in kernel.module.definitions() {
        let (flow, cold, uniformity) = (Flow::of(function), Cold::of(function), OnceCell::new());
        let uniformity = || uniformity.get_or_init(|| Uniformity::of(kernel, function));
        let loops = flow.loops().iter().filter(|cycle| !cold.contains(cycle.header)).filter_map(SimpleLoop::of);
        let chosen = loops.filter(|&simple| may_stay_split(simple, &flow, &cold, uniformity));
        for header in Vec::from_iter(chosen.map(|simple| simple.cycle.header)) {
            let (flow, cold) = (Flow::of(function), Cold::of(function));
            if let Some(simple) = flow.loop_of(header).filter(|cycle| cycle.header == header).and_then(SimpleLoop::of) {
                exit_at_latch(simple, &exits(simple, &cold))?;
            }
        }
    }
    Ok(())
}

/// The edges by which a thread leaves the loop and goes on working.
fn exits(SimpleLoop { cycle, .. }: SimpleLoop, cold: &Cold) -> Vec<[Block; 2]> {
    let ends_thread = |block: Block| block.instructions()[0].is(Op::Ret) && block.function().name() == ENTRY;
    let edges = cycle.blocks.iter().flat_map(|&from| cold.warm_successors(from).into_iter().map(move |to| [from, to]));
    edges.filter(|&[_, to]| !cycle.contains(to) && !ends_thread(to)).collect()
}

/// Whether an exit lies in one arm of a divergent branch. Beside an inner loop, a flag costs next to nothing.
fn may_stay_split<'a>(
    simple @ SimpleLoop { cycle, latch, .. }: SimpleLoop,
    flow: &Flow,
    cold: &Cold,
    uniformity: impl Fn() -> &'a Uniformity,
) -> bool {
    let forks = |block: Block| block.successors().into_iter().filter(|&next| cycle.contains(next)).count() > 1;
    let is_in_arm = |&[from, _]: &[Block; 2]| forks(from) || !flow.dominates(from, latch);
    if flow.is_innermost(cycle) || !exits(simple, cold).iter().any(is_in_arm) {
        return false;
    }
    cycle.blocks.iter().any(|&block| forks(block) && uniformity().value(block.terminator()) == Level::Divergent)
}

fn exit_at_latch(SimpleLoop { cycle, latch, .. }: SimpleLoop, exits: &[[Block; 2]]) -> Result<(), Problem> {
    let (backedge, mut body, mut targets) = (latch.terminator(), cycle.blocks.clone(), vec![cycle.header]);
    for &[_, to] in exits {
        // What an arm does before its `break` stays in that arm, so that only its results are kept until the exit.
        let is_last_step = to.predecessors().len() == 1
            && matches!(to.successors()[..], [next] if !cycle.contains(next))
            && !to.instructions().into_iter().any(is_collective);
        let target = if is_last_step { to.successors()[0] } else { to };
        body.extend(is_last_step.then_some(to));
        targets.extend(Some(target).filter(|target| !targets.contains(target)));
    }
    let carried = demote_phis(cycle.header);
    let results = Vec::from_iter(targets[1..].iter().flat_map(|&target| demote_phis(target)));
    // An iteration that goes on needs none of these, so none is carried around the loop.
    for variable in results.into_iter().chain(demote_results(&body)) {
        Builder::before(cycle.header.instructions()[0]).store(variable.allocated_type().undef(), variable);
    }

    let mut test = targets[1].insert_before();
    let at_end = |block| Builder::at_end(block).on_line_of(backedge);
    let choice = at_end(test).phi(at_end(test).int(32));
    let number = |index: usize| choice.ty().constant(index as u128);
    for (index, &target) in targets.iter().enumerate() {
        for &from in body.iter().filter(|from| from.successors().contains(&target)) {
            let edge = test.insert_before();
            from.redirect(target, edge);
            // Old values would hold their registers beside the new ones.
            for &variable in carried.iter().filter(|_| from != latch) {
                at_end(edge).store(variable.allocated_type().undef(), variable);
            }
            at_end(edge).jump(test);
            choice.add_incoming(number(index), edge);
        }
    }
    for (index, &target) in targets[..targets.len() - 1].iter().enumerate() {
        let next = targets[1].insert_before();
        let branch = at_end(test).branch(at_end(test).compare(Compare::Eq, choice, number(index)), target, next);
        backedge.move_loop_metadata(branch);
        test = next;
    }
    at_end(test).jump(targets[targets.len() - 1]);
    promote(latch.function())
}
