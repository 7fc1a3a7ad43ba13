//! The sorts, and the searches that go with them.

mod indirect;
mod segments;
mod top_k;

use crate::element::Element;
use crate::iter::SpanIter;
use crate::kernels::radix_sort;
use crate::key::SortKey;
use crate::offsets::IndexType;
use crate::sealed::Sealed;
use crate::waiting::{self, check_len};
use std::cmp::{Ordering, Reverse};
use warploom::{Buffer, GpuSlice, Queue, Result, Span};

/// Which end of a run of equal elements [`searchsorted`](Sort::searchsorted) finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The first: C++'s `lower_bound`.
    Left,
    /// Just past the last: `upper_bound`.
    Right,
}

/// Sorts and searches of a [`Span`], and so of a buffer or any range of one.
///
/// Every sort is stable. It takes temporary memory for at least a copy of the data, and if there is too little, returns
/// an `Err` with the data untouched. After a panic in a closure, or with a comparison that is not a total order, the
/// span still holds every element, in some order.
///
/// ```
/// # use {warploom::prelude::*, warploom_algorithms::prelude::*};
/// # warploom::instantiate!();
/// # fn main() -> warploom::Result<()> {
/// # let gpu = Device::open()?;
/// let mut people = gpu.upload(&[('b', 31), ('c', 25), ('a', 31)])?;
/// people.sort_by_key(|&(_, age)| age)?;
/// assert_eq!(people.to_vec()?, [('c', 25), ('b', 31), ('a', 31)]);
/// people[1..].sort_by(|x, y| x.0.cmp(&y.0))?;
/// assert_eq!(people.to_vec()?, [('c', 25), ('a', 31), ('b', 31)]);
/// # Ok(()) }
/// ```
pub trait Sort<T: Element>: Sealed {
    /// A radix sort. Floats are ordered as by `total_cmp`.
    fn sort(&mut self) -> Result<()>
    where
        T: SortKey;

    /// Queues [`sort`](Self::sort).
    fn sort_on(&mut self, queue: &dyn Queue) -> Result<()>
    where
        T: SortKey;

    /// A radix sort with the greatest first. For a key function, return a `Reverse`.
    fn sort_descending(&mut self) -> Result<()>
    where
        T: SortKey;

    /// Queues [`sort_descending`](Self::sort_descending).
    fn sort_descending_on(&mut self, queue: &dyn Queue) -> Result<()>
    where
        T: SortKey;

    /// Sorts these keys, and moves each element of `values` with its key. They are equally long.
    fn sort_pairs<V: Element>(&mut self, values: &mut Span<V>) -> Result<()>
    where
        T: SortKey;

    /// Queues [`sort_pairs`](Self::sort_pairs).
    fn sort_pairs_on<V: Element>(&mut self, queue: &dyn Queue, values: &mut Span<V>) -> Result<()>
    where
        T: SortKey;

    /// [`sort_pairs`](Self::sort_pairs) with the greatest key first.
    fn sort_pairs_descending<V: Element>(&mut self, values: &mut Span<V>) -> Result<()>
    where
        T: SortKey;

    /// Queues [`sort_pairs_descending`](Self::sort_pairs_descending).
    fn sort_pairs_descending_on<V: Element>(&mut self, queue: &dyn Queue, values: &mut Span<V>) -> Result<()>
    where
        T: SortKey;

    /// A radix sort by `key`, which is called once for each element.
    fn sort_by_key<K: SortKey>(&mut self, key: impl Fn(&T) -> K + Copy + Send) -> Result<()>;

    /// Queues [`sort_by_key`](Self::sort_by_key).
    fn sort_by_key_on<K: SortKey>(&mut self, queue: &dyn Queue, key: impl Fn(&T) -> K + Copy + Send) -> Result<()>;

