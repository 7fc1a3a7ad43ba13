//! Gives each check in a loop cold code of its own.
//!
//! LLVM merges the panics of several checks. ptxas then takes the merged block for a place where a warp reconverges. It
//! spends one of its few convergence barriers on that, across all the code between, and copies the values for the
//! message into common registers before each check.

use super::control_flow::duplicate_region;
use crate::analysis::{Flow, checks::Cold};
use crate::ir::Block;
use crate::{kernel::Kernel, problem::Problem};

/// No more copies are made in a function than this, and none of more instructions.
const MAX_COPIES: usize = 8;
const MAX_INSTRUCTIONS: usize = 64;

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    for function in kernel.module.definitions() {
        for _ in 0..MAX_COPIES {
            let (flow, cold) = (Flow::of(function), Cold::of(function));
            let in_loops =
                flow.blocks().iter().filter(|&&block| !cold.contains(block) && flow.loop_of(block).is_some());
            let edges =
                Vec::from_iter(in_loops.flat_map(|&from| from.successors().into_iter().map(move |to| (from, to))));
            let shared = |&(from, to): &(Block, Block)| Some((from, shared_region(from, to)?));
            let mut copies = edges.iter().filter(|&&(_, to)| cold.contains(to)).filter_map(shared);
            let Some((from, region)) = copies.next() else { break };
            duplicate_region(from, &region)?;
        }
    }
    Ok(())
}

/// The blocks that follow from the edge, if there are few and another edge leads into them.
fn shared_region(from: Block, to: Block) -> Option<Vec<Block>> {
    let (mut region, mut index, mut size) = (vec![to], 0, 0);
    while let Some(&block) = region.get(index) {
        size += block.instructions().len();
        if size > MAX_INSTRUCTIONS {
            return None;
        }
        block.successors().into_iter().for_each(|next| region.extend(Some(next).filter(|next| !region.contains(next))));
        index += 1;
    }
    let is_shared =
        region.iter().flat_map(|block| block.predecessors()).any(|other| other != from && !region.contains(&other));
    is_shared.then_some(region)
}
