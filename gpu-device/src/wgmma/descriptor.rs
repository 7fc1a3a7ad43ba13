//! Where a factor lies in shared memory, in the 64 bits that `wgmma` takes.

use crate::marker::{self, Operation};
use crate::mma::{Element, Half};
use crate::tile::{self, CHUNK, Matrix};
use crate::{Slot, Tile};
use core::marker::PhantomData;

/// Part of a [`Tile`] as a factor: `EXTENT` along M or N, by [`T::K`](Element::K).
///
/// [`Accumulator::mma`](super::Accumulator::mma) fixes `EXTENT`, so it is seldom written.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor<'tile, T, const EXTENT: usize, const MN_MAJOR: bool>(pub(super) u64, PhantomData<&'tile Slot<T>>);

impl<'tile, T: Element, const EXTENT: usize> Descriptor<'tile, T, EXTENT, false> {
    /// The factor whose top left corner is at `row` and `column` of a tile that has K along its rows, as a row-major
    /// left factor does.
    ///
    /// # Panics
    ///
    /// Unless the tile is in shared memory and holds all of it, `row` is a multiple of 8, and `column` of `T::K`.
    #[inline(always)]
    #[track_caller]
    pub fn k_major<const ROWS: usize, const COLUMNS: usize>(
        tile: &'tile Slot<Tile<T, ROWS, COLUMNS>>,
        row: usize,
        column: usize,
    ) -> Self {
        const { assert!(EXTENT <= ROWS && T::K <= COLUMNS, "the tile is smaller than the factor") };
        assert!(row <= ROWS - EXTENT && column <= COLUMNS - T::K, "the factor at {row}, {column} overruns its tile");
        let aligned = row.is_multiple_of(8) && column.is_multiple_of(T::K);
        assert!(aligned, "a K-major factor starts at a multiple of 8 rows and of 32 bytes, not at {row}, {column}");
        Descriptor(encode(tile, row, column, false), PhantomData)
    }
}

impl<'tile, T: Half, const EXTENT: usize> Descriptor<'tile, T, EXTENT, true> {
    /// The factor whose top left corner is at `row` and `column` of a tile that has K down its rows, as a row-major
    /// right factor does.
    ///
    /// # Panics
    ///
    /// Unless the tile is in shared memory and holds all of it, `row` is a multiple of 8, and `column` starts a panel.
    #[inline(always)]
    #[track_caller]
    pub fn mn_major<const ROWS: usize, const COLUMNS: usize>(
        tile: &'tile Slot<Tile<T, ROWS, COLUMNS>>,
        row: usize,
        column: usize,
    ) -> Self {
        const { assert!(T::K <= ROWS && EXTENT <= COLUMNS, "the tile is smaller than the factor") };
        assert!(row <= ROWS - T::K && column <= COLUMNS - EXTENT, "the factor at {row}, {column} overruns its tile");
        let (panel, _) = tile::panel_and_swizzle::<Tile<T, ROWS, COLUMNS>>();
        let aligned = row.is_multiple_of(8) && column.is_multiple_of(panel);
        assert!(aligned, "an MN-major factor starts at a multiple of 8 rows and at a panel, not at {row}, {column}");
        Descriptor(encode(tile, row, column, true), PhantomData)
    }
}

/// From bit 0 the start, from bit 16 the "leading" offset and from bit 32 the "stride", all in chunks; from bit 62 the
/// swizzle. The hardware swizzles each address that it computes, so the start is that of a plain layout.
#[inline(always)]
#[track_caller]
pub(super) fn encode<M: Matrix>(tile: &Slot<M>, row: usize, column: usize, mn_major: bool) -> u64 {
    let (next_panel, next_eight_rows) = (M::ROWS * M::PANEL, 8 * M::PANEL);
    let (leading, stride) =
        if mn_major && M::SWIZZLE == 0 { (next_eight_rows, next_panel) } else { (next_panel, next_eight_rows) };
    let swizzle: u64 = match M::SWIZZLE {
        128 => 1,
        64 => 2,
        32 => 3,
        _ => 0,
    };
    // In a cluster, the address has the block's rank above these bits.
    let start = tile::address(tile) as u32 % (1 << 18) / CHUNK as u32;
    let low = start + ((tile::unswizzled::<M>(row, column) / CHUNK) | (leading / CHUNK) << 16) as u32;
    // Were LLVM to see the halves joined, it would move from one descriptor to the next by 64-bit additions.
    const JOIN: &Operation = &Operation::new("mov.b64 $0, {$1, $2};", "=l,r,r", Operation::PURE);
    // SAFETY: it only moves numbers.
    let [descriptor] = unsafe { marker::operate(JOIN, [low.into(), (stride / CHUNK) as u64 | swizzle << 30]) };
    descriptor
}