    /// A merge sort by `compare`. Where a key will do, [`sort_by_key`](Self::sort_by_key) is faster.
    fn sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering + Copy + Send) -> Result<()>;

    /// Queues [`sort_by`](Self::sort_by).
    fn sort_by_on(&mut self, queue: &dyn Queue, compare: impl Fn(&T, &T) -> Ordering + Copy + Send) -> Result<()>;

    /// Sorts the elements from each offset to the next. Offsets that decrease or pass the end are a panic.
    fn sort_segments<O: IndexType>(&mut self, offsets: &Span<O>) -> Result<()>
    where
        T: SortKey;

    /// Queues [`sort_segments`](Self::sort_segments).
    fn sort_segments_on<O: IndexType>(&mut self, queue: &dyn Queue, offsets: &Span<O>) -> Result<()>
    where
        T: SortKey;

    /// [`sort_segments`](Self::sort_segments) by `compare`.
    fn sort_segments_by<O: IndexType>(
        &mut self,
        offsets: &Span<O>,
        compare: impl Fn(&T, &T) -> Ordering + Copy + Send,
    ) -> Result<()>;

    /// Queues [`sort_segments_by`](Self::sort_segments_by).
    fn sort_segments_by_on<O: IndexType>(
        &mut self,
        queue: &dyn Queue,
        offsets: &Span<O>,
        compare: impl Fn(&T, &T) -> Ordering + Copy + Send,
    ) -> Result<()>;

    /// The indices of the elements, in the order that [`sort`](Self::sort) would give them.
    fn argsort(&self) -> Result<Buffer<usize>>
    where
        T: SortKey;

    /// Queues writing the [`argsort`](Self::argsort) to `out`, which has the same length.
    fn argsort_into<I: IndexType>(&self, queue: &dyn Queue, out: &mut Span<I>) -> Result<()>
    where
        T: SortKey;

    /// The indices of the elements, in the order of their keys.
    fn argsort_by_key<K: SortKey>(&self, key: impl Fn(&T) -> K + Copy + Send) -> Result<Buffer<usize>>;

    /// Queues writing the [`argsort_by_key`](Self::argsort_by_key) to `out`, which has the same length.
    fn argsort_by_key_into<K: SortKey, I: IndexType>(
        &self,
        queue: &dyn Queue,
        key: impl Fn(&T) -> K + Copy + Send,
        out: &mut Span<I>,
    ) -> Result<()>;

    /// The indices of the elements, in the order of `compare`.
    fn argsort_by(&self, compare: impl Fn(&T, &T) -> Ordering + Copy + Send) -> Result<Buffer<usize>>;

    /// Queues writing the [`argsort_by`](Self::argsort_by) to `out`, which has the same length.
    fn argsort_by_into<I: IndexType>(
        &self,
        queue: &dyn Queue,
        compare: impl Fn(&T, &T) -> Ordering + Copy + Send,
        out: &mut Span<I>,
    ) -> Result<()>;

    /// For each of `values`, the index at which it would go into this sorted span.
    fn searchsorted(&self, values: &Span<T>, side: Side) -> Result<Buffer<usize>>
    where
        T: SortKey;

    /// Queues writing the result of [`searchsorted`](Self::searchsorted) to `out`, which is as long as `values`.
    fn searchsorted_into<I: IndexType>(
        &self,
        queue: &dyn Queue,
        values: &Span<T>,
        side: Side,
        out: &mut Span<I>,
    ) -> Result<()>
    where
        T: SortKey;

    /// The `k` greatest elements, or all if there are fewer, and their indices. The greatest is first, and a tie goes
    /// to the earlier.
    fn top_k(&self, k: usize) -> Result<(Buffer<T>, Buffer<usize>)>
    where
        T: SortKey;

    /// Queues [`top_k`](Self::top_k) for as many as `top` and `indices` each hold, which is at most all.
    fn top_k_into<I: IndexType>(&self, queue: &dyn Queue, top: &mut Span<T>, indices: &mut Span<I>) -> Result<()>
    where
        T: SortKey;

    /// [`top_k`](Self::top_k) by `key`. For the least, return a `Reverse`.
    fn top_k_by_key<K: SortKey>(
        &self,
        k: usize,
        key: impl Fn(&T) -> K + Copy + Send,
    ) -> Result<(Buffer<T>, Buffer<usize>)>;

    /// Queues [`top_k_by_key`](Self::top_k_by_key) for as many as `top` and `indices` each hold, which is at most all.
    fn top_k_by_key_into<K: SortKey, I: IndexType>(
        &self,
        queue: &dyn Queue,
        key: impl Fn(&T) -> K + Copy + Send,
        top: &mut Span<T>,
        indices: &mut Span<I>,
    ) -> Result<()>;
}

impl<T: Element> Sort<T> for Span<T> {
    fn sort(&mut self) -> Result<()>
    where
        T: SortKey,
    {
        waiting::run(&self.device(), |stream| self.sort_on(stream))
    }

