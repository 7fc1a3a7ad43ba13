//! Joins the test that makes an `Option` to the branch that matches it.
//!
//! ```text
//! next = if i < n { Some(i) } else { None }          =>   if i < n { body(i) } else { break }
//! match next { Some(i) => body(i), None => break }
//! ```
//!
//! Every `for` loop has such a pair, and LLVM finds no trip count until they are one branch. Jump threading does that,
//! but is disabled for a GPU, so it runs here with no target. It never copies a convergent call.

use super::control_flow::join_edges;
use crate::analysis::Flow;
use crate::ir::{Machine, Op, Value};
use crate::{kernel::Kernel, problem::Problem};

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    // libdevice's branches are already as NVIDIA wants them.
    for function in kernel.module.definitions().into_iter().filter(|function| !function.name().starts_with("__")) {
        add_preheaders(function);
        Machine::run_without_target(function, c"jump-threading")?;
        resolve_selects(function);
    }
    Ok(())
}

/// LLVM threads no jump into a loop's header, which is where a body that begins with another loop leads.
fn add_preheaders(function: Value) {
    for cycle in Flow::of(function).loops() {
        let entries = Vec::from_iter(cycle.header.predecessors().into_iter().filter(|&from| !cycle.contains(from)));
        if entries.iter().any(|entry| entry.successors().len() > 1) {
            join_edges(&entries, cycle.header);
        }
    }
}

/// Handles a first test that has already become selects. A use that is dominated by one edge of a branch on their
/// condition gets the operand for that edge.
fn resolve_selects(function: Value) {
    let flow = Flow::of(function);
    for &block in flow.blocks() {
        let Some(condition) =
            block.terminator().condition().filter(|each| each.is_instruction() && block.terminator().is(Op::Branch))
        else {
            continue;
        };
        let selects = condition.users().into_iter().filter(|user| user.is(Op::Select) && user.operand(0) == condition);
        for select in selects.collect::<Vec<_>>() {
            let arms = block.successors().into_iter().zip([select.operand(1), select.operand(2)]);
            for (arm, chosen) in arms.filter(|(arm, _)| arm.predecessors().len() == 1) {
                for user in select.users() {
                    for (index, _) in user.operands().into_iter().enumerate().filter(|&(_, operand)| operand == select)
                    {
                        let use_block = if user.is(Op::Phi) { user.incoming()[index].1 } else { user.block() };
                        if flow.dominates(arm, use_block) {
                            user.set_operand(index, chosen);
                        }
                    }
                }
            }
        }
    }
}
