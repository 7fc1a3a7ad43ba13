//! An output of any rank, with a stride for each axis.

use super::Exclusive;
use crate::param::{self, Borrowed, Param, WithLayout, Writes};
use crate::{grid, thread};
use gpu_abi::layout::Layout;

/// An [`Output`](crate::Output) of `RANK` strided axes, outermost first. The launch passes `span.view_mut(shape)?`, or
/// any part of that, with `Grid::cover(view.len())`.
///
/// Its positions go to the threads round-robin in row-major order, so neighbouring threads are neighbours along the
/// last axis. A kernel cannot take part of it, since that would change who owns an element. [`ViewNd`](crate::ViewNd)
/// has an example.
#[derive(Debug)]
pub struct OutputNd<T, const RANK: usize> {
    start: Exclusive<T>,
    /// Made for the span at `start`, and without overlap.
    layout: Layout<RANK>,
}

// SAFETY: an address, a length and a layout on both sides.
unsafe impl<T: Copy, const RANK: usize, const REFERENCE: bool> Param<REFERENCE> for OutputNd<T, RANK> {
    type Passing = WithLayout<Writes<T>, RANK>;

    #[inline(always)]
    unsafe fn receive() -> Self {
        // SAFETY: the caller's guarantee.
        unsafe { OutputNd { start: Exclusive::new(param::receive_span(false).0), layout: param::receive_value() } }
    }
}

impl<T, const RANK: usize> Borrowed for OutputNd<T, RANK> {}

impl<T, const RANK: usize> OutputNd<T, RANK> {
    /// The length of each axis.
    #[inline(always)]
    pub fn shape(&self) -> [usize; RANK] {
        self.layout.shape()
    }

    /// The number of elements, of all threads together.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.layout.count()
    }

    /// Whether there are no elements at all.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The position of the thread's first element. It is outside if the thread has none.
    #[inline(always)]
    pub fn index(&self) -> [usize; RANK] {
        self.layout.position(thread::global_linear_index())
    }

    /// The thread's first element, if it has one. That is its only one in a grid that covers the view.
    #[inline(always)]
    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.iter_mut().next().map(|(_, element)| element)
    }

    /// All the thread's elements, each with its position.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = ([usize; RANK], &mut T)> {
        let OutputNd { start, layout } = *self;
        grid::stride(layout.count()).map(move |index| {
            let position = layout.position(index);
            // SAFETY: an index below the count has a position inside, and no two have one offset. The stride gives it
            // to no other thread, and to this one once for each borrow of `self`.
            (position, unsafe { start.add(layout.offset(position)).as_mut() })
        })
    }
}
