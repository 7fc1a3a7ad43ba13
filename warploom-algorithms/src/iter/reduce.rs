//! The calls that combine all items into one value.

use super::GpuIter;
use crate::element::Element;
use crate::kernels::reduce::{Monoid, reduce};
use crate::source::{Source, map};
use crate::{tile::lifted, waiting};
use std::iter::{self, Sum};
use warploom::{Queue, Result, Span};

/// Addition, for any type that the standard library can sum.
pub(super) fn addition<T: Element + Sum>() -> Monoid<T, impl Fn(T, T) -> T + Copy + Send> {
    Monoid { identity: iter::empty().sum(), combine: |a, b| iter::once(a).chain(iter::once(b)).sum() }
}

/// `combine`, which is then never given a value that is not made of items.
#[allow(clippy::type_complexity)]
pub(super) fn without_identity<T: Element>(
    combine: impl Fn(T, T) -> T + Copy + Send,
) -> Monoid<Option<T>, impl Fn(Option<T>, Option<T>) -> Option<T> + Copy + Send> {
    Monoid { identity: None, combine: lifted(combine) }
}

impl<S: Source, Kind> GpuIter<S, Kind> {
    /// The one value that `reduce` queues.
    pub(super) fn wait_for<T: Element>(
        self,
        reduce: impl FnOnce(Self, &dyn Queue, &mut Span<T>) -> Result<()>,
    ) -> Result<T> {
        // SAFETY: every caller passes a reduction, which writes its result.
        unsafe { waiting::value(&self.device.clone(), |stream, out| reduce(self, stream, out)) }
    }

    /// The sum of the items, in their own type. Integers wrap. A sum of floats is the same in every run.
    pub fn sum<T: Element + Sum>(self) -> Result<T>
    where
        S: Source<Item = T>,
    {
        self.wait_for(Self::sum_into)
    }

    /// Queues writing the [`sum`](Self::sum) to the one element of `out`.
    pub fn sum_into(self, queue: &dyn Queue, out: &mut Span<S::Item>) -> Result<()>
    where
        S::Item: Element + Sum,
    {
        reduce(queue, self.source, addition(), |sum| sum, out)
    }

    /// The number of items.
    pub fn count(self) -> Result<usize> {
        self.wait_for(Self::count_into)
    }

    /// Queues writing the [`count`](Self::count) to the one element of `out`.
    pub fn count_into(self, queue: &dyn Queue, out: &mut Span<usize>) -> Result<()> {
        self.map(|_| 1).sum_into(queue, out)
    }

    /// `initial` and then the items, combined in their order. `combine` must be associative, and need not be
    /// commutative.
    ///
    /// `initial` is used once, so it need not be an identity.
    pub fn reduce(
        self,
        initial: S::Item,
        combine: impl Fn(S::Item, S::Item) -> S::Item + Copy + Send,
    ) -> Result<S::Item>
    where
        S::Item: Element,
    {
        self.wait_for(|iter, stream, out| iter.reduce_into(stream, initial, combine, out))
    }

    /// Queues writing the result of [`reduce`](Self::reduce) to the one element of `out`.
    pub fn reduce_into(
        self,
        queue: &dyn Queue,
        initial: S::Item,
        combine: impl Fn(S::Item, S::Item) -> S::Item + Copy + Send,
        out: &mut Span<S::Item>,
    ) -> Result<()>
    where
        S::Item: Element,
    {
        let finish = move |total: Option<_>| total.map_or(initial, |total| combine(initial, total));
        reduce(queue, map(self.source, Some), without_identity(combine), finish, out)
    }

    /// Whether `test` holds for any item. It is called for all of them.
    pub fn any(self, test: impl Fn(S::Item) -> bool + Copy + Send) -> Result<bool> {
        self.wait_for(|iter, stream, out| iter.any_into(stream, test, out))
    }

    /// Queues writing the result of [`any`](Self::any) to the one element of `out`.
    pub fn any_into(
        self,
        queue: &dyn Queue,
        test: impl Fn(S::Item) -> bool + Copy + Send,
        out: &mut Span<bool>,
    ) -> Result<()> {
        reduce(queue, map(self.source, test), Monoid { identity: false, combine: |a, b| a | b }, |any| any, out)
    }

    /// Whether `test` holds for every item. It is called for all of them.
    pub fn all(self, test: impl Fn(S::Item) -> bool + Copy + Send) -> Result<bool> {
        self.wait_for(|iter, stream, out| iter.all_into(stream, test, out))
    }

    /// Queues writing the result of [`all`](Self::all) to the one element of `out`.
    pub fn all_into(
        self,
        queue: &dyn Queue,
        test: impl Fn(S::Item) -> bool + Copy + Send,
        out: &mut Span<bool>,
    ) -> Result<()> {
        reduce(queue, map(self.source, test), Monoid { identity: true, combine: |a, b| a & b }, |all| all, out)
    }
}
