//! Whether one access conflicts with an earlier one.

use super::{Agent, Completions, Engine, Order, Stamp};
use crate::program::Scope;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Write,
    Read,
    AtomicWrite(Scope),
    AtomicRead(Scope),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Conflict {
    Unordered,
    /// Both are atomic, but the scope of one leaves out the other's thread.
    OutOfScope(Scope),
    /// A thread's write comes before an engine's access, with no proxy fence between them.
    Unfenced,
}

/// One thread or engine, during one instruction.
pub(crate) struct Accessor<'a> {
    order: &'a Order,
    completions: &'a Completions,
    shared: bool,
    pub(super) kind: Kind,
    pub(super) stamp: Stamp,
    pub(super) engine: Option<Engine>,
    /// The last earlier access that was no conflict. The words of a tile mostly have the same.
    harmless: Option<(Stamp, Kind)>,
}

impl Kind {
    pub(crate) fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite(_))
    }

    fn scope(self) -> Option<Scope> {
        match self {
            Self::AtomicWrite(scope) | Self::AtomicRead(scope) => Some(scope),
            Self::Write | Self::Read => None,
        }
    }
}

impl<'a> Accessor<'a> {
    /// `order` is that of the block in `stamp`.
    #[inline(always)]
    pub(crate) fn new(order: &'a Order, completions: &'a Completions, shared: bool, kind: Kind, stamp: Stamp) -> Self {
        let (engine, stamp) = (completions.engine(stamp), stamp.with_block_scope(kind.scope() == Some(Scope::Block)));
        Self { order, completions, shared, kind, stamp, engine, harmless: None }
    }

    #[inline(always)]
    pub(super) fn exists(&self, earlier: Stamp) -> bool {
        earlier.block >= self.order.oldest_block(self.shared)
    }

    /// Whether this access can stand in the shadow for an earlier one of its own kind. A wrong no loses nothing.
    #[inline(always)]
    pub(super) fn supersedes(&self, earlier: Stamp) -> bool {
        !self.exists(earlier)
            || self.order.precedes_in_block(earlier, self.stamp)
            || self.order.known(self.stamp.thread()).is_some_and(|known| match earlier.completion() {
                Some(_) => known.has_finished(earlier, self.completions),
                None => known.ordered.covers_at_a_glance(earlier),
            })
    }

    /// At least one of the two writes.
    #[inline(always)]
    pub(super) fn conflict(&mut self, earlier: Stamp, kind: Kind) -> Option<Conflict> {
        if !self.exists(earlier) || self.harmless == Some((earlier, kind)) {
            return None;
        }
        let scope = self.kind.scope().zip(kind.scope()).map(|(a, b)| a.min(b));
        let conflict = match scope {
            Some(scope) if self.is_within(scope, earlier) => None,
            _ if !self.follows(earlier, kind) => Some(scope.map_or(Conflict::Unordered, Conflict::OutOfScope)),
            _ => self.lacks_proxy_fence(earlier, kind).then_some(Conflict::Unfenced),
        };
        self.harmless = conflict.is_none().then_some((earlier, kind));
        conflict
    }

    fn is_within(&self, scope: Scope, other: Stamp) -> bool {
        match scope {
            Scope::Block => other.block == self.order.block,
            Scope::Cluster => self.order.cluster.contains(&other.block),
            Scope::Device => true,
        }
    }

    #[inline(always)]
    fn follows(&self, earlier: Stamp, kind: Kind) -> bool {
        self.order.precedes(earlier, self.stamp)
            || self.order.known(self.stamp.thread()).is_some_and(|known| match kind {
                _ if earlier.completion().is_some() => known.has_finished(earlier, self.completions),
                Kind::Read | Kind::AtomicRead(_) => known.finished.covers(earlier),
                Kind::AtomicWrite(_) => known.ordered.covers_as(Agent::Atomics(earlier.thread()), earlier),
                Kind::Write => false,
            })
    }

    /// An engine may overwrite what threads have read without one, as every pipeline of NVIDIA's does.
    fn lacks_proxy_fence(&self, earlier: Stamp, kind: Kind) -> bool {
        let is_fenced = || {
            self.order
                .known(self.stamp.thread())
                .is_some_and(|known| known.fenced[usize::from(!self.shared)].covers(earlier))
        };
        self.engine.is_some() && kind.writes() && earlier.completion().is_none() && !is_fenced()
    }
}
