//! How instructions reach memory.

use crate::lanes::Int;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Generic,
    Global,
    Const,
    /// The block's own.
    Shared,
    /// The shared memory of any block of the cluster.
    Cluster,
    Local,
    /// A kernel's parameters. Those of other functions are local memory.
    Param,
}

/// How an instruction reaches memory: at the generic address `((input + offset) & wrap) + window`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub space: Space,
    pub offset: u64,
    pub wrap: u64,
    pub window: u64,
    pub element: Int,
    pub count: u32,
    /// One bit for each element that matters. LLVM widens loads over elements that it then ignores.
    pub used: u32,
    /// `None` for a plain access.
    pub ordering: Option<Ordering>,
}

impl Access {
    pub(crate) fn element_bytes(&self) -> u64 {
        u64::from(self.element.bits / 8)
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.used.trailing_ones() == self.count
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.element_bytes() * u64::from(self.count)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ordering {
    pub acquire: bool,
    pub release: bool,
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    Block,
    Cluster,
    Device,
}

impl Scope {
    pub(crate) const ALL: [Self; 3] = [Self::Block, Self::Cluster, Self::Device];
}

/// From the old element, the operand, and whether the memory is global.
pub(crate) type Combine = Box<dyn Fn(u64, u64, bool) -> u64 + Send + Sync>;

pub(crate) enum Update {
    /// Takes the expected elements, then the new ones.
    CompareAndSwap,
    With(Combine),
}
