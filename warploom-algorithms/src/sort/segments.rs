//! Sorts within segments, as one merge sort of the elements tagged with their segment. Its time therefore does not
//! depend on how the lengths are spread.

use crate::element::Element;
use crate::iter::SpanIter;
use crate::kernels::map::for_each;
use crate::offsets::{IndexType, segment, segments};
use crate::source::Counter;
use crate::waiting::uninitialised;
use warploom::{Buffer, GpuSlice, GpuSlots, Queue, Result, Span};

#[derive(Clone, Copy)]
struct Tagged<O, T> {
    /// The last offset that is not after the element, or else zero.
    start: O,
    element: T,
}

pub(super) fn sort<T: Element, O: IndexType>(
    queue: &dyn Queue,
    elements: &mut Span<T>,
    offsets: &Span<O>,
    is_less: impl Fn(&T, &T) -> bool + Copy + Send,
) -> Result<()> {
    let are_valid = check(queue, offsets, elements.len())?;
    let (offsets, are_valid) = (GpuSlice::new(offsets), GpuSlice::new(&are_valid));
    // SAFETY: tagging cannot panic, and so fills it.
    let mut tagged = unsafe { uninitialised(queue, elements.len())? };
    let tag = move |(index, element): (usize, T)| {
        let before = offsets.partition_point(|offset| offset.index() <= index).checked_sub(1);
        Tagged { start: before.and_then(|before| offsets.get(before).copied()).unwrap_or(O::zeroed()), element }
    };
    elements.gpu_iter().enumerate().map(tag).collect_into(queue, &mut tagged)?;
    // What lies outside all segments is neither compared nor copied back.
    let is_inside = move |index: usize| {
        offsets.first().zip(offsets.last()).is_some_and(|(first, last)| (first.index()..last.index()).contains(&index))
    };
    let goes_before = move |a: &Tagged<O, T>, b: &Tagged<O, T>| {
        let (first, second) = (a.start.index(), b.start.index());
        if first == second { is_inside(first) && is_less(&a.element, &b.element) } else { first < second }
    };
    super::indirect::sort_by(queue, &mut tagged, goes_before)?;
    let sorted = tagged.gpu_iter().enumerate();
    elements.gpu_iter_mut().zip(sorted).for_each_on(queue, move |(element, (index, sorted))| {
        if are_valid[0] == 1 && is_inside(index) {
            *element = sorted.element;
        }
    })?;
    // An inconsistency in one segment stops the merges of all, which must not pass unnoticed.
    let later = tagged.get(1..).unwrap_or(&tagged).gpu_iter();
    later.zip(tagged.gpu_iter()).for_each_on(queue, move |(later, earlier)| {
        let is_reversed = goes_before(&later, &earlier) && !goes_before(&earlier, &later);
        assert!(!is_reversed, "sort_segments_by: the comparison is not a total order");
    })
}

/// Panics at wrong offsets, and gives one word, which is 1 if there are none.
fn check<O: IndexType>(queue: &dyn Queue, offsets: &Span<O>, len: usize) -> Result<Buffer<u32>> {
    fn step<O: IndexType>(offsets: GpuSlice<O>, len: usize, are_valid: GpuSlots<u32>) -> impl Fn(usize) + Copy + Send {
        move |number| {
            if offsets[number].index() > offsets[number + 1].index() || offsets[number + 1].index() > len {
                are_valid[0].atomic().store(0);
                segment(&offsets, number, len);
            }
        }
    }
    let numbers = Counter::up_to(segments(offsets)?);
    let mut are_valid = Buffer::unzeroed_on(&queue, 1)?;
    are_valid.fill_on(&queue, 1)?;
    for_each(queue, numbers, step(GpuSlice::new(offsets), len, GpuSlots::new(&mut are_valid))).map(|()| are_valid)
}
