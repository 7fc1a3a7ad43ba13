//! Where the elements of a strided view lie in its span. The host and kernels both derive one layout from another.

use core::ops::{Bound, Range, RangeBounds};

/// The shape and strides of a view, outermost axis first.
///
/// Every position within the shape has an offset within the span that the layout was made for, and the positions number
/// at most `isize::MAX`. A layout with no positions may have any strides, so arithmetic on them wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout<const RANK: usize> {
    /// The offset of position zero.
    origin: usize,
    shape: [usize; RANK],
    strides: [isize; RANK],
    /// The product of the shape. A kernel's narrow variant can assume that it is small only if it is a parameter.
    count: usize,
}

impl<const RANK: usize> Layout<RANK> {
    /// In row-major order, if `shape` has exactly `len` positions.
    #[inline(always)]
    pub fn dense(len: usize, shape: [usize; RANK]) -> Option<Self> {
        let (mut strides, mut inner) = ([0; RANK], 1usize);
        for axis in (0..RANK).rev() {
            strides[axis] = inner.cast_signed();
            inner = inner.wrapping_mul(shape[axis]);
        }
        (count(shape)? == len).then_some(Layout { origin: 0, shape, strides, count: len })
    }

    /// With its lowest offset at zero, if its highest is below `len`.
    #[inline(always)]
    pub fn strided(len: usize, shape: [usize; RANK], strides: [isize; RANK]) -> Option<Self> {
        let count = count(shape)?;
        if count == 0 {
            return Some(Layout { origin: 0, shape, strides, count });
        }
        let (mut origin, mut highest) = (0, 0usize);
        for axis in 0..RANK {
            let extent = (shape[axis] - 1).checked_mul(strides[axis].unsigned_abs())?;
            highest = highest.checked_add(extent)?;
            origin += if strides[axis] < 0 { extent } else { 0 };
        }
        (highest < len).then_some(Layout { origin, shape, strides, count })
    }

    /// The length of each axis.
    #[inline(always)]
    pub fn shape(&self) -> [usize; RANK] {
        self.shape
    }

    /// The distance in elements between neighbours along each axis.
    #[inline(always)]
    pub fn strides(&self) -> [isize; RANK] {
        self.strides
    }

    /// The number of positions.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    /// For a shape that has shrunk.
    #[inline(always)]
    fn recounted(self) -> Self {
        Layout { count: self.shape.iter().fold(1, |count, &length| count.wrapping_mul(length)), ..self }
    }

    /// Whether `position` is within the shape.
    #[inline(always)]
    pub fn contains(&self, position: [usize; RANK]) -> bool {
        (0..RANK).fold(true, |is_inside, axis| is_inside & (position[axis] < self.shape[axis]))
    }

    /// The offset of a position within the shape.
    #[inline(always)]
    pub fn offset(&self, position: [usize; RANK]) -> usize {
        (0..RANK).fold(self.origin, |offset, axis| self.advance(offset, axis, position[axis]))
    }

    #[inline(always)]
    fn advance(&self, offset: usize, axis: usize, steps: usize) -> usize {
        offset.wrapping_add(steps.wrapping_mul(self.strides[axis].cast_unsigned()))
    }

    /// The position that is `index`th in row-major order. It is outside the shape if there are fewer.
    #[inline(always)]
    pub fn position(&self, mut index: usize) -> [usize; RANK] {
        let mut position = [0; RANK];
        for axis in (1..RANK).rev() {
            let length = self.shape[axis].max(1);
            (position[axis], index) = (index % length, index / length);
        }
        if let Some(outermost) = position.first_mut() {
            *outermost = index;
        }
        position
    }

