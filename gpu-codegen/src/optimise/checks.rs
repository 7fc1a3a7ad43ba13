//! Bounds checks, and other branches to a panic: what `merge` and `hoist` share.
//!
//! Both replace many checks with one earlier *guard* that fails exactly when one of them would. Behind a failed guard
//! a `replay` of the original code finds which, so the report is the one that the CPU would give. A guard may skip
//! stores, since a panic leaves the outputs unspecified, but never an atomic access, a print or a call.

pub(crate) mod hoist;
pub(crate) mod merge;
pub(crate) mod prove;

mod hull;
mod replay;
mod test;

use super::clause::{Bound, Clause, all, implies, with_sense};
use crate::conventions::PANIC;
use crate::ir::{Block, Builder, Op, Space, Value};
use std::collections::HashSet;

/// A branch that goes on if all its clauses hold, and otherwise to code that can only panic.
struct Check {
    branch: Value,
    passes_on_true: bool,
    clauses: Vec<Clause>,
}

/// The blocks of a function from which the thread can only panic, with nothing else to show for it.
pub(crate) struct Cold(HashSet<Block>);

/// How far an instruction's effects reach.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    None,
    Stores,
    /// A barrier or a warp operation, which a thread that exits releases.
    Converges,
    Other,
}

impl Cold {
    pub(crate) fn of(function: Value) -> Cold {
        let is_lively = |block: &Block| {
            let ends = |instruction: Value| {
                instruction.is(Op::Ret) || effect(instruction) > Effect::Stores && !is_stop(instruction)
            };
            block.instructions().into_iter().any(ends)
        };
        let blocks = function.blocks();
        let mut pending: Vec<Block> = blocks.iter().copied().filter(is_lively).collect();
        let mut cold: HashSet<Block> = blocks.into_iter().collect();
        while let Some(block) = pending.pop() {
            if cold.remove(&block) {
                pending.extend(block.predecessors());
            }
        }
        Cold(cold)
    }

    pub(crate) fn contains(&self, block: Block) -> bool {
        self.0.contains(&block)
    }

    fn warm_successors(&self, block: Block) -> Vec<Block> {
        block.successors().into_iter().filter(|&next| !self.contains(next)).collect()
    }

    /// The check that ends `block`, unless it is already settled.
    fn check(&self, block: Block) -> Option<Check> {
        let branch = block.terminator();
        let condition = branch.condition().filter(|condition| branch.is(Op::Branch) && !condition.is_constant())?;
        let [yes, no] = block.successors()[..] else { return None };
        let passes_on_true = self.contains(no);
        (self.contains(yes) != passes_on_true).then(|| Check {
            branch,
            passes_on_true,
            clauses: Clause { condition, holds: passes_on_true }.split(),
        })
    }
}

impl Check {
    /// Stops testing the clauses that a guard now covers.
    fn settle(&self, covered: &[Clause]) {
        let builder = Builder::before(self.branch);
        let left = self.clauses.iter().filter(|clause| !covered.contains(clause));
        let passes = all(&builder, left.map(|clause| with_sense(&builder, clause.condition, clause.holds)));
        self.branch.set_condition(with_sense(&builder, passes, self.passes_on_true));
    }
}

fn can_panic(module: &crate::ir::Module) -> bool {
    module.function(PANIC).is_some_and(Value::is_used)
}

fn effect(instruction: Value) -> Effect {
    match instruction.op() {
        Some(Op::Load | Op::Store) if instruction.is_volatile() => Effect::Other,
        _ if instruction.orderings().is_some() => Effect::Other,
        Some(Op::Store) => Effect::Stores,
        Some(Op::Call) if instruction.is_asm() => {
            match (instruction.has("willreturn"), instruction.has("convergent")) {
                (true, false) => Effect::None,
                (true, true) => Effect::Converges,
                (false, _) => Effect::Other,
            }
        }
        Some(Op::Call) => {
            instruction.callee().filter(|callee| callee.is_intrinsic()).map_or(Effect::Other, intrinsic_effect)
        }
        _ => Effect::None,
    }
}

fn intrinsic_effect(intrinsic: Value) -> Effect {
    let name = intrinsic.name();
    let is_any = |starts: &[&str]| starts.iter().any(|start| name["llvm.".len()..].starts_with(start));
    // A replay that repeats the stores to a local variable must begin its lifetime too.
    if is_any(&["memcpy", "memmove", "memset", "lifetime"]) {
        Effect::Stores
    } else if is_any(&[
        "nvvm.barrier.cta.sync",
        "nvvm.bar.warp.sync",
        "nvvm.shfl",
        "nvvm.vote",
        "nvvm.redux",
        "nvvm.match",
    ]) {
        Effect::Converges
    } else if intrinsic.is_pure() && !intrinsic.has("convergent") || is_any(&["assume", "experimental.noalias"]) {
        Effect::None
    } else {
        Effect::Other
    }
}

/// Whether `instruction` is the last thing that a panicking thread does.
fn is_stop(instruction: Value) -> bool {
    instruction.callee().is_some_and(|callee| callee.name() == PANIC)
        || instruction.is_asm() && instruction.asm_template() == crate::conventions::TRAP
}

/// Whether `load` reads memory that nothing writes during the launch.
fn is_invariant(load: Value) -> bool {
    let mut pointer = load.operand(0);
    while matches!(pointer.op(), Some(Op::Gep | Op::SpaceCast)) {
        pointer = pointer.operand(0);
    }
    let is_input = || {
        pointer.parameter_of().name() == crate::conventions::ENTRY
            && pointer.is_marked("noalias")
            && pointer.is_marked("readonly")
    };
    pointer.ty().is_pointer_in(Space::Constant)
        || pointer.is_variable() && pointer.is_immutable()
        || pointer.is_argument() && is_input()
}
