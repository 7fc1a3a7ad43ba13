//! A slice seen as an array of any rank, with a stride for each axis.

use crate::param::{Borrowed, Element, Param, WithLayout, receive_value};
use core::{fmt, ops::Index, ops::RangeBounds};
use gpu_abi::layout::Layout;

/// A strided view of `RANK` axes, indexed outermost axis first as in ndarray: `[row, column]`. Each axis is checked.
///
/// As a kernel parameter, `ViewNd<T, RANK>` takes `span.view(shape)?`, and `ViewNd<Slot<T>, RANK>` takes
/// `span.view_mut(shape)?`. Both sides have the same methods for taking part of a view, and none copies an element.
///
/// ```
/// use warploom::prelude::*;
///
/// /// Adds `bias` to each row.
/// #[kernel]
/// fn add_bias(input: ViewNd<u32, 2>, bias: ViewNd<u32, 1>, mut output: OutputNd<u32, 2>) {
///     let bias = bias.broadcast(output.shape());
///     for (at, out) in output.iter_mut() {
///         *out = input[at] + bias[at];
///     }
/// }
///
/// let gpu = Device::open()?;
/// let (input, bias) = (gpu.upload(&[1, 2, 3, 4, 5, 6])?, gpu.upload(&[10, 20])?);
/// let mut output = gpu.zeros(6)?;
/// add_bias::launch(&gpu, Grid::cover(6), input.view([2, 3])?.transpose(), bias.view([2])?, output.view_mut([3, 2])?)?;
/// assert_eq!(output.to_vec()?, [11, 24, 12, 25, 13, 26]);
/// # Ok::<(), warploom::Error>(())
/// ```
pub struct ViewNd<'a, T, const RANK: usize> {
    elements: &'a [T],
    /// Made for `elements`.
    layout: Layout<RANK>,
}

// SAFETY: an address, a length and a layout on both sides.
unsafe impl<E: Element, const RANK: usize> Param<true> for ViewNd<'_, E, RANK> {
    type Passing = WithLayout<E::Passing, RANK>;

    #[inline(always)]
    unsafe fn receive() -> Self {
        // SAFETY: the caller's guarantee.
        unsafe { ViewNd { elements: <&[E] as Param<true>>::receive(), layout: receive_value() } }
    }
}

impl<T, const RANK: usize> Borrowed for ViewNd<'_, T, RANK> {}

impl<'a, T, const RANK: usize> ViewNd<'a, T, RANK> {
    /// Views `elements`, such as a tile in shared memory, as an array of this `shape` in row-major order.
    ///
    /// # Panics
    ///
    /// If the shape has more or fewer positions than there are elements.
    #[inline(always)]
    #[track_caller]
    pub fn new(elements: &'a [T], shape: [usize; RANK]) -> Self {
        let len = elements.len();
        let Some(layout) = Layout::dense(len, shape) else {
            panic!("ViewNd::new: {len} elements do not make that shape")
        };
        ViewNd { elements, layout }
    }

    /// The length of each axis.
    #[inline(always)]
    pub fn shape(&self) -> [usize; RANK] {
        self.layout.shape()
    }

    /// The number of positions.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.layout.count()
    }

    /// Whether some axis has no length.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The element at `position`, if that is inside.
    #[inline(always)]
    pub fn get(&self, position: [usize; RANK]) -> Option<&'a T> {
        // SAFETY: the position is inside.
        if self.layout.contains(position) { Some(unsafe { self.at(position) }) } else { None }
    }

    /// The elements in row-major order. With several axes, each takes a division, which nested loops do not.
    #[inline(always)]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &'a T> + ExactSizeIterator + Clone + use<'a, T, RANK> {
        let view = *self;
        // SAFETY: an index below the count has a position inside.
        (0..view.len()).map(move |index| unsafe { view.at(view.layout.position(index)) })
    }

    /// # Safety
    ///
    /// `position` is within the shape.
    #[inline(always)]
    unsafe fn at(&self, position: [usize; RANK]) -> &'a T {
        // SAFETY: the layout was made for these elements.
        unsafe { &*self.elements.as_ptr().add(self.layout.offset(position)) }
    }

    /// The part whose indices along `axis` are in `range`.
    ///
    /// # Panics
    ///
    /// If the axis or the range is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn slice(self, axis: usize, range: impl RangeBounds<usize>) -> Self {
        let Some(layout) = self.layout.slice(axis, &range) else {
            panic!("slice: the range is out of bounds on axis {axis}")
        };
        self.with(layout)
    }

    /// Every `step`th index along `axis`. A negative step goes backwards from the last.
    ///
    /// # Panics
    ///
    /// If there is no such axis, or `step` is zero.
    #[inline(always)]
    #[track_caller]
    pub fn step(self, axis: usize, step: isize) -> Self {
        let Some(layout) = self.layout.step(axis, step) else {
            panic!("step: cannot step by {step} along axis {axis}")
        };
        self.with(layout)
    }

    /// The view whose axis `i` is this one's `axes[i]`.
    ///
    /// # Panics
    ///
    /// Unless `axes` names each axis once.
    #[inline(always)]
    #[track_caller]
    pub fn permute(self, axes: [usize; RANK]) -> Self {
        let Some(layout) = self.layout.permute(axes) else { panic!("permute: each axis must be named once") };
        self.with(layout)
    }

    /// The view with its axes in the opposite order.
    #[inline(always)]
    pub fn transpose(self) -> Self {
        self.with(self.layout.transpose())
    }

    /// The part at `index` along `axis`, without that axis: `matrix.index_axis::<1>(0, y)` is a row.
    ///
    /// # Panics
    ///
    /// If the axis or the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn index_axis<const LOWER: usize>(self, axis: usize, index: usize) -> ViewNd<'a, T, LOWER> {
        let Some(layout) = self.layout.index_axis(axis, index) else {
            panic!("index_axis: the index {index} is out of bounds on axis {axis}")
        };
        self.with(layout)
    }

    /// The view repeated along new outer axes, and along its axes of length one, as in NumPy. Slots cannot be repeated.
    ///
    /// # Panics
    ///
    /// If another of its axes differs in length from its counterpart at the end of `shape`.
    #[inline(always)]
    #[track_caller]
    pub fn broadcast<const HIGHER: usize>(self, shape: [usize; HIGHER]) -> ViewNd<'a, T, HIGHER>
    where
        T: Copy,
    {
        let Some(layout) = self.layout.broadcast(shape) else { panic!("broadcast: the shapes are not compatible") };
        self.with(layout)
    }

    /// `layout` is derived from this view's.
    #[inline(always)]
    fn with<const OTHER: usize>(self, layout: Layout<OTHER>) -> ViewNd<'a, T, OTHER> {
        ViewNd { elements: self.elements, layout }
    }
}

impl<T, const RANK: usize> Index<[usize; RANK]> for ViewNd<'_, T, RANK> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, position: [usize; RANK]) -> &T {
        let shape = self.shape();
        for axis in 0..RANK {
            let (index, length) = (position[axis], shape[axis]);
            assert!(index < length, "index out of bounds on axis {axis}: the len is {length} but the index is {index}");
        }
        // SAFETY: each index has been checked.
        unsafe { self.at(position) }
    }
}

impl<T, const RANK: usize> Clone for ViewNd<'_, T, RANK> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const RANK: usize> Copy for ViewNd<'_, T, RANK> {}

impl<T, const RANK: usize> fmt::Debug for ViewNd<'_, T, RANK> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ViewNd").field("shape", &self.shape()).field("strides", &self.layout.strides()).finish()
    }
}
