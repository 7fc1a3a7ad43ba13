//! The calls that give each item the combination of those before it.

use super::{Filtered, GpuIter};
use crate::element::Element;
use crate::kernels::scan::{Step, Term, scan};
use crate::source::{Source, densify, map};
use crate::tile::{Destination, lifted};
use crate::waiting::{self, check_len};
use warploom::{Buffer, Queue, Result, Span};

/// `initial`, and then what came before.
#[inline(always)]
pub(super) fn after<T>(initial: T, before: Option<T>, combine: impl Fn(T, T) -> T) -> T {
    match before {
        Some(before) => combine(initial, before),
        None => initial,
    }
}

impl<S: Source<Item = T>, T: Element> GpuIter<S> {
    /// For each item, the items up to and including it, combined in their order. `combine` must be associative.
    pub fn inclusive_scan(self, combine: impl Fn(T, T) -> T + Copy + Send) -> Result<Buffer<T>> {
        self.wait_for_scan(|iter, out| iter.inclusive_scan_into(&out.device(), combine, out))
    }

    /// Queues writing the [`inclusive_scan`](Self::inclusive_scan) to `out`, which has the items' length.
    pub fn inclusive_scan_into(
        self,
        queue: &dyn Queue,
        combine: impl Fn(T, T) -> T + Copy + Send,
        out: &mut Span<T>,
    ) -> Result<()> {
        self.scan(queue, combine, |step| step.through, out)
    }

    /// For each item, `initial` and the items before it, combined in their order. `combine` must be associative.
    pub fn exclusive_scan(self, initial: T, combine: impl Fn(T, T) -> T + Copy + Send) -> Result<Buffer<T>> {
        self.wait_for_scan(|iter, out| iter.exclusive_scan_into(&out.device(), initial, combine, out))
    }

    /// Queues writing the [`exclusive_scan`](Self::exclusive_scan) to `out`, which has the items' length.
    pub fn exclusive_scan_into(
        self,
        queue: &dyn Queue,
        initial: T,
        combine: impl Fn(T, T) -> T + Copy + Send,
        out: &mut Span<T>,
    ) -> Result<()> {
        self.scan(queue, combine, move |step| after(initial, step.before, combine), out)
    }

    fn scan(
        self,
        queue: &dyn Queue,
        combine: impl Fn(T, T) -> T + Copy + Send,
        emit: impl Fn(Step<T, ()>) -> T + Copy + Send,
        out: &mut Span<T>,
    ) -> Result<()> {
        check_len("out", out, self.len())?;
        // SAFETY: its length has been checked.
        unsafe {
            scan(queue, map(self.source, |value| Term { value, extra: () }), combine, emit, Destination::new(out))
        }
    }
}

impl<S: Source> GpuIter<S> {
    /// What `scan` queues on the default stream.
    pub(super) fn wait_for_scan<T: Element>(
        self,
        scan: impl FnOnce(Self, &mut Span<T>) -> Result<()>,
    ) -> Result<Buffer<T>> {
        // SAFETY: every caller passes a scan, which writes each index.
        unsafe { waiting::buffer(&self.device.clone(), self.len(), |_, out| scan(self, out)) }
    }
}

/// Some items, combined, and how many they are.
#[derive(Clone, Copy)]
struct Counted<T> {
    count: usize,
    value: Option<T>,
}

impl<S: Source<Item = T>, T: Element> GpuIter<S, Filtered> {
    /// For each item, the items up to and including it, combined in their order. `combine` must be associative.
    pub fn inclusive_scan(self, combine: impl Fn(T, T) -> T + Copy + Send) -> Result<Buffer<T>> {
        // SAFETY: it writes as many as it counts, if they fit.
        unsafe { self.packed(|iter, out, count| iter.inclusive_scan_into(&out.device(), combine, out, count)) }
    }

    /// Queues writing as much of the scan as fits to `out`, and the number of items to `count[0]`.
    pub fn inclusive_scan_into(
        self,
        queue: &dyn Queue,
        combine: impl Fn(T, T) -> T + Copy + Send,
        out: &mut Span<T>,
        count: &mut Span<usize>,
    ) -> Result<()> {
        self.scan(queue, combine, |_, through| through, out, count)
    }

    /// For each item, `initial` and the items before it, combined in their order. `combine` must be associative.
    pub fn exclusive_scan(self, initial: T, combine: impl Fn(T, T) -> T + Copy + Send) -> Result<Buffer<T>> {
        // SAFETY: it writes as many as it counts, if they fit.
        unsafe { self.packed(|iter, out, count| iter.exclusive_scan_into(&out.device(), initial, combine, out, count)) }
    }

    /// Queues writing as much of the scan as fits to `out`, and the number of items to `count[0]`.
    pub fn exclusive_scan_into(
        self,
        queue: &dyn Queue,
        initial: T,
        combine: impl Fn(T, T) -> T + Copy + Send,
        out: &mut Span<T>,
        count: &mut Span<usize>,
    ) -> Result<()> {
        self.scan(queue, combine, move |before, _| after(initial, before, combine), out, count)
    }

    /// `result` takes what comes before an item, and the same with the item.
    fn scan(
        self,
        queue: &dyn Queue,
        combine: impl Fn(T, T) -> T + Copy + Send,
        result: impl Fn(Option<T>, T) -> T + Copy + Send,
        out: &mut Span<T>,
        count: &mut Span<usize>,
    ) -> Result<()> {
        check_len("count", count, 1)?;
        let Some(last) = self.source.indices().checked_sub(1) else { return count.fill_on(&queue, 0) };
        let (out, count) = (Destination::new(out), Destination::new(count));
        let term =
            |value: Option<T>| Term { value: Counted { count: value.is_some().into(), value }, extra: value.is_some() };
        let join = move |a: Counted<T>, b: Counted<T>| Counted {
            count: a.count + b.count,
            value: lifted(combine)(a.value, b.value),
        };
        // SAFETY: each item has a count of its own, and only the last index writes the total.
        let emit = move |Step { index, extra: is_item, before, through }: Step<Counted<T>, bool>| unsafe {
            if let Some(value) = through.value.filter(|_| is_item) {
                out.write_if_room(through.count - 1, result(before.and_then(|before| before.value), value));
            }
            if index == last {
                count.write_if_room(0, through.count);
            }
        };
        // SAFETY: it stores nothing.
        unsafe { scan(queue, map(densify(self.source), term), join, emit, ()) }
    }
}
