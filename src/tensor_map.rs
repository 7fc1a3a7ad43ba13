//! The host's half of a bulk tensor copy.

use crate::passing::pass;
use crate::{Matrix, Result, Span, tma};
use gpu_runtime::launch::{Arguments, EncodedMap, TensorLayout, TensorNumber};
use std::{any::TypeId, fmt};

/// Describes a span as a tensor of `RANK` axes, from 1 to 5, for a kernel's [`&tma::Source<M, RANK>`](tma::Source).
///
/// It borrows the span, and a launch that takes it counts as reading the span: it is ordered with other work on
/// that memory, and keeps it alive. Making one does not involve the GPU, so one for each launch is fine.
///
/// ```
/// use warploom::{TensorMap, Tile, prelude::*};
///
/// let gpu = Device::open()?;
/// let values = gpu.zeros::<f32>(100 * 40)?;
/// assert!(TensorMap::<Tile<f32, 64, 32>>::new(&values, [100, 40]).is_ok());
/// // Rows must start at multiples of 16 bytes.
/// assert!(TensorMap::<Tile<f32, 64, 32>>::new(&values, [100, 39]).is_err());
/// assert!(TensorMap::<Tile<f32, 64, 32>>::with_strides(&values, [100, 39], [40, 1]).is_ok());
/// # Ok::<(), warploom::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct TensorMap<'a, M: Matrix, const RANK: usize = 2> {
    span: &'a Span<M::Element>,
    encoded: EncodedMap,
}

/// As [`TensorMap`], for a kernel's [`&tma::Destination<M, RANK>`](tma::Destination). A launch counts as writing.
///
/// Its rows must also end at multiples of 16 bytes, since the hardware stores no less.
pub struct TensorMapMut<'a, M: Matrix, const RANK: usize = 2> {
    span: &'a mut Span<M::Element>,
    encoded: EncodedMap,
}

impl<'a, M: Matrix, const RANK: usize> TensorMap<'a, M, RANK> {
    /// The columns that one copy moves, and the swizzle. Each constructor names it, so that an error points at its
    /// caller.
    const PANEL: (usize, usize) = {
        let element = size_of::<M::Element>();
        assert!(matches!(RANK, 1..=5), "a tensor has 1 to 5 axes");
        assert!(matches!(element, 1 | 2 | 4 | 8), "a tensor's elements have 1, 2, 4 or 8 bytes");
        let (columns, swizzle) = gpu_device::panel_and_swizzle::<M>();
        assert!(matches!((M::ROWS, columns), (1..=256, 1..=256)), "a copy moves 1 to 256 rows of 1 to 256 elements");
        assert!((columns * element).is_multiple_of(16), "a copy moves rows that are multiples of 16 bytes");
        assert!(RANK > 1 || M::ROWS == 1, "a tensor of one axis is copied as `[[T; N]; 1]`");
        (columns, swizzle)
    };

    /// Maps the start of `span` as a dense tensor of that `size`, outermost axis first: `[rows, columns]`.
    ///
    /// # Errors
    ///
    /// Unless each axis has 1 to 2³¹ elements, the span holds them all, and it and every row start at a multiple of
    /// 16 bytes.
    pub fn new(span: &'a Span<M::Element>, size: [usize; RANK]) -> Result<Self> {
        let _ = TensorMap::<M, RANK>::PANEL;
        Self::with_strides(span, size, dense(size))
    }

    /// As [`new`](Self::new), with the distance in elements between neighbours along each axis. The last is 1.
    pub fn with_strides(span: &'a Span<M::Element>, size: [usize; RANK], strides: [usize; RANK]) -> Result<Self> {
        let _ = TensorMap::<M, RANK>::PANEL;
        Ok(Self { encoded: encode::<M, RANK>(span, size, strides, false)?, span })
    }
}

impl<'a, M: Matrix, const RANK: usize> TensorMapMut<'a, M, RANK> {
    /// As [`TensorMap::new`].
    pub fn new(span: &'a mut Span<M::Element>, size: [usize; RANK]) -> Result<Self> {
        let _ = TensorMap::<M, RANK>::PANEL;
        Self::with_strides(span, size, dense(size))
    }

    /// As [`TensorMap::with_strides`].
    pub fn with_strides(span: &'a mut Span<M::Element>, size: [usize; RANK], strides: [usize; RANK]) -> Result<Self> {
        let _ = TensorMap::<M, RANK>::PANEL;
        Ok(Self { encoded: encode::<M, RANK>(span, size, strides, true)?, span })
    }

    /// The same map for one launch, which leaves this one for the next.
    pub fn reborrow(&mut self) -> TensorMapMut<'_, M, RANK> {
        TensorMapMut { span: self.span, encoded: self.encoded }
    }
}

fn dense<const RANK: usize>(size: [usize; RANK]) -> [usize; RANK] {
    std::array::from_fn(|axis| size[axis + 1..].iter().fold(1, |stride: usize, &inner| stride.saturating_mul(inner)))
}

fn encode<M: Matrix, const RANK: usize>(
    span: &Span<M::Element>,
    size: [usize; RANK],
    strides: [usize; RANK],
    writable: bool,
) -> Result<EncodedMap> {
    let (columns, swizzle) = TensorMap::<M, RANK>::PANEL;
    let number = match TypeId::of::<M::Element>() {
        _ if !writable => TensorNumber::Unsigned,
        id if id == TypeId::of::<i32>() => TensorNumber::Signed,
        id if id == TypeId::of::<f32>() || id == TypeId::of::<crate::f16>() => TensorNumber::Float,
        id if id == TypeId::of::<crate::bf16>() => TensorNumber::BrainFloat,
        _ => TensorNumber::Unsigned,
    };
    TensorLayout { size: &size, strides: &strides, panel: [M::ROWS, columns], swizzle, number, writable }.encode(span)
}

pass! {
    [M: Matrix, const RANK: usize] tma::Source<M, RANK> => TensorMap<'a, M, RANK>,
        |arguments, map| arguments.reads_through(&map.encoded, map.span),
        arguments.no_value::<EncodedMap>();
    [M: Matrix, const RANK: usize] tma::Destination<M, RANK> => TensorMapMut<'a, M, RANK>,
        |arguments, map| arguments.writes_through(&map.encoded, map.span),
        arguments.no_value::<EncodedMap>();
}

impl<M: Matrix, const RANK: usize> fmt::Debug for TensorMap<'_, M, RANK> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TensorMap").field(&self.span).finish()
    }
}

impl<M: Matrix, const RANK: usize> fmt::Debug for TensorMapMut<'_, M, RANK> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TensorMapMut").field(&self.span).finish()
    }
}
