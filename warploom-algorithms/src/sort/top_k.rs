//! Finds the greatest keys without sorting all of them: a radix select, and then a sort of those that it picks.
//!
//! From the most significant digit down, a histogram of the keys that still match finds the next digit of the `k`th
//! greatest, the *threshold*.

use super::indirect::{check_fits, gather};
use super::reversed;
use crate::iter::SpanIter;
use crate::kernels::select::{Selected, select};
use crate::kernels::{map::for_each, radix_sort};
use crate::source::{Counter, Elements, enumerate, filter_map};
use crate::waiting::uninitialised;
use crate::{key::SortKey, offsets::IndexType};
use std::cmp::Ordering;
use warploom::{Buffer, Error, GpuSlice, GpuSlots, Queue, Result, Span};

/// Writes the indices of the greatest keys, as many as `out` holds.
pub(super) fn indices<K: SortKey, I: IndexType>(queue: &dyn Queue, keys: &Span<K>, out: &mut Span<I>) -> Result<()> {
    let (k, len) = (out.len(), keys.len());
    if k > len {
        return Err(Error::invalid_input(format_args!("there is room for the top {k}, but there are {len} elements")));
    }
    check_fits::<I>(len.saturating_sub(1))?;
    if k == 0 {
        return Ok(());
    }
    let threshold = threshold(queue, keys, k)?;
    let digits = GpuSlice::new(&threshold);
    let candidate = move |(index, key)| {
        let order = compare_from(0, key, &digits);
        order.is_ge().then(|| Selected { value: I::from_index(index), is_second: order.is_eq() })
    };
    let (mut equal, mut counts) = (Buffer::unzeroed_on(&queue, k)?, Buffer::unzeroed_on(&queue, 2)?);
    select(
        queue,
        filter_map(enumerate(Elements(GpuSlice::new(keys))), candidate),
        [&mut *out, &mut equal],
        &mut counts,
    )?;
    // The earliest of the keys that equal the threshold fill the rest.
    let (equal, counts) = (GpuSlice::new(&equal), GpuSlice::new(&counts));
    let slots = GpuSlots::new(out);
    for_each(queue, Counter::up_to(k), move |place| {
        if let Some(rank) = place.checked_sub(counts[0]) {
            slots[place].set(equal[rank]);
        }
    })?;

    // SAFETY: `gather` fills it.
    let mut picked = unsafe { uninitialised(queue, k)? };
    gather(queue, keys, out, &mut picked)?;
    radix_sort::sort(queue, reversed(&mut picked), out)
}

/// The threshold's digits, and then a word for the keys that are still wanted.
fn threshold<K: SortKey>(queue: &dyn Queue, keys: &Span<K>, k: usize) -> Result<Buffer<usize>> {
    let (mut found, mut counts) = (Buffer::unzeroed_on(&queue, K::DIGITS + 1)?, Buffer::unzeroed_on(&queue, 256)?);
    found.fill_on(&queue, 0)?;
    for digit in (0..K::DIGITS).rev() {
        let digits = GpuSlice::new(&found);
        let matching = keys.gpu_iter().filter(move |&key| compare_from(digit + 1, key, &digits).is_eq());
        matching.map(move |key| key.digit(digit as u32)).histogram_into(queue, &mut counts)?;
        let wanted = (digit + 1 == K::DIGITS).then_some(k);
        for_each(queue, Counter::up_to(1), choose(digit, wanted, GpuSlice::new(&counts), GpuSlots::new(&mut found)))?;
    }
    Ok(found)
}

/// Finds the digit's value at which the counts from the top reach the keys that are still wanted.
#[inline]
fn choose(
    digit: usize,
    k: Option<usize>,
    counts: GpuSlice<usize>,
    found: GpuSlots<usize>,
) -> impl Fn(usize) + Copy + Send {
    move |_| {
        let still_wanted = &found[found.len() - 1];
        let (wanted, mut above) = (k.unwrap_or(still_wanted.get()), 0);
        // It does not stop early, so that its loads can overlap.
        for (value, &count) in counts.iter().enumerate().rev() {
            if above < wanted && wanted <= above + count {
                found[digit].set(value);
                still_wanted.set(wanted - above);
            }
            above += count;
        }
    }
}

/// Compares the digits of `key` from `first` up with those of the threshold.
#[inline(always)]
fn compare_from<K: SortKey>(first: usize, key: K, digits: &[usize]) -> Ordering {
    (0..K::DIGITS).fold(Ordering::Equal, |lower, index| {
        // SAFETY: the threshold has every digit.
        let order = key.digit(index as u32).cmp(&(*unsafe { digits.get_unchecked(index) } as u8));
        if index < first { lower } else { order.then(lower) }
    })
}
