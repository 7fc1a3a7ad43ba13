//! Products that the tensor cores are working on.
//!
//! The hardware waits for all of a warpgroup's rounds but the newest few. So each wait here that leaves one running
//! has started that one itself, after the round that it waits for. If a product is forgotten, ptxas adds a
//! wait before it reuses the sums' registers (its remark C7517).

use super::sums::{Round, Sums};
use crate::mma::AnyAccumulator;
use core::{fmt, mem::forget};

/// Sums that the tensor cores are adding to, and `H`, which keeps the factors alive. Dropping it waits.
#[must_use = "dropping a product waits for it, and discards its sums"]
pub struct InFlight<const N: usize, F, H> {
    /// First, so that it is dropped before `held`.
    unfinished: Unfinished,
    sums: Sums<N, F>,
    held: H,
}

struct Unfinished;

impl Unfinished {
    #[inline(always)]
    fn wait<const NEWER: usize>(self) {
        forget(self);
        // SAFETY: it only waits. Threads that do not call it together can only hang or get arbitrary sums.
        unsafe { super::wait::<NEWER>() };
    }
}

impl Drop for Unfinished {
    #[inline(always)]
    fn drop(&mut self) {
        Unfinished.wait::<0>();
    }
}

impl<const N: usize, F: AnyAccumulator, H> InFlight<N, F, H> {
    #[inline(always)]
    pub(super) fn new(sums: Sums<N, F>, held: H) -> Self {
        InFlight { unfinished: Unfinished, sums, held }
    }

    /// Waits for it, drops what it held, and gives the sums. This also waits for the warpgroup's other products.
    #[inline(always)]
    pub fn wait(self) -> Sums<N, F> {
        self.finish::<0>()
    }

    /// Starts more products into the same sums, as [`Sums::start`] does. It then waits for the earlier ones and drops
    /// what they held, while the tensor cores go on with the new ones.
    #[inline(always)]
    pub fn then<G>(
        self,
        held: G,
        issue: impl for<'held> FnOnce(&mut Round<'held, N, F>, &'held G),
    ) -> InFlight<N, F, G> {
        let next = self.sums.start(held, issue);
        self.unfinished.wait::<1>();
        drop(self.held);
        next
    }

    /// Starts products into other `sums`, as [`Sums::start`] does, so that the threads can work on these sums while the
    /// tensor cores work on those.
    #[inline(always)]
    pub fn beside<const M: usize, E: AnyAccumulator, G>(
        self,
        sums: Sums<M, E>,
        held: G,
        issue: impl for<'held> FnOnce(&mut Round<'held, M, E>, &'held G),
    ) -> Overlapped<Self, InFlight<M, E, G>> {
        Overlapped { first: self, second: sums.start(held, issue) }
    }

    #[inline(always)]
    fn finish<const NEWER: usize>(self) -> Sums<N, F> {
        self.unfinished.wait::<NEWER>();
        let sums = self.sums.pinned();
        drop(self.held);
        sums
    }
}

/// Two products that are [`InFlight`], from [`beside`](InFlight::beside).
#[derive(Debug)]
#[must_use = "dropping products waits for them, and discards their sums"]
pub struct Overlapped<First, Second> {
    first: First,
    second: Second,
}

impl<const N: usize, F: AnyAccumulator, H, Second> Overlapped<InFlight<N, F, H>, Second> {
    /// Waits for the first, and drops what it held. Gives its sums, and the second, which goes on.
    #[inline(always)]
    pub fn wait_first(self) -> (Sums<N, F>, Second) {
        (self.first.finish::<1>(), self.second)
    }
}

impl<const N: usize, F, H> fmt::Debug for InFlight<N, F, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InFlight").finish_non_exhaustive()
    }
}
