//! Sorts that go through indices or keys: an argsort, and those whose elements are too large to move in every pass.

use crate::element::Element;
use crate::iter::SpanIter;
use crate::kernels::{map, merge_sort, radix_sort};
use crate::key::SortKey;
use crate::offsets::IndexType;
use crate::source::{self, Counter};
use crate::waiting::{check_len, uninitialised};
use warploom::{Buffer, Error, GpuSlice, Queue, Result, Span};

pub(super) fn check_fits<I: IndexType>(greatest: usize) -> Result<()> {
    if I::from_index(greatest).index() == greatest {
        return Ok(());
    }
    Err(Error::invalid_input(format_args!("an index of {greatest} does not fit in `{}`", std::any::type_name::<I>())))
}

/// Sets each element to its index.
pub(super) fn number<I: IndexType>(queue: &dyn Queue, out: &mut Span<I>) -> Result<()> {
    check_fits::<I>(out.len().saturating_sub(1))?;
    map::collect(queue, Counter { start: I::zeroed(), len: out.len() }, out)
}

/// The key of each element. They are valid even if `key` panics.
pub(super) fn keys_of<T: Element, K: SortKey>(
    queue: &dyn Queue,
    elements: &Span<T>,
    key: impl Fn(&T) -> K + Copy + Send,
) -> Result<Buffer<K>> {
    // SAFETY: they are filled, unless any bits are valid.
    let mut keys = unsafe { uninitialised(queue, elements.len())? };
    if !K::IS_PLAIN {
        keys.fill_on(&queue, K::EXTREMES[0])?;
    }
    elements.gpu_iter().map(move |element| key(&element)).collect_into(queue, &mut keys).map(|()| keys)
}

/// Writes the element at each of `indices`. It cannot panic, and so leaves none of `out` unwritten.
pub(super) fn gather<T: Element, I: IndexType>(
    queue: &dyn Queue,
    elements: &Span<T>,
    indices: &Span<I>,
    out: &mut Span<T>,
) -> Result<()> {
    fn step<T: Element, I: IndexType>(elements: GpuSlice<T>) -> impl Fn(I) -> T + Copy + Send {
        // SAFETY: there are no indices if there are no elements.
        move |index| unsafe { *elements.get_unchecked(index.index().min(elements.len() - 1)) }
    }
    assert!(indices.is_empty() || !elements.is_empty());
    map::collect(queue, source::map(source::Elements(GpuSlice::new(indices)), step(GpuSlice::new(elements))), out)
}

/// Puts `elements` in the order of the indices that `sort` leaves. That is the first to write to the caller's spans.
fn permute<T: Element>(
    queue: &dyn Queue,
    elements: &mut Span<T>,
    sort: impl FnOnce(&Span<T>, &mut Span<usize>) -> Result<()>,
) -> Result<()> {
    let mut indices = Buffer::unzeroed_on(&queue, elements.len())?;
    // SAFETY: `gather` fills it.
    let mut sorted = unsafe { uninitialised(queue, elements.len())? };
    sort(elements, &mut indices)?;
    gather(queue, elements, &indices, &mut sorted)?;
    elements.copy_from_on(&queue, &sorted)
}

pub(super) fn sort_pairs<K: SortKey, V: Element>(
    queue: &dyn Queue,
    keys: &mut Span<K>,
    values: &mut Span<V>,
) -> Result<()> {
    if const { size_of::<V>() <= radix_sort::MAX_VALUE_BYTES } {
        radix_sort::sort(queue, keys, values)
    } else {
        check_len("values", values, keys.len())?;
        // The first launch that takes them would notice only once the keys are sorted.
        if values.device() != keys.device() {
            return Err(Error::invalid_input("`values` belongs to another device"));
        }
        permute(queue, values, |_, indices| {
            number(queue, indices).and_then(|()| radix_sort::sort(queue, keys, indices))
        })
    }
}

pub(super) fn sort_by<T: Element>(
    queue: &dyn Queue,
    elements: &mut Span<T>,
    is_less: impl Fn(&T, &T) -> bool + Copy + Send,
) -> Result<()> {
    if const { size_of::<T>() <= merge_sort::MAX_ELEMENT_BYTES } {
        merge_sort::sort(queue, elements, is_less)
    } else {
        permute(queue, elements, |elements, indices| argsort_by(queue, elements, is_less, indices))
    }
}

/// `out` is as long as `elements`.
pub(super) fn argsort_by<T: Element, I: IndexType>(
    queue: &dyn Queue,
    elements: &Span<T>,
    is_less: impl Fn(&T, &T) -> bool + Copy + Send,
    out: &mut Span<I>,
) -> Result<()> {
    let elements = GpuSlice::new(elements);
    number(queue, out)?;
    merge_sort::sort(queue, out, move |a, b| is_less(&elements[a.index()], &elements[b.index()]))
}
