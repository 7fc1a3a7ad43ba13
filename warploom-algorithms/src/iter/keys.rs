//! The calls that work on *runs*: consecutive items with equal keys.

use super::scan::after;
use super::{Filtered, GpuIter};
use crate::element::Element;
use crate::kernels::scan::{Step, Term, scan};
use crate::source::{Adjacent, Source, filter_map, map};
use crate::tile::Destination;
use crate::waiting::{self, check_len, shortened, uninitialised};
use warploom::{Buffer, Queue, Result, Span};

/// Some consecutive items.
#[derive(Clone, Copy)]
struct Stretch<Heads, V> {
    /// How many of them start a run, or whether any does.
    heads: Heads,
    /// Their values since the last that does, combined.
    value: V,
}

/// A value, and whether it starts a run or a segment.
#[derive(Clone, Copy)]
pub(super) struct Flagged<V> {
    pub(super) is_head: bool,
    pub(super) value: V,
}

/// A scan that starts again at each head. `result` takes what comes before an item since then, and the same with the
/// item.
pub(super) fn scan_between_heads<S: Source<Item = Flagged<V>>, V: Element>(
    queue: &dyn Queue,
    source: S,
    combine: impl Fn(V, V) -> V + Copy + Send,
    result: impl Fn(Option<V>, V) -> V + Copy + Send,
    out: &mut Span<V>,
) -> Result<()> {
    check_len("out", out, source.indices())?;
    let terms =
        map(source, |Flagged { is_head, value }| Term { value: Stretch { heads: is_head, value }, extra: is_head });
    let join = move |a: Stretch<bool, V>, b: Stretch<bool, V>| Stretch {
        heads: a.heads | b.heads,
        value: if b.heads { b.value } else { combine(a.value, b.value) },
    };
    let emit = move |Step { extra: is_head, before, through, .. }: Step<Stretch<bool, V>, bool>| {
        result(before.filter(|_| !is_head).map(|before| before.value), through.value)
    };
    // SAFETY: its length has been checked.
    unsafe { scan(queue, terms, join, emit, Destination::new(out)) }
}

impl<S: Source<Item = T>, T> GpuIter<S> {
    /// The first item of each run of equal ones. The closures before it are called twice for each item.
    pub fn dedup(self) -> GpuIter<impl Source<Item = T>, Filtered>
    where
        T: PartialEq,
    {
        self.dedup_by(|a, b| a == b)
    }

    /// The first item of each run with equal keys.
    pub fn dedup_by_key<K: PartialEq, F>(self, key: F) -> GpuIter<impl Source<Item = T>, Filtered>
    where
        F: Fn(&T) -> K + Copy + Send,
    {
        self.dedup_by(move |a, b| key(a) == key(b))
    }

    fn dedup_by(self, is_same: impl Fn(&T, &T) -> bool + Copy + Send) -> GpuIter<impl Source<Item = T>, Filtered> {
        let first =
            move |(before, own): (Option<T>, T)| before.is_none_or(|before| !is_same(&before, &own)).then_some(own);
        GpuIter::new(filter_map(Adjacent(self.source), first), self.device)
    }

    /// The first item of each run of equal ones, and the run's length.
    pub fn run_lengths(self) -> Result<(Buffer<T>, Buffer<usize>)>
    where
        T: Element + PartialEq,
    {
        self.map(|item| (item, 1)).reduce_by_key(|a, b| a + b)
    }

    /// Queues [`run_lengths`](Self::run_lengths), with outputs as for [`reduce_by_key_into`](Self::reduce_by_key_into).
    pub fn run_lengths_into(
        self,
        queue: &dyn Queue,
        items: &mut Span<T>,
        lengths: &mut Span<usize>,
        count: &mut Span<usize>,
    ) -> Result<()>
    where
        T: Element + PartialEq,
    {
        self.map(|item| (item, 1)).reduce_by_key_into(queue, |a, b| a + b, items, lengths, count)
    }
}

