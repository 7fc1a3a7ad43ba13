//! The operations that Hopper added.

use super::{Access, Ordering};
use crate::ptx::Type;

#[derive(Clone, Copy)]
pub(crate) enum MbarrierOp {
    Init,
    Invalidate,
    /// Its operand counts arrivals, or with `expects`, the bytes that go with one arrival.
    Arrive {
        ordering: Ordering,
        expects: bool,
        drops: bool,
    },
    /// `cp.async.mbarrier.arrive`. With `increments`, the phase has no fewer arrivals left afterwards.
    ArriveAfterCopies {
        increments: bool,
    },
    Expect,
    Complete,
    /// For a phase of the operand's parity.
    Wait(Ordering),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    /// From global to shared memory.
    Load,
    /// From shared to global memory.
    Store,
    /// From this block's shared memory to any in the cluster.
    WithinCluster,
}

/// `cp.async.bulk` or `cp.reduce.async.bulk`. With a tensor, the global address is that of its map.
pub(crate) struct BulkCopy {
    pub route: Route,
    pub to: Access,
    pub from: Access,
    /// A store has none.
    pub barrier: Option<Access>,
    pub is_tensor: bool,
    pub multicasts: bool,
    /// The operation's name, and unless a tensor's map has it, the type.
    pub reduction: Option<(&'static str, Option<Type>)>,
}
