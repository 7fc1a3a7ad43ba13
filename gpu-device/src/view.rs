//! A slice seen as rows and columns.

use crate::param::{self, Borrowed, Element, Param, Rectangle};
use core::{marker::PhantomData, ops::Index, ptr::NonNull, slice};

/// Rows and columns over a slice, indexed by `[x, y]`. Each axis is checked, so running off a row's end is an error
/// and not the next row.
///
/// As a kernel parameter, `View2d<T>` takes `span.rows(width)?`, and `View2d<Slot<T>>` takes `span.rows_mut(width)?`.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel(block = [16, 16])]
/// fn transpose(input: View2d<u32>, mut output: Output2d<u32>) {
///     for ([x, y], out) in output.iter_mut() {
///         *out = input[[y, x]];
///     }
/// }
///
/// let gpu = Device::open()?;
/// let (input, mut output) = (gpu.upload(&[1, 2, 3, 4, 5, 6])?, gpu.zeros(6)?);
/// transpose::launch(&gpu, Grid::cover([2, 3]), input.rows(3)?, output.rows_mut(2)?)?;
/// assert_eq!(output.to_vec()?, [1, 4, 2, 5, 3, 6]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[derive(Debug)]
pub struct View2d<'a, T> {
    start: NonNull<T>,
    shape: Rectangle,
    elements: PhantomData<&'a [T]>,
}

// SAFETY: an address, a length and a rectangle on both sides.
unsafe impl<E: Element, const REFERENCE: bool> Param<REFERENCE> for View2d<'_, E> {
    type Passing = E::Rows;

    #[inline(always)]
    unsafe fn receive() -> Self {
        // SAFETY: the caller's guarantee.
        let (start, shape) = unsafe { (param::receive_span(E::READ_ONLY).0, param::receive_value()) };
        View2d { start, shape, elements: PhantomData }
    }
}

impl<T> Borrowed for View2d<'_, T> {}

impl<'a, T> View2d<'a, T> {
    /// Views `elements`, such as a tile in shared memory, as rows of `width`.
    ///
    /// # Panics
    ///
    /// If they do not make a whole number of such rows.
    #[inline(always)]
    #[track_caller]
    pub fn new(elements: &'a [T], width: usize) -> Self {
        let len = elements.len();
        assert!(len.is_multiple_of(width), "View2d::new: {len} elements do not make rows of {width}");
        let shape = Rectangle { width, height: len.checked_div(width).unwrap_or(0), pitch: width };
        View2d { start: NonNull::from(elements).cast(), shape, elements: PhantomData }
    }

    /// The number of columns.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.shape.width
    }

    /// The number of rows.
    #[inline(always)]
    pub fn height(&self) -> usize {
        self.shape.height
    }

    /// The element at `[x, y]`, if that is inside.
    #[inline(always)]
    pub fn get(&self, position: [usize; 2]) -> Option<&'a T> {
        // SAFETY: the rectangle lies in the slice.
        self.shape.offset(position).map(|offset| unsafe { self.start.add(offset).as_ref() })
    }

    /// Row `y`.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    #[inline(always)]
    #[track_caller]
    pub fn row(&self, y: usize) -> &'a [T] {
        let Rectangle { width, height, pitch } = self.shape;
        assert!(y < height, "row out of bounds: the height is {height} but the row is {y}");
        // SAFETY: the rectangle lies in the slice.
        unsafe { slice::from_raw_parts(self.start.add(y * pitch).as_ptr(), width) }
    }
}

// It cannot be `Copy`, which would make it a parameter that is passed by value.
impl<T> Clone for View2d<'_, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        View2d { ..*self }
    }
}

impl<T> Index<[usize; 2]> for View2d<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, [x, y]: [usize; 2]) -> &T {
        let Rectangle { width, height, .. } = self.shape;
        match self.shape.offset([x, y]) {
            // SAFETY: the rectangle lies in the slice.
            Some(offset) => unsafe { self.start.add(offset).as_ref() },
            None => panic!("index out of bounds: the size is [{width}, {height}] but the index is [{x}, {y}]"),
        }
    }
}
