//! Which block computes which tile, and when.

use super::divisor::Divisor;
use super::problem::Problem;
use warploom::{Error, Result};

/// The fewest rows of the result in one band.
const BAND: u32 = 2048;
/// A band is taller if this much of L2 holds its rows of the left factor, which spares reads of the right one.
const CACHED_BYTES: u32 = 12 << 20;

/// The top left corner of part of the output.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub(super) layer: u32,
    pub(super) row: u32,
    pub(super) column: u32,
}

/// The output, cut into one *patch* for each turn of a cluster.
///
/// Patches are numbered down the columns of one horizontal band after another. Those that run at once then form a
/// near square, which needs the fewest rows of the left factor and columns of the right one in L2.
#[derive(Clone, Copy)]
pub(super) struct Order {
    pub(super) patches: u32,
    in_layer: Divisor,
    in_band: Divisor,
    /// These count patches. The last band may be lower than the others.
    band_rows: Divisor,
    last_band_rows: Divisor,
    columns: u32,
    last_band: u32,
}

impl Order {
    pub(super) fn new(problem: Problem, [height, width]: [u32; 2]) -> Result<Order> {
        let (rows, columns) = (problem.m.div_ceil(height), problem.n.div_ceil(width));
        let patches = [columns, problem.batches, problem.splits.get()].into_iter().try_fold(rows, u32::checked_mul);
        let patches = patches
            .filter(|&patches| patches < 1 << 31)
            .ok_or_else(|| Error::invalid_input("the product has more than 2³¹ tiles"))?;
        let band = BAND.max(CACHED_BYTES / 128 / problem.steps);
        let band_rows = (band / height).min(rows);
        let last_band = (rows - 1) / band_rows;
        let [in_layer, in_band, band_rows, last_band_rows] =
            [rows * columns, band_rows * columns, band_rows, rows - last_band * band_rows].map(Divisor::new);
        Ok(Order { patches, in_layer, in_band, band_rows, last_band_rows, columns, last_band })
    }

    /// `[height, width]` are those that it was made with.
    #[inline(always)]
    pub(super) fn corner(self, patch: u32, [height, width]: [u32; 2]) -> Corner {
        let (layer, patch) = self.in_layer.divide(patch);
        let (band, within) = self.in_band.divide(patch);
        let (column, row) = if band == self.last_band { self.last_band_rows } else { self.band_rows }.divide(within);
        // Every other band runs backwards, to start on the columns that the one before left in L2.
        let column = if band.is_multiple_of(2) { column } else { self.columns - 1 - column };
        Corner { layer, row: (band * self.band_rows.get() + row) * height, column: column * width }
    }
}