    fn sort_on(&mut self, queue: &dyn Queue) -> Result<()>
    where
        T: SortKey,
    {
        let mut no_values = Buffer::<()>::unzeroed_on(&queue, self.len())?;
        radix_sort::sort(queue, self, &mut no_values)
    }

    fn sort_descending(&mut self) -> Result<()>
    where
        T: SortKey,
    {
        waiting::run(&self.device(), |stream| self.sort_descending_on(stream))
    }

    fn sort_descending_on(&mut self, queue: &dyn Queue) -> Result<()>
    where
        T: SortKey,
    {
        reversed(self).sort_on(queue)
    }

    fn sort_pairs<V: Element>(&mut self, values: &mut Span<V>) -> Result<()>
    where
        T: SortKey,
    {
        waiting::run(&self.device(), |stream| self.sort_pairs_on(stream, values))
    }

    fn sort_pairs_on<V: Element>(&mut self, queue: &dyn Queue, values: &mut Span<V>) -> Result<()>
    where
        T: SortKey,
    {
        indirect::sort_pairs(queue, self, values)
    }

    fn sort_pairs_descending<V: Element>(&mut self, values: &mut Span<V>) -> Result<()>
    where
        T: SortKey,
    {
        waiting::run(&self.device(), |stream| self.sort_pairs_descending_on(stream, values))
    }

    fn sort_pairs_descending_on<V: Element>(&mut self, queue: &dyn Queue, values: &mut Span<V>) -> Result<()>
    where
        T: SortKey,
    {
        reversed(self).sort_pairs_on(queue, values)
    }

    fn sort_by_key<K: SortKey>(&mut self, key: impl Fn(&T) -> K + Copy + Send) -> Result<()> {
        waiting::run(&self.device(), |stream| self.sort_by_key_on(stream, key))
    }

    fn sort_by_key_on<K: SortKey>(&mut self, queue: &dyn Queue, key: impl Fn(&T) -> K + Copy + Send) -> Result<()> {
        indirect::keys_of(queue, self, key)?.sort_pairs_on(queue, self)
    }

