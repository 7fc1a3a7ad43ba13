//! The part of a kernel that decides how often a thread arrives, in a form that is quick to interpret.

use super::arithmetic::Arithmetic;
use crate::analysis::{collective::Group, uniformity::Level};
use crate::ir::Value;
use std::collections::BTreeSet;

/// An index into a thread's values.
pub(super) type Slot = usize;
/// It is never known.
pub(super) const UNKNOWN: Slot = 0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    Warp,
    Warpgroup,
    Block,
    Grid,
}

/// A number that the launch chooses.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Input {
    /// With `is_pair`, the kernel takes it apart into two halves.
    Parameter {
        index: usize,
        bits: u32,
        is_pair: bool,
    },
    Field {
        index: usize,
        offset: u32,
        bits: u32,
    },
    GridSize(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Operation {
    /// With the bits of its operands.
    Compute(Arithmetic, u32),
    Select,
    Constant(u64),
    Input(usize),
    Thread(usize),
    Block(usize),
    IsFirstLane,
    /// From the address of a local variable or a table.
    Load,
    /// Puts so many bytes of the second operand at the first.
    Store(u64),
    /// The same, from the address in the second.
    Copy(u64),
    /// It comes from other memory or from other threads.
    Data,
    /// Its operand is the mask of lanes.
    Arrive(Scope, Value),
    /// A call that may arrive any number of times.
    Opaque,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) operation: Operation,
    pub(super) operands: [Slot; 3],
    pub(super) result: Slot,
    pub(super) bits: u32,
}

/// A warm basic block.
pub(super) struct Node {
    /// Each with its value from each node.
    pub(super) phis: Vec<(Slot, Vec<(usize, Slot)>)>,
    pub(super) steps: Vec<Step>,
    pub(super) terminator: Value,
    pub(super) condition: Slot,
    pub(super) cases: Vec<u64>,
    /// The default and then one for each case, with `None` for a cold one.
    pub(super) successors: Vec<Option<usize>>,
    /// `None` for the kernel's end.
    pub(super) join: Option<usize>,
    pub(super) is_live: bool,
    /// The group that agrees on the successor.
    pub(super) level: Level,
    /// For a check, the inputs that its limits are computed from.
    pub(super) limits: Vec<usize>,
}

pub(super) struct Program {
    pub(super) block: [u64; 3],
    /// What gives constants and parameters their values.
    pub(super) prologue: Vec<Step>,
    pub(super) nodes: Vec<Node>,
    pub(super) slots: usize,
    /// The immutable variables that it reads, by address.
    pub(super) tables: Vec<(u64, Vec<u8>)>,
    pub(super) inputs: Vec<Input>,
    /// What live branches compare with.
    pub(super) constants: BTreeSet<u64>,
}

impl Scope {
    pub(super) const ALL: [Scope; 4] = [Scope::Grid, Scope::Block, Scope::Warpgroup, Scope::Warp];

    pub(super) fn of(group: Group) -> Scope {
        match group {
            Group::Lanes(_) => Scope::Warp,
            Group::Warpgroup => Scope::Warpgroup,
            Group::Block => Scope::Block,
            Group::Grid => Scope::Grid,
        }
    }

    /// The uniformity that shows the whole group to agree.
    pub(super) fn level(self) -> Level {
        match self {
            Scope::Warp => Level::Warp,
            Scope::Warpgroup | Scope::Block => Level::Block,
            Scope::Grid => Level::Grid,
        }
    }
}

impl Program {
    fn operations(&self) -> impl Iterator<Item = Operation> {
        self.nodes.iter().flat_map(|node| &node.steps).map(|step| step.operation)
    }

    pub(super) fn reads_block_index(&self, axis: usize) -> bool {
        self.operations().any(|operation| matches!(operation, Operation::Block(read) if read == axis))
    }

    pub(super) fn syncs_grid(&self) -> bool {
        self.operations().any(|operation| matches!(operation, Operation::Arrive(Scope::Grid, _)))
    }

    pub(super) fn threads(&self) -> u64 {
        self.block.iter().product()
    }

    pub(super) fn position(&self, thread: u64) -> [u64; 3] {
        let [x, y, _] = self.block;
        [thread % x, thread / x % y, thread / x / y]
    }
}
