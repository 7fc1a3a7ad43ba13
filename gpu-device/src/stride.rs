//! Grid-stride and block-stride loops.

/// The indices that belong to the running thread. [`grid::stride`](crate::grid::stride) and
/// [`block::stride`](crate::block::stride) make one.
#[derive(Clone, Debug)]
#[must_use = "an iterator does nothing until it is looped over"]
pub struct Stride {
    next: usize,
    step: usize,
    end: usize,
}

impl Stride {
    #[inline(always)]
    pub(crate) fn new(first: usize, step: usize, end: usize) -> Stride {
        Stride { next: first, step, end }
    }
}

impl Iterator for Stride {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let index = self.next;
        if index >= self.end {
            return None;
        }
        // A launch has fewer than 2⁶³ threads, so no index below that wraps. Were LLVM told so, it would compute the
        // trip count with a 64-bit division before the loop.
        self.next = index.wrapping_add(self.step);
        Some(index)
    }
}

impl core::iter::FusedIterator for Stride {}