    /// Only `range` of `axis`, if both exist.
    #[inline(always)]
    pub fn slice(mut self, axis: usize, range: &impl RangeBounds<usize>) -> Option<Self> {
        let length = *self.shape.get(axis)?;
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.checked_add(1)?,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.checked_add(1)?,
            Bound::Excluded(&end) => end,
            Bound::Unbounded => length,
        };
        if start > end || end > length {
            return None;
        }
        (self.origin, self.shape[axis]) = (self.advance(self.origin, axis, start), end - start);
        Some(self.recounted())
    }

    /// Every `step`th index of `axis`, from the last if `step` is negative. `None` for no such axis, or a step of zero.
    #[inline(always)]
    pub fn step(mut self, axis: usize, step: isize) -> Option<Self> {
        let length = *self.shape.get(axis).filter(|_| step != 0)?;
        if step < 0 {
            self.origin = self.advance(self.origin, axis, length.wrapping_sub(1));
        }
        self.shape[axis] = length.div_ceil(step.unsigned_abs());
        self.strides[axis] = self.strides[axis].wrapping_mul(step);
        Some(self.recounted())
    }

    /// With `axes[i]` as its axis `i`, if that names each once.
    #[inline(always)]
    pub fn permute(self, axes: [usize; RANK]) -> Option<Self> {
        let (mut permuted, mut is_taken) = (self, [false; RANK]);
        for (to, &from) in axes.iter().enumerate() {
            if core::mem::replace(is_taken.get_mut(from)?, true) {
                return None;
            }
            (permuted.shape[to], permuted.strides[to]) = (self.shape[from], self.strides[from]);
        }
        Some(permuted)
    }

    /// With its axes in the opposite order.
    #[inline(always)]
    pub fn transpose(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }

    /// Without `axis`, whose index is fixed, if both exist.
    #[inline(always)]
    pub fn index_axis<const LOWER: usize>(self, axis: usize, index: usize) -> Option<Layout<LOWER>> {
        const { assert!(LOWER + 1 == RANK, "`index_axis` gives a view with one axis fewer") };
        if index >= *self.shape.get(axis)? {
            return None;
        }
        let (mut shape, mut strides) = ([0; LOWER], [0; LOWER]);
        for to in 0..LOWER {
            let from = to + usize::from(to >= axis);
            (shape[to], strides[to]) = (self.shape[from], self.strides[from]);
        }
        Some(Layout { origin: self.advance(self.origin, axis, index), shape, strides, count: 0 }.recounted())
    }

    /// Repeated to fill `shape`, if each axis has the length of its counterpart at the end of that, or length one.
    #[inline(always)]
    pub fn broadcast<const HIGHER: usize>(self, shape: [usize; HIGHER]) -> Option<Layout<HIGHER>> {
        const { assert!(HIGHER >= RANK, "`broadcast` cannot take axes away") };
        let mut strides = [0; HIGHER];
        for from in 0..RANK {
            let to = HIGHER - RANK + from;
            match self.shape[from] {
                length if length == shape[to] => strides[to] = self.strides[from],
                1 => {}
                _ => return None,
            }
        }
        count(shape).map(|count| Layout { origin: self.origin, shape, strides, count })
    }

    /// With new outer axes of length one.
    pub fn with_outer_axes<const HIGHER: usize>(self) -> Layout<HIGHER> {
        let (mut shape, mut strides) = ([1; HIGHER], [0; HIGHER]);
        shape[HIGHER - RANK..].copy_from_slice(&self.shape);
        strides[HIGHER - RANK..].copy_from_slice(&self.strides);
        Layout { origin: self.origin, shape, strides, count: self.count }
    }

    /// Whether two positions may have one offset. It is false if each stride is longer than all the shorter axes reach.
    pub fn may_overlap(&self) -> bool {
        let mut axes: [_; RANK] = core::array::from_fn(|axis| (self.strides[axis].unsigned_abs(), self.shape[axis]));
        axes.sort_unstable();
        let reach = |reach, (stride, length)| (stride > reach).then(|| reach + stride * (length - 1));
        self.count() > 0 && axes.into_iter().filter(|&(_, length)| length > 1).try_fold(0, reach).is_none()
    }

    /// The part of the span from its lowest offset to its highest, and the same layout within that part.
    pub fn trim(self) -> (Range<usize>, Self) {
        if self.count() == 0 {
            return (0..0, Layout { origin: 0, ..self });
        }
        let corner = |is_low: bool| {
            self.offset(core::array::from_fn(
                |axis| if (self.strides[axis] < 0) == is_low { self.shape[axis] - 1 } else { 0 },
            ))
        };
        let (lowest, highest) = (corner(true), corner(false));
        (lowest..highest + 1, Layout { origin: self.origin - lowest, ..self })
    }
}

/// The number of positions, if the lengths that are not zero multiply to at most `isize::MAX`.
#[inline(always)]
fn count<const RANK: usize>(shape: [usize; RANK]) -> Option<usize> {
    let product = shape.iter().try_fold(1usize, |product, &length| product.checked_mul(length.max(1)))?;
    let is_empty = shape.iter().fold(false, |is_empty, &length| is_empty | (length == 0));
    (product <= isize::MAX as usize).then_some(if is_empty { 0 } else { product })
}
