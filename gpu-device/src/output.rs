//! Global memory that is partitioned among the threads, so that each may have `&mut` to its share.
//!
//! Three things make that sound. The host lends the span to this parameter alone. Who owns an element depends only on
//! the parameter's type, the launch's shape and the host's sizes, never on anything that a thread chooses: were the
//! chunk's length an argument, thread 0 could take chunks of four while thread 1 took chunks of one. And a thread has
//! one view, which it cannot copy or hand over, since only `Pod` values pass between the threads of a launch.

mod segments;
mod strided;
mod unindexed;

pub use segments::{Offset, OutputSegments};
pub use strided::OutputNd;

use crate::param::{self, Borrowed, Param, Rectangle, Writes, WritesRows};
use crate::{grid, thread};
use core::{iter, marker::PhantomData, ptr::NonNull, slice};

/// The address of an output's first element. It is invariant in `T`, as a `&mut T` is.
#[derive(Debug)]
struct Exclusive<T>(NonNull<T>, PhantomData<*mut T>);

impl<T> Exclusive<T> {
    #[inline(always)]
    fn new(start: NonNull<T>) -> Self {
        Exclusive(start, PhantomData)
    }

    /// # Safety
    ///
    /// `index` is at most the span's length.
    #[inline(always)]
    unsafe fn add(self, index: usize) -> NonNull<T> {
        // SAFETY: the caller's guarantee.
        unsafe { self.0.add(index) }
    }
}

impl<T> Clone for Exclusive<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Exclusive<T> {}

/// A kernel parameter that hands each thread `&mut` to its own elements. The launch passes a `&mut Span<T>`.
///
/// `T` is any `Copy` type that holds no pointer. The elements are partitioned into chunks of `N`, which go to the
/// threads round-robin, in the order of [`thread::global_linear_index`]. So no launch of any shape can race on it.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel]
/// fn add(a: &[f32], b: &[f32], mut sums: Output<f32>) {
///     for (i, sum) in sums.iter_mut() {
///         *sum = a[i] + b[i];
///     }
/// }
///
/// /// Each thread sorts its own four values.
/// #[kernel]
/// fn sort_fours(mut values: Output<u32, 4>) {
///     values.chunk_mut().sort_unstable();
/// }
///
/// let gpu = Device::open()?;
/// let mut sums = gpu.zeros(2)?;
/// add::launch(&gpu, Grid::cover(2), &gpu.upload(&[1.0, 2.0])?, &gpu.upload(&[10.0, 20.0])?, &mut sums)?;
/// assert_eq!(sums.to_vec()?, [11.0, 22.0]);
///
/// let mut values = gpu.upload(&[8, 6, 7, 5, 2, 1])?;
/// sort_fours::launch(&gpu, Grid::cover(2), &mut values)?;
/// assert_eq!(values.to_vec()?, [5, 6, 7, 8, 1, 2]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[derive(Debug)]
pub struct Output<T, const N: usize = 1> {
    start: Exclusive<T>,
    len: usize,
}

// SAFETY: an address and a length on both sides.
unsafe impl<T: Copy, const N: usize, const REFERENCE: bool> Param<REFERENCE> for Output<T, N> {
    type Passing = Writes<T>;

    #[inline(always)]
    unsafe fn receive() -> Self {
        const { assert!(0 < N && N <= isize::MAX as usize, "the chunks of an `Output` cannot be empty") };
        // SAFETY: the caller's guarantee.
        let (start, len) = unsafe { param::receive_span(false) };
        Output { start: Exclusive::new(start), len }
    }
}

impl<T, const N: usize> Borrowed for Output<T, N> {}

impl<T, const N: usize> Output<T, N> {
    /// The number of elements, of all threads together.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements at all.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The index of the thread's first element. It is past the end if the thread has none.
    #[inline(always)]
    pub fn index(&self) -> usize {
        thread::global_linear_index().saturating_mul(N)
    }