/// These take pairs of a key and a value, as `keys.gpu_iter().zip(values.gpu_iter())` gives. The closures before them
/// are called twice for each pair. `combine` must be associative.
impl<S: Source<Item = (K, V)>, K: Element + PartialEq, V: Element> GpuIter<S> {
    /// The first key of each run of equal ones, and the run's values combined in their order.
    ///
    /// ```
    /// # use {warploom::prelude::*, warploom_algorithms::prelude::*};
    /// # warploom::instantiate!();
    /// # fn main() -> warploom::Result<()> {
    /// # let gpu = Device::open()?;
    /// let sales = gpu.upload(&[('a', 1), ('a', 2), ('b', 5), ('a', 4)])?;
    /// let (keys, sums) = sales.gpu_iter().reduce_by_key(|a, b| a + b)?;
    /// assert_eq!((keys.to_vec()?, sums.to_vec()?), (vec!['a', 'b', 'a'], vec![3, 5, 4]));
    /// # Ok(()) }
    /// ```
    pub fn reduce_by_key(self, combine: impl Fn(V, V) -> V + Copy + Send) -> Result<(Buffer<K>, Buffer<V>)> {
        let (device, len) = (self.device.clone(), self.len());
        // SAFETY: it writes a count and that many of each, and only those are kept.
        unsafe {
            let (mut keys, mut values) = (uninitialised(&device, len)?, uninitialised(&device, len)?);
            let runs = waiting::value(&device, |stream, count| {
                self.reduce_by_key_into(stream, combine, &mut keys, &mut values, count)
            })?;
            Ok((shortened(keys, runs)?, shortened(values, runs)?))
        }
    }

    /// Queues [`reduce_by_key`](Self::reduce_by_key). Each span gets as many runs as fit, and `count[0]` the number of
    /// all.
    pub fn reduce_by_key_into(
        self,
        queue: &dyn Queue,
        combine: impl Fn(V, V) -> V + Copy + Send,
        keys: &mut Span<K>,
        values: &mut Span<V>,
        count: &mut Span<usize>,
    ) -> Result<()> {
        check_len("count", count, 1)?;
        let Some(last) = self.len().checked_sub(1) else { return count.fill_on(&queue, 0) };
        let (keys, values, count) = (Destination::new(keys), Destination::new(values), Destination::new(count));
        let terms = map(Adjacent(self.source), |(before, (key, value))| {
            let is_head = before.is_none_or(|(before, _)| before != key);
            Term { value: Stretch { heads: usize::from(is_head), value }, extra: is_head.then_some(key) }
        });
        let join = move |a: Stretch<usize, V>, b: Stretch<usize, V>| Stretch {
            heads: a.heads + b.heads,
            value: if b.heads > 0 { b.value } else { combine(a.value, b.value) },
        };
        // SAFETY: a run's head writes its key. The next head writes its value, or for the last run, the last index
        // does.
        let emit = move |Step { index, extra: head, before, through }: Step<Stretch<usize, V>, Option<K>>| unsafe {
            if let Some(key) = head {
                keys.write_if_room(through.heads - 1, key);
                before.inspect(|before| values.write_if_room(before.heads - 1, before.value));
            }
            if index == last {
                values.write_if_room(through.heads - 1, through.value);
                count.write_if_room(0, through.heads);
            }
        };
        // SAFETY: it stores nothing.
        unsafe { scan(queue, terms, join, emit, ()) }
    }

    /// An [`inclusive_scan`](GpuIter::inclusive_scan) of the values that starts again with each run of equal keys.
    pub fn inclusive_scan_by_key(self, combine: impl Fn(V, V) -> V + Copy + Send) -> Result<Buffer<V>> {
        self.wait_for_scan(|iter, out| iter.inclusive_scan_by_key_into(&out.device(), combine, out))
    }

    /// Queues writing the [`inclusive_scan_by_key`](Self::inclusive_scan_by_key) to `out`, which has the pairs' length.
    pub fn inclusive_scan_by_key_into(
        self,
        queue: &dyn Queue,
        combine: impl Fn(V, V) -> V + Copy + Send,
        out: &mut Span<V>,
    ) -> Result<()> {
        scan_between_heads(queue, self.flagged(), combine, |_, through| through, out)
    }

    /// An [`exclusive_scan`](GpuIter::exclusive_scan) of the values that starts again with each run of equal keys.
    pub fn exclusive_scan_by_key(self, initial: V, combine: impl Fn(V, V) -> V + Copy + Send) -> Result<Buffer<V>> {
        self.wait_for_scan(|iter, out| iter.exclusive_scan_by_key_into(&out.device(), initial, combine, out))
    }

    /// Queues writing the [`exclusive_scan_by_key`](Self::exclusive_scan_by_key) to `out`, which has the pairs' length.
    pub fn exclusive_scan_by_key_into(
        self,
        queue: &dyn Queue,
        initial: V,
        combine: impl Fn(V, V) -> V + Copy + Send,
        out: &mut Span<V>,
    ) -> Result<()> {
        scan_between_heads(queue, self.flagged(), combine, move |before, _| after(initial, before, combine), out)
    }

    fn flagged(self) -> impl Source<Item = Flagged<V>> {
        map(Adjacent(self.source), |(before, (key, value))| Flagged {
            is_head: before.is_none_or(|(before, _)| before != key),
            value,
        })
    }
}
