//! Views whose rows are whole, aligned runs of memory, which is what the kernels copy.

use super::CHUNK;
use warploom::{Matrix, Queue, Result, Strided, TensorMap, TensorMapMut, prelude::*};

/// The shape and strides of a view whose last axis is contiguous, and whose rows all start at multiples of 16 bytes.
#[derive(Clone, Copy)]
pub(crate) struct Aligned<const RANK: usize> {
    /// An axis that was broadcast has the length 1.
    pub(crate) shape: [usize; RANK],
    /// Zero along an axis of length 1, but for the last.
    pub(crate) strides: [usize; RANK],
}

impl<const RANK: usize> Aligned<RANK> {
    /// `span` runs from the view's lowest element to its highest. Only the axes before the last two may be broadcast.
    pub(crate) fn of<T>(span: &Span<T>, mut shape: [usize; RANK], given: [isize; RANK]) -> Option<Self> {
        let mut strides = [1; RANK];
        for axis in 0..RANK - 1 {
            strides[axis] = if shape[axis] == 1 { 0 } else { given[axis].try_into().ok()? };
            if strides[axis] == 0 && axis < RANK - 2 {
                shape[axis] = 1;
            }
            let is_whole = (strides[axis] * size_of::<T>()).is_multiple_of(CHUNK);
            if !is_whole || strides[axis] == 0 && shape[axis] > 1 {
                return None;
            }
        }
        let is_contiguous = given[RANK - 1] == 1 || shape[RANK - 1] == 1;
        (is_contiguous && span.address().is_multiple_of(CHUNK as u64)).then_some(Aligned { shape, strides })
    }

    /// As `of`, for rows that also end at multiples of 16 bytes, since the copy engine stores no less.
    pub(crate) fn of_output<T>(span: &Span<T>, shape: [usize; RANK], strides: [isize; RANK]) -> Option<Self> {
        Self::of(span, shape, strides).filter(|_| (shape[RANK - 1] * size_of::<T>()).is_multiple_of(CHUNK))
    }

    pub(crate) fn source<M: Matrix>(self, span: &Span<M::Element>) -> Result<TensorMap<'_, M, RANK>> {
        TensorMap::with_strides(span, self.shape, self.map_strides::<M::Element>())
    }

    pub(crate) fn destination<M: Matrix>(self, span: &mut Span<M::Element>) -> Result<TensorMapMut<'_, M, RANK>> {
        TensorMapMut::with_strides(span, self.shape, self.map_strides::<M::Element>())
    }

    /// The driver asks for a stride even along an axis of length 1.
    fn map_strides<T>(self) -> [usize; RANK] {
        self.strides.map(|stride| if stride == 0 { CHUNK / size_of::<T>() } else { stride })
    }
}

/// A factor of a product, as batches of matrices whose rows are in memory's order.
#[derive(Clone, Copy)]
pub(crate) struct Operand<'a, T> {
    pub(crate) span: &'a Span<T>,
    pub(crate) layout: Aligned<3>,
    pub(crate) is_mn_major: bool,
}

impl<'a, T: Pod + Send + Sync> Operand<'a, T> {
    /// `view` has the axes batch, M or N, and K. `None` if it must be repacked.
    pub(crate) fn in_place(view: Strided<&'a Span<T>, 3>, may_be_mn_major: bool) -> Option<Self> {
        let (span, [batches, extent, k], [between, across, along]) = (view.into_span(), view.shape(), view.strides());
        let k_major = Aligned::of(span, view.shape(), view.strides()).map(|layout| (layout, false));
        let mn_major = || Some((Aligned::of(span, [batches, k, extent], [between, along, across])?, true));
        let (layout, is_mn_major) = k_major.or_else(|| mn_major().filter(|_| may_be_mn_major))?;
        Some(Operand { span, layout, is_mn_major })
    }

    /// A K-major copy of `view`, in `storage`.
    pub(crate) fn repacked(
        queue: &dyn Queue,
        view: Strided<&Span<T>, 3>,
        storage: &'a mut Option<Buffer<T>>,
    ) -> Result<Self> {
        let view = if view.strides()[0] == 0 { view.slice(0, ..1)? } else { view };
        let shape @ [batches, extent, k] = view.shape();
        let pitch = k.next_multiple_of(CHUNK / size_of::<T>());
        let copy = storage.insert(Buffer::unzeroed_on(&queue, (batches * extent).saturating_mul(pitch))?);
        let padded = copy.view_mut([batches, extent, pitch])?;
        repack::launch(&queue, Grid::blocks(view.len().div_ceil(1024).min(1 << 16)), view, padded.slice(2, ..k)?)?;
        let layout = Aligned { shape, strides: [if batches == 1 { 0 } else { extent * pitch }, pitch, 1] };
        Ok(Operand { span: copy, layout, is_mn_major: false })
    }
}

#[kernel(library = true, variants = false, arch = "sm_80")]
fn repack<T: Pod>(from: ViewNd<T, 3>, mut to: OutputNd<T, 3>) {
    to.iter_mut().for_each(|(at, element)| *element = from[at]);
}
