//! Matrices in shared memory, laid out as the tensor cores and the copy engine want them.

use crate::{Slot, window};
use bytemuck::{Pod, Zeroable};

/// The bytes that a swizzle keeps together, and that one lane of `ldmatrix` addresses.
pub(crate) const CHUNK: usize = 16;

/// A matrix for `#[shared]` memory, swizzled so that reading down a column has no bank conflicts.
///
/// Its columns are split into panels, which lie one after another. A panel is as wide as can be: 128, 64 or 32 bytes,
/// with CUDA's swizzle of that name, or else 16 bytes with none. [`tma`](crate::tma), [`wgmma`](crate::wgmma) and
/// [`mma`](crate::mma) all take the layout from the type, so they cannot disagree; threads use [`Slot::at`].
///
/// `ROWS` is a multiple of 8, and a row a multiple of 16 bytes. A tile must be aligned to eight rows of a panel,
/// which a `#[shared]` tile or array of tiles always is.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Tile<T, const ROWS: usize, const COLUMNS: usize>([[T; COLUMNS]; ROWS]);

// SAFETY: it is an array of `T`.
unsafe impl<T: Pod, const ROWS: usize, const COLUMNS: usize> Zeroable for Tile<T, ROWS, COLUMNS> {}
// SAFETY: it is an array of `T`.
unsafe impl<T: Pod, const ROWS: usize, const COLUMNS: usize> Pod for Tile<T, ROWS, COLUMNS> {}

/// A matrix in shared memory: a swizzled [`Tile`], or a plain `[[T; COLUMNS]; ROWS]`.
///
/// The trait cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(message = "expected a `Tile` or an array of arrays, found `{Self}`")]
pub trait Matrix: Pod + sealed::Layout {
    /// The type of its elements.
    type Element: Pod;
    /// Its height.
    const ROWS: usize;
    /// Its width.
    const COLUMNS: usize;
}

pub(crate) mod sealed {
    pub trait Layout {
        /// The bytes in one row of a panel.
        const PANEL: usize;
        /// The bytes within which chunks are shuffled, or 0.
        const SWIZZLE: usize;
        const IS_TILE: bool;
    }
}

impl<T: Pod, const ROWS: usize, const COLUMNS: usize> Matrix for Tile<T, ROWS, COLUMNS> {
    type Element = T;
    const ROWS: usize = ROWS;
    const COLUMNS: usize = COLUMNS;
}

impl<T, const ROWS: usize, const COLUMNS: usize> sealed::Layout for Tile<T, ROWS, COLUMNS> {
    const PANEL: usize = {
        let row = size_of::<[T; COLUMNS]>();
        assert!(matches!(size_of::<T>(), 1 | 2 | 4 | 8 | 16), "a tile's elements have 1, 2, 4, 8 or 16 bytes");
        assert!(ROWS > 0 && ROWS.is_multiple_of(8), "a tile has a multiple of 8 rows");
        assert!(row > 0 && row.is_multiple_of(CHUNK), "a tile's row is a multiple of 16 bytes");
        1 << (row | 128).trailing_zeros()
    };
    const SWIZZLE: usize = if Self::PANEL == CHUNK { 0 } else { Self::PANEL };
    const IS_TILE: bool = true;
}

impl<T: Pod, const ROWS: usize, const COLUMNS: usize> Matrix for [[T; COLUMNS]; ROWS] {
    type Element = T;
    const ROWS: usize = ROWS;
    const COLUMNS: usize = COLUMNS;
}

impl<T, const ROWS: usize, const COLUMNS: usize> sealed::Layout for [[T; COLUMNS]; ROWS] {
    const PANEL: usize = size_of::<[T; COLUMNS]>();
    const SWIZZLE: usize = 0;
    const IS_TILE: bool = false;
}

/// The byte at which an element would lie with no swizzle.
#[inline(always)]
pub(crate) fn unswizzled<M: Matrix>(row: usize, column: usize) -> usize {
    let byte = column * size_of::<M::Element>();
    (byte / M::PANEL * M::ROWS + row) * M::PANEL + byte % M::PANEL
}