    /// The thread's first chunk. It is short at the end of the span, and empty past it.
    #[inline(always)]
    pub fn chunk_mut(&mut self) -> &mut [T] {
        self.chunks_mut().next().map_or(&mut [], |(_, chunk)| chunk)
    }

    /// All the thread's chunks, each with the index of its first element.
    #[inline(always)]
    pub fn chunks_mut(&mut self) -> impl Iterator<Item = (usize, &mut [T])> {
        let Output { start, len } = *self;
        grid::stride(len.div_ceil(N)).map(move |chunk| {
            let index = chunk * N;
            // SAFETY: the chunk lies in the span. The stride gives it to no other thread, and to this one once for
            // each borrow of `self`.
            (index, unsafe { slice::from_raw_parts_mut(start.add(index).as_ptr(), N.min(len - index)) })
        })
    }
}

impl<T> Output<T> {
    /// The thread's first element, if it has one. That is its only one in a grid that covers the span.
    #[inline(always)]
    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.iter_mut().next().map(|(_, element)| element)
    }

    /// All the thread's elements, each with its index: a grid-stride loop.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        let start = self.start;
        // SAFETY: as in `chunks_mut`.
        grid::stride(self.len).map(move |index| (index, unsafe { start.add(index).as_mut() }))
    }
}

/// An [`Output`] of rows and columns, in which a thread owns the element at its [`thread::global_index`]. The launch
/// passes `span.rows_mut(width)?`.
///
/// A grid that is too small repeats like tiles, and one with depth stacks its layers downwards, so here too each
/// element has exactly one owner. [`View2d`](crate::View2d) has an example.
#[derive(Debug)]
pub struct Output2d<T> {
    start: Exclusive<T>,
    shape: Rectangle,
}

// SAFETY: an address, a length and a rectangle on both sides.
unsafe impl<T: Copy, const REFERENCE: bool> Param<REFERENCE> for Output2d<T> {
    type Passing = WritesRows<T>;

    #[inline(always)]
    unsafe fn receive() -> Self {
        // SAFETY: the caller's guarantee.
        unsafe { Output2d { start: Exclusive::new(param::receive_span(false).0), shape: param::receive_value() } }
    }
}

impl<T> Borrowed for Output2d<T> {}

impl<T> Output2d<T> {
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

    /// The `[x, y]` of the thread's first element. It is outside if the thread has none.
    #[inline(always)]
    pub fn index(&self) -> [usize; 2] {
        let at = thread::global_index();
        [at.x, at.y + grid::folded_threads().y * thread::folded_index().z]
    }

    /// The thread's first element, if it has one. That is its only one in a grid that covers the view.
    #[inline(always)]
    pub fn get_mut(&mut self) -> Option<&mut T> {
        let offset = self.shape.offset(self.index())?;
        // SAFETY: the rectangle lies in the span, and no other thread has this index.
        Some(unsafe { self.start.add(offset).as_mut() })
    }

    /// All the thread's elements, each with its `[x, y]`.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = ([usize; 2], &mut T)> {
        let (Output2d { start, shape }, [x, y], threads) = (&*self, self.index(), grid::folded_threads());
        let (start, pitch) = (*start, shape.pitch);
        let Rectangle { width, height, .. } = *shape;
        let mut next = [x, if x < width { y } else { height }];
        // One flat loop, with nothing to set up for a thread that has a single element.
        iter::from_fn(move || {
            let at @ [column, row] = next;
            if row >= height {
                return None;
            }
            next =
                if column + threads.x < width { [column + threads.x, row] } else { [x, row + threads.y * threads.z] };
            // SAFETY: the rectangle lies in the span, and its rows do not overlap. The strides give this position to
            // no other thread, and to this one once for each borrow of `self`.
            Some((at, unsafe { start.add(row * pitch + column).as_mut() }))
        })
    }
}
