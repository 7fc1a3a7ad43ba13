//! A span seen as an array of any rank, with a stride for each axis.

use std::fmt::{Arguments, Debug};
use std::ops::{Range, RangeBounds};

use gpu_abi::layout::Layout;

use crate::error::{Error, Result};
use crate::span::Span;

/// A strided view of a span, outermost axis first: what a launch passes for a kernel's `ViewNd` or `OutputNd`.
///
/// `S` is `&Span<T>` or `&mut Span<T>`. No method copies an element, and a view of `&mut Span<T>` never overlaps
/// itself.
///
/// ```
/// # let gpu = gpu_runtime::Device::open()?;
/// let image = gpu.zeros::<u8>(480 * 640 * 3)?;
/// let planes = image.view([480, 640, 3])?.slice(0, 40..440)?.step(1, -2)?.permute([2, 0, 1])?;
/// assert_eq!((planes.shape(), planes.strides()), ([3, 400, 320], [1, 1920, -6]));
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Strided<S, const RANK: usize> {
    span: S,
    /// Made for `span`. Kernels rely on that.
    layout: Layout<RANK>,
}

impl<T> Span<T> {
    /// The elements as an array of this `shape` in row-major order, for a kernel to read.
    ///
    /// It is an error if the shape has more or fewer positions than there are elements.
    pub fn view<const RANK: usize>(&self, shape: [usize; RANK]) -> Result<Strided<&Self, RANK>> {
        let (len, layout) = (self.len(), Layout::dense(self.len(), shape));
        let layout = layout.ok_or_else(|| Error::invalid(format!("{len} elements do not make the shape {shape:?}")))?;
        Ok(Strided { span: self, layout })
    }

    /// As [`Span::view`], for a kernel to write.
    pub fn view_mut<const RANK: usize>(&mut self, shape: [usize; RANK]) -> Result<Strided<&mut Self, RANK>> {
        Ok(Strided { layout: self.view(shape)?.layout, span: self })
    }

    /// As [`Span::view`], with the distance in elements between neighbours along each axis. The view's lowest address
    /// is the span's first, so an axis with a negative stride starts further in.
    ///
    /// It is an error if the view reaches past the span.
    pub fn view_with_strides<const RANK: usize>(
        &self,
        shape: [usize; RANK],
        strides: [isize; RANK],
    ) -> Result<Strided<&Self, RANK>> {
        let len = self.len();
        let too_long =
            || Error::invalid(format!("the shape {shape:?} with strides {strides:?} exceeds {len} elements"));
        Ok(Strided { span: self, layout: Layout::strided(len, shape, strides).ok_or_else(too_long)? })
    }

    /// As [`Span::view_with_strides`], for a kernel to write.
    ///
    /// So that no two positions share an element, each stride must be longer than all the shorter axes together reach.
    pub fn view_mut_with_strides<const RANK: usize>(
        &mut self,
        shape: [usize; RANK],
        strides: [isize; RANK],
    ) -> Result<Strided<&mut Self, RANK>> {
        let layout = self.view_with_strides(shape, strides)?.layout;
        if layout.may_overlap() {
            let message = format!("a view with the shape {shape:?} and strides {strides:?} may overlap itself");
            return Err(Error::invalid(format!("{message}, so it can only be read")));
        }
        Ok(Strided { span: self, layout })
    }
}

impl<S, const RANK: usize> Strided<S, RANK> {
    /// The length of each axis.
    pub fn shape(&self) -> [usize; RANK] {
        self.layout.shape()
    }

    /// The distance in elements between neighbours along each axis.
    pub fn strides(&self) -> [isize; RANK] {
        self.layout.strides()
    }

    /// The number of positions.
    pub fn len(&self) -> usize {
        self.layout.count()
    }

    /// Whether some axis has no length.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The part whose indices along `axis` are in `range`. It is an error if either is out of bounds.
    pub fn slice(self, axis: usize, range: impl RangeBounds<usize> + Debug) -> Result<Self> {
        let layout = self.layout.slice(axis, &range);
        self.with(layout, format_args!("take {range:?} of axis {axis}"))
    }

    /// Every `step`th index along `axis`. A negative step goes backwards from the last, and zero is an error.
    pub fn step(self, axis: usize, step: isize) -> Result<Self> {
        let layout = self.layout.step(axis, step);
        self.with(layout, format_args!("step by {step} along axis {axis}"))
    }

    /// The view whose axis `i` is this one's `axes[i]`. It is an error unless that names each axis once.
    pub fn permute(self, axes: [usize; RANK]) -> Result<Self> {
        let layout = self.layout.permute(axes);
        self.with(layout, format_args!("make the permutation {axes:?}"))
    }

    /// The view with its axes in the opposite order.
    pub fn transpose(self) -> Self {
        Strided { layout: self.layout.transpose(), ..self }
    }

    /// The part at `index` along `axis`, without that axis. It is an error if either is out of bounds.
    pub fn index_axis<const LOWER: usize>(self, axis: usize, index: usize) -> Result<Strided<S, LOWER>> {
        let layout = self.layout.index_axis(axis, index);
        self.with(layout, format_args!("take index {index} of axis {axis}"))
    }

    /// The view with new outer axes of length one, up to `HIGHER` in all.
    pub fn with_outer_axes<const HIGHER: usize>(self) -> Strided<S, HIGHER> {
        const { assert!(HIGHER >= RANK, "the view has more axes than that already") };
        Strided { span: self.span, layout: self.layout.with_outer_axes() }
    }

    /// `layout` is derived from this view's, by an attempt to do `what`.
    fn with<const OTHER: usize>(self, layout: Option<Layout<OTHER>>, what: Arguments) -> Result<Strided<S, OTHER>> {
        let shape = self.shape();
        let layout =
            layout.ok_or_else(|| Error::invalid(format!("cannot {what} in a view with the shape {shape:?}")))?;
        Ok(Strided { span: self.span, layout })
    }

    /// The span, its range from the view's lowest element to its highest, and the layout within that range.
    #[doc(hidden)]
    pub fn into_parts(self) -> (S, Range<usize>, Layout<RANK>) {
        let (covered, layout) = self.layout.trim();
        (self.span, covered, layout)
    }
}

impl<'a, T, const RANK: usize> Strided<&'a Span<T>, RANK> {
    /// The view repeated along new outer axes, and along its axes of length one, as in NumPy.
    ///
    /// It is an error if another of its axes differs in length from its counterpart at the end of `shape`.
    pub fn broadcast<const HIGHER: usize>(self, shape: [usize; HIGHER]) -> Result<Strided<&'a Span<T>, HIGHER>> {
        self.with(self.layout.broadcast(shape), format_args!("broadcast to {shape:?}"))
    }

    /// The elements from the view's lowest to its highest, with any between them that it skips.
    pub fn into_span(self) -> &'a Span<T> {
        let (span, covered, _) = self.into_parts();
        &span[covered]
    }
}

impl<'a, T, const RANK: usize> Strided<&'a mut Span<T>, RANK> {
    /// The elements from the view's lowest to its highest, with any between them that it skips.
    pub fn into_span(self) -> &'a mut Span<T> {
        let (span, covered, _) = self.into_parts();
        &mut span[covered]
    }

    /// The same view for one launch, which leaves this one for the next.
    pub fn reborrow(&mut self) -> Strided<&mut Span<T>, RANK> {
        Strided { span: self.span, layout: self.layout }
    }
}
