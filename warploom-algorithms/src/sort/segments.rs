//! Sorts within segments, as one merge sort of the elements tagged with their segment. Its time therefore does not depend
//! on how the lengths are spread.

use crate::element::Element;
use crate::iter::SpanIter;
use crate::kernels::map::for_each;
use crate::offsets::{Index, segment, segments};
use crate::source::Counter;
use crate::waiting::uninitialised;
use warploom::{Buffer, GpuSlice, GpuSlots, Queue, Result, Span};

#[derive(Clone, Copy)]
struct Tagged<O, T> {
    /// The last offset that is not after the element, or else zero.
    start: O,
    element: T,
}

pub(super) fn sort<T: Element, O: Index>(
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
    super::indirect::sort_by(queue, &mut tagged, move |a, b| {
        let (first, second) = (a.start.index(), b.start.index());
        if first == second { is_less(&a.element, &b.element) } else { first < second }
    })?;
    // What lies outside all segments has been sorted too, but is not copied back.
    let sorted = tagged.gpu_iter().enumerate();
    elements.gpu_iter_mut().zip(sorted).for_each_on(queue, move |(element, (index, sorted))| {
        if are_valid[0] == 1 && (offsets[0].index()..offsets[offsets.len() - 1].index()).contains(&index) {
            *element = sorted.element;
        }
    })
}

/// Panics at wrong offsets, and gives one word, which is 1 if there are none.
fn check<O: Index>(queue: &dyn Queue, offsets: &Span<O>, len: usize) -> Result<Buffer<u32>> {
    fn step<O: Index>(offsets: GpuSlice<O>, len: usize, are_valid: GpuSlots<u32>) -> impl Fn(usize) + Copy + Send {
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