#[inline(always)]
#[track_caller]
pub(crate) fn check<M: Matrix>(row: usize, column: usize) {
    assert!(row < M::ROWS && column < M::COLUMNS, "row {row}, column {column} is outside the matrix");
}

/// The byte at which an element lies.
#[inline(always)]
pub(crate) fn swizzled<M: Matrix>(row: usize, column: usize) -> usize {
    let byte = column * size_of::<M::Element>();
    // The number of the 128-byte line says how its chunks are permuted.
    let swizzle = if M::SWIZZLE == 0 { 0 } else { row * M::PANEL / 128 % (M::PANEL / CHUNK) * CHUNK };
    (byte / M::PANEL * M::ROWS + row) * M::PANEL + ((byte % M::PANEL) ^ swizzle)
}

/// The shared address of a whole matrix, for hardware that applies the swizzle to addresses.
#[inline(always)]
#[track_caller]
pub(crate) fn address<M: Matrix>(matrix: &Slot<M>) -> u64 {
    window::shared(matrix, const { if M::SWIZZLE == 0 { 128 } else { 8 * M::SWIZZLE } })
}

impl<M: Matrix> Slot<M> {
    /// The element in that row and column.
    ///
    /// # Panics
    ///
    /// If it is outside the matrix.
    #[inline(always)]
    #[track_caller]
    pub fn at(&self, row: usize, column: usize) -> &Slot<M::Element> {
        check::<M>(row, column);
        // SAFETY: the swizzle moves whole elements within one row of a panel, so this is an element of the matrix.
        unsafe { &*self.as_ptr().byte_add(swizzled::<M>(row, column)).cast() }
    }

    /// The `N` elements of a row that start at `column`. They span 16 bytes or a smaller power of two.
    ///
    /// # Panics
    ///
    /// If they are outside the matrix, or `column` is no multiple of `N`.
    #[inline(always)]
    #[track_caller]
    pub fn chunk<const N: usize>(&self, row: usize, column: usize) -> &Slot<[M::Element; N]> {
        const {
            assert!(CHUNK.is_multiple_of(size_of::<[M::Element; N]>()), "a chunk has 1, 2, 4, 8 or 16 bytes");
            assert!(M::COLUMNS.is_multiple_of(N), "a row must hold a whole number of chunks");
        }
        assert!(
            column.is_multiple_of(N),
            "a chunk cannot start at column {column}, which is no multiple of its length"
        );
        // SAFETY: by the checks they end within the row and within 16 bytes that the swizzle keeps together.
        unsafe { &*self.at(row, column).as_ptr().cast() }
    }
}

impl<T: Pod, const ROWS: usize, const COLUMNS: usize> Slot<Tile<T, ROWS, COLUMNS>> {
    /// The tile as equal parts that are tiles themselves: groups of panels, or of rows if it has one panel.
    #[inline(always)]
    pub fn split<const HEIGHT: usize, const WIDTH: usize>(&self) -> &[Slot<Tile<T, HEIGHT, WIDTH>>] {
        use sealed::Layout;
        let parts = const {
            let panel = Tile::<T, ROWS, COLUMNS>::PANEL;
            assert!(
                Tile::<T, HEIGHT, WIDTH>::PANEL == panel,
                "the parts of a tile must have panels as wide as its own"
            );
            assert!(ROWS.is_multiple_of(HEIGHT) && COLUMNS.is_multiple_of(WIDTH), "the parts must divide the tile");
            assert!(HEIGHT == ROWS || size_of::<[T; COLUMNS]>() == panel, "only a tile of one panel splits by rows");
            ROWS / HEIGHT * (COLUMNS / WIDTH)
        };
        // SAFETY: the parts are the same elements, one after another.
        unsafe { core::slice::from_raw_parts(self.as_ptr().cast(), parts) }
    }
}

/// What a tensor map must know of the matrix that it copies.
#[doc(hidden)]
pub const fn panel_and_swizzle<M: Matrix>() -> (usize, usize) {
    (M::PANEL / size_of::<M::Element>(), M::SWIZZLE)
}
