//! The iterator, where one comes from, and its adapters. The modules below have the calls that end one.

mod collect;
mod extremes;
mod histogram;
mod keys;
mod reduce;
mod scan;
mod segments;

use crate::element::Element;
use crate::sealed::Sealed;
use crate::source::{self, Counter, Elements, ElementsMut, RangeItem, Source, Zip};
use crate::tile::Destination;
use std::ops::{Range, RangeInclusive};
use std::{fmt, marker::PhantomData};
use warploom::{Device, GpuSlice, Span};

/// A chain of steps that runs on the GPU, all in one pass over its inputs. Nothing runs until a call ends it.
///
/// Closures run in the kernel, so they capture by `move`. To read another buffer, capture a [`GpuSlice`]; to write one,
/// a [`GpuSlots`](warploom::GpuSlots). They run in no particular order, and cannot use barriers or warp operations.
///
/// ```
/// use warploom::prelude::*;
/// use warploom_algorithms::prelude::*;
/// # warploom::instantiate!();
///
/// # fn main() -> warploom::Result<()> {
/// let gpu = Device::open()?;
/// let (prices, orders) = (gpu.upload(&[5, 20, 1])?, gpu.upload(&[(0, 2), (2, 7), (1, 1)])?);
/// let (prices, limit) = (GpuSlice::new(&prices), 8);
/// let costs = orders.gpu_iter().map(move |(item, count)| prices[item] * count);
/// assert_eq!(costs.filter(move |&cost| cost > limit).collect()?.to_vec()?, [10, 20]);
/// # Ok(()) }
/// ```
#[must_use = "nothing runs until a call such as `collect` or `for_each` ends the chain"]
pub struct GpuIter<S, Kind = Indexed> {
    source: S,
    device: Device,
    kind: PhantomData<Kind>,
}

/// The kind of a [`GpuIter`] that has an item at each index.
#[derive(Debug)]
pub enum Indexed {}

/// The kind of a [`GpuIter`] after a filter. Its items have no index, so it cannot be zipped or enumerated.
#[derive(Debug)]
pub enum Filtered {}

/// Iterators over a [`Span`], and so over a buffer or any range of one.
pub trait SpanIter<T: Element>: Sealed {
    /// The elements, by value.
    fn gpu_iter(&self) -> GpuIter<impl Source<Item = T>>;

    /// A mutable reference to each element. The chain must end in [`for_each`](GpuIter::for_each).
    ///
    /// ```
    /// # use {warploom::prelude::*, warploom_algorithms::prelude::*};
    /// # warploom::instantiate!();
    /// # fn main() -> warploom::Result<()> {
    /// # let gpu = Device::open()?;
    /// let (x, mut y) = (gpu.upload(&[1.0, 2.0])?, gpu.upload(&[10.0, 20.0])?);
    /// y.gpu_iter_mut().zip(x.gpu_iter()).for_each(|(y, x)| *y += 0.5 * x)?;
    /// assert_eq!(y.to_vec()?, [10.5, 21.0]);
    /// # Ok(()) }
    /// ```
    fn gpu_iter_mut(&mut self) -> GpuIter<impl Source<Item = &mut T>>;
}

impl<T: Element> SpanIter<T> for Span<T> {
    fn gpu_iter(&self) -> GpuIter<impl Source<Item = T>> {
        GpuIter::new(Elements(GpuSlice::new(self)), self.device())
    }

    fn gpu_iter_mut(&mut self) -> GpuIter<impl Source<Item = &mut T>> {
        let device = self.device();
        GpuIter::new(ElementsMut(Destination::new(self)), device)
    }
}

/// Iterators over a range of integers.
pub trait RangeIter<I: RangeItem>: Sealed {
    /// The integers, which take no memory. A range belongs to no device, so this names one.
    fn gpu_iter(self, device: &Device) -> GpuIter<impl Source<Item = I> + use<I, Self>>;
}

/// Every call refuses `usize::MAX` items, and so a longer range too.
fn counting<I: RangeItem>(start: I, end: i128, device: &Device) -> GpuIter<Counter<I>> {
    let len = (end - start.widened()).clamp(0, usize::MAX as i128) as usize;
    GpuIter::new(Counter { start, len }, device.clone())
}