    fn sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering + Copy + Send) -> Result<()> {
        waiting::run(&self.device(), |stream| self.sort_by_on(stream, compare))
    }

    fn sort_by_on(&mut self, queue: &dyn Queue, compare: impl Fn(&T, &T) -> Ordering + Copy + Send) -> Result<()> {
        indirect::sort_by(queue, self, move |a, b| compare(a, b).is_lt())
    }

    fn sort_segments<O: IndexType>(&mut self, offsets: &Span<O>) -> Result<()>
    where
        T: SortKey,
    {
        waiting::run(&self.device(), |stream| self.sort_segments_on(stream, offsets))
    }

    fn sort_segments_on<O: IndexType>(&mut self, queue: &dyn Queue, offsets: &Span<O>) -> Result<()>
    where
        T: SortKey,
    {
        self.sort_segments_by_on(queue, offsets, T::compare)
    }

    fn sort_segments_by<O: IndexType>(
        &mut self,
        offsets: &Span<O>,
        compare: impl Fn(&T, &T) -> Ordering + Copy + Send,
    ) -> Result<()> {
        waiting::run(&self.device(), |stream| self.sort_segments_by_on(stream, offsets, compare))
    }

    fn sort_segments_by_on<O: IndexType>(
        &mut self,
        queue: &dyn Queue,
        offsets: &Span<O>,
        compare: impl Fn(&T, &T) -> Ordering + Copy + Send,
    ) -> Result<()> {
        segments::sort(queue, self, offsets, move |a, b| compare(a, b).is_lt())
    }

    fn argsort(&self) -> Result<Buffer<usize>>
    where
        T: SortKey,
    {
        let mut out = self.device().unzeroed(self.len())?;
        waiting::run(&self.device(), |stream| self.argsort_into(stream, &mut out)).map(|()| out)
    }

    fn argsort_into<I: IndexType>(&self, queue: &dyn Queue, out: &mut Span<I>) -> Result<()>
    where
        T: SortKey,
    {
        self.argsort_by_key_into(queue, |&key| key, out)
    }

    fn argsort_by_key<K: SortKey>(&self, key: impl Fn(&T) -> K + Copy + Send) -> Result<Buffer<usize>> {
        let mut out = self.device().unzeroed(self.len())?;
        waiting::run(&self.device(), |stream| self.argsort_by_key_into(stream, key, &mut out)).map(|()| out)
    }

    fn argsort_by_key_into<K: SortKey, I: IndexType>(
        &self,
        queue: &dyn Queue,
        key: impl Fn(&T) -> K + Copy + Send,
        out: &mut Span<I>,
    ) -> Result<()> {
        check_len("out", out, self.len())?;
        let mut keys = indirect::keys_of(queue, self, key)?;
        indirect::number(queue, out)?;
        radix_sort::sort(queue, &mut keys, out)
    }

    fn argsort_by(&self, compare: impl Fn(&T, &T) -> Ordering + Copy + Send) -> Result<Buffer<usize>> {
        let mut out = self.device().unzeroed(self.len())?;
        waiting::run(&self.device(), |stream| self.argsort_by_into(stream, compare, &mut out)).map(|()| out)
    }

    fn argsort_by_into<I: IndexType>(
        &self,
        queue: &dyn Queue,
        compare: impl Fn(&T, &T) -> Ordering + Copy + Send,
        out: &mut Span<I>,
    ) -> Result<()> {
        check_len("out", out, self.len())?;
        indirect::argsort_by(queue, self, move |a, b| compare(a, b).is_lt(), out)
    }

    fn searchsorted(&self, values: &Span<T>, side: Side) -> Result<Buffer<usize>>
    where
        T: SortKey,
    {
        let mut out = self.device().unzeroed(values.len())?;
        waiting::run(&self.device(), |stream| self.searchsorted_into(stream, values, side, &mut out)).map(|()| out)
    }

    fn searchsorted_into<I: IndexType>(
        &self,
        queue: &dyn Queue,
        values: &Span<T>,
        side: Side,
        out: &mut Span<I>,
    ) -> Result<()>
    where
        T: SortKey,
    {
        indirect::check_fits::<I>(self.len())?;
        let sorted = GpuSlice::new(self);
        values.gpu_iter().map(move |value| I::from_index(search(&sorted, value, side))).collect_into(queue, out)
    }

    fn top_k(&self, k: usize) -> Result<(Buffer<T>, Buffer<usize>)>
    where
        T: SortKey,
    {
        let (device, k) = (self.device(), k.min(self.len()));
        let mut indices = device.unzeroed(k)?;
        // SAFETY: it writes all `k`.
        let top = unsafe { waiting::buffer(&device, k, |stream, top| self.top_k_into(stream, top, &mut indices)) };
        Ok((top?, indices))
    }

    fn top_k_into<I: IndexType>(&self, queue: &dyn Queue, top: &mut Span<T>, indices: &mut Span<I>) -> Result<()>
    where
        T: SortKey,
    {
        check_len("indices", indices, top.len())?;
        top_k::indices(queue, self, indices)?;
        indirect::gather(queue, self, indices, top)
    }

    fn top_k_by_key<K: SortKey>(
        &self,
        k: usize,
        key: impl Fn(&T) -> K + Copy + Send,
    ) -> Result<(Buffer<T>, Buffer<usize>)> {
        let (device, k) = (self.device(), k.min(self.len()));
        let mut indices = device.unzeroed(k)?;
        // SAFETY: it writes all `k`.
        let top = unsafe {
            waiting::buffer(&device, k, |stream, top| self.top_k_by_key_into(stream, key, top, &mut indices))
        };
        Ok((top?, indices))
    }

    fn top_k_by_key_into<K: SortKey, I: IndexType>(
        &self,
        queue: &dyn Queue,
        key: impl Fn(&T) -> K + Copy + Send,
        top: &mut Span<T>,
        indices: &mut Span<I>,
    ) -> Result<()> {
        check_len("indices", indices, top.len())?;
        top_k::indices(queue, &indirect::keys_of(queue, self, key)?, indices)?;
        indirect::gather(queue, self, indices, top)
    }
}

fn reversed<K>(keys: &mut Span<K>) -> &mut Span<Reverse<K>> {
    // SAFETY: `Reverse` is transparent.
    unsafe { keys.transmute_mut() }
}

/// The first index of `sorted` that `value` is not after.
#[inline(always)]
fn search<K: SortKey>(sorted: &[K], value: K, side: Side) -> usize {
    let limit = if side == Side::Left { Ordering::Less } else { Ordering::Equal };
    sorted.partition_point(|element| element.compare(&value) <= limit)
}
