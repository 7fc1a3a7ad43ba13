//! The least and the greatest item. As in the standard library, a tie goes to the first least and the last greatest.

use super::{GpuIter, reduce::without_identity};
use crate::element::Element;
use crate::kernels::reduce::reduce;
use crate::source::{Source, map};
use std::cmp::Ordering;
use warploom::{Queue, Result, Span};

#[inline(always)]
fn is_nan<K: PartialOrd>(key: &K) -> bool {
    key.partial_cmp(key).is_none()
}

#[inline(always)]
fn is_less<K: PartialOrd>(later: &K, earlier: &K) -> bool {
    later < earlier || is_nan(earlier) && !is_nan(later)
}

#[inline(always)]
fn is_no_less<K: PartialOrd>(later: &K, earlier: &K) -> bool {
    later >= earlier || is_nan(earlier)
}

/// Writes `finish` of the item that is left once each later one for which `wins` holds has replaced the earlier.
fn best<S: Source<Item: Element>, U: Element>(
    queue: &dyn Queue,
    source: S,
    wins: impl Fn(&S::Item, &S::Item) -> bool + Copy + Send,
    finish: impl Fn(S::Item) -> U + Copy + Send,
    out: &mut Span<Option<U>>,
) -> Result<()> {
    let monoid = without_identity(move |earlier, later| if wins(&later, &earlier) { later } else { earlier });
    reduce(queue, map(source, Some), monoid, move |best| best.map(finish), out)
}

macro_rules! extremes {
    (
        $word:literal, $tie:literal, $wins:ident, $wins_by:ident,
        $plain:ident $plain_into:ident, $by:ident $by_into:ident,
        $by_key:ident $by_key_into:ident, $with_position:ident $with_position_into:ident
    ) => {
        impl<S: Source<Item = T>, T: Element, Kind> GpuIter<S, Kind> {
            #[doc = concat!("The ", $word, " item, and of equal ones the ", $tie, ". It is a NaN only if all are.")]
            pub fn $plain(self) -> Result<Option<T>>
            where
                T: PartialOrd,
            {
                self.wait_for(Self::$plain_into)
            }

            #[doc = concat!("Queues writing the ", $word, " item to the one element of `out`.")]
            pub fn $plain_into(self, queue: &dyn Queue, out: &mut Span<Option<T>>) -> Result<()>
            where
                T: PartialOrd,
            {
                best(queue, self.source, $wins, |item| item, out)
            }

            #[doc = concat!("The ", $word, " item by `compare`, and of equal ones the ", $tie, ".")]
            pub fn $by(self, compare: impl Fn(&T, &T) -> Ordering + Copy + Send) -> Result<Option<T>> {
                self.wait_for(|iter, stream, out| iter.$by_into(stream, compare, out))
            }

            #[doc = concat!("Queues writing the ", $word, " item by `compare` to the one element of `out`.")]
            pub fn $by_into(
                self,
                queue: &dyn Queue,
                compare: impl Fn(&T, &T) -> Ordering + Copy + Send,
                out: &mut Span<Option<T>>,
            ) -> Result<()> {
                best(queue, self.source, move |later, earlier| compare(earlier, later).$wins_by(), |item| item, out)
            }

            #[doc = concat!("The item with the ", $word, " key, and of equal ones the ", $tie, ". A NaN loses to any other key.")]
            pub fn $by_key<K: Element + PartialOrd>(self, key: impl Fn(&T) -> K + Copy + Send) -> Result<Option<T>> {
                self.wait_for(|iter, stream, out| iter.$by_key_into(stream, key, out))
            }

            #[doc = concat!("Queues writing the item with the ", $word, " key to the one element of `out`.")]
            pub fn $by_key_into<K: Element + PartialOrd>(
                self,
                queue: &dyn Queue,
                key: impl Fn(&T) -> K + Copy + Send,
                out: &mut Span<Option<T>>,
            ) -> Result<()> {
                let keyed = map(self.source, move |item| (key(&item), item));
                best(queue, keyed, |later, earlier| $wins(&later.0, &earlier.0), |(_, item)| item, out)
            }
        }

        impl<S: Source<Item = T>, T: Element + PartialOrd> GpuIter<S> {
            #[doc = concat!("The index and the value of the ", $word, " item, and of equal ones the ", $tie, ".")]
            ///
            /// For a key, or with a filter, use `enumerate` first.
            pub fn $with_position(self) -> Result<Option<(usize, T)>> {
                self.wait_for(Self::$with_position_into)
            }

            #[doc = concat!("Queues writing the index and the value of the ", $word, " item to the one element of `out`.")]
            pub fn $with_position_into(self, queue: &dyn Queue, out: &mut Span<Option<(usize, T)>>) -> Result<()> {
                best(queue, self.enumerate().source, |later, earlier| $wins(&later.1, &earlier.1), |both| both, out)
            }
        }
    };
}

extremes! {
    "least", "first", is_less, is_gt,
    min min_into, min_by min_by_into, min_by_key min_by_key_into, min_with_position min_with_position_into
}
extremes! {
    "greatest", "last", is_no_less, is_le,
    max max_into, max_by max_by_into, max_by_key max_by_key_into, max_with_position max_with_position_into
}