impl<I: RangeItem> RangeIter<I> for Range<I> {
    fn gpu_iter(self, device: &Device) -> GpuIter<impl Source<Item = I> + use<I>> {
        counting(self.start, self.end.widened(), device)
    }
}

impl<I: RangeItem + PartialOrd> RangeIter<I> for RangeInclusive<I> {
    fn gpu_iter(self, device: &Device) -> GpuIter<impl Source<Item = I> + use<I>> {
        let end = if self.is_empty() { self.start().widened() } else { self.end().widened() + 1 };
        counting(*self.start(), end, device)
    }
}

impl<S: Source, Kind> GpuIter<S, Kind> {
    fn new(source: S, device: Device) -> Self {
        GpuIter { source, device, kind: PhantomData }
    }

    /// `f` of each item.
    pub fn map<U, F: Fn(S::Item) -> U + Copy + Send>(self, f: F) -> GpuIter<impl Source<Item = U>, Kind> {
        GpuIter::new(source::map(self.source, f), self.device)
    }

    /// The items for which `keep` holds, in their order.
    pub fn filter<F>(self, keep: F) -> GpuIter<impl Source<Item = S::Item>, Filtered>
    where
        F: Fn(&S::Item) -> bool + Copy + Send,
    {
        fn step<T>(keep: impl Fn(&T) -> bool + Copy + Send) -> impl Fn(T) -> Option<T> + Copy + Send {
            move |item| keep(&item).then_some(item)
        }
        self.filter_map(step(keep))
    }

    /// What `f` gives for each item, where that is `Some`.
    pub fn filter_map<U, F>(self, f: F) -> GpuIter<impl Source<Item = U>, Filtered>
    where
        F: Fn(S::Item) -> Option<U> + Copy + Send,
    {
        GpuIter::new(source::filter_map(self.source, f), self.device)
    }

    /// The element of `table` at each item, which is an integer. One that is out of bounds is a panic.
    pub fn gather<T: Element>(self, table: &Span<T>) -> GpuIter<impl Source<Item = T>, Kind>
    where
        S::Item: RangeItem,
    {
        fn step<I: RangeItem, T: Element>(table: GpuSlice<T>) -> impl Fn(I) -> T + Copy + Send {
            move |index| {
                let (index, len) = (index.widened(), table.len());
                assert!(0 <= index && index < len as i128, "gather: the index is {index}, but the len is {len}");
                table[index as usize]
            }
        }
        self.map(step(GpuSlice::new(table)))
    }
}

impl<S: Source> GpuIter<S> {
    /// The number of items.
    pub fn len(&self) -> usize {
        self.source.indices()
    }

    /// Whether it has no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Pairs of items, as many as the shorter side has.
    pub fn zip<Other: Source>(self, other: GpuIter<Other>) -> GpuIter<impl Source<Item = (S::Item, Other::Item)>> {
        GpuIter::new(Zip(self.source, other.source), self.device)
    }

    /// Each item with its index.
    pub fn enumerate(self) -> GpuIter<impl Source<Item = (usize, S::Item)>> {
        GpuIter::new(source::enumerate(self.source), self.device)
    }
}

/// No type has this. Without the methods that ask for it, rustc would say only that a chain is no `Iterator`.
#[diagnostic::on_unimplemented(
    message = "after a filter, an item has no index",
    label = "this needs an item at each index",
    note = "do it before the filter, or `collect` the items first"
)]
#[allow(unreachable_pub)]
pub trait HasIndices {}

#[doc(hidden)]
impl<S: Source> GpuIter<S, Filtered> {
    pub fn zip<Other>(self, _: Other) -> Self
    where
        S: HasIndices,
    {
        self
    }

    pub fn enumerate(self) -> Self
    where
        S: HasIndices,
    {
        self
    }
}

impl<S: Source, Kind> Clone for GpuIter<S, Kind> {
    fn clone(&self) -> Self {
        const { assert!(!S::WRITES, "a chain that has `gpu_iter_mut` cannot be cloned") };
        GpuIter::new(self.source, self.device.clone())
    }
}

impl<S: Source, Kind> fmt::Debug for GpuIter<S, Kind> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GpuIter<{}>({} indices)", std::any::type_name::<S::Item>(), self.source.indices())
    }
}
