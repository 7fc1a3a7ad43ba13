//! Which block computes which tile, and when.

use super::problem::Problem;
use std::num::NonZero;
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
    in_layer: NonZero<u32>,
    in_band: NonZero<u32>,
    /// These three count patches.
    rows: u32,
    columns: u32,
    band_rows: u32,
}

impl Order {
    pub(super) fn new(problem: Problem, [height, width]: [u32; 2]) -> Result<Order> {
        let (rows, columns) = (problem.m.div_ceil(height), problem.n.div_ceil(width));
        let band = BAND.max(CACHED_BYTES / 128 / problem.steps);
        let order = || {
            let (in_layer, band_rows) = (NonZero::new(rows.checked_mul(columns)?)?, (band / height).min(rows));
            let patches = in_layer.get().checked_mul(problem.batches)?.checked_mul(problem.splits)?;
            i32::try_from(patches).ok()?;
            Some(Order { patches, in_layer, in_band: NonZero::new(band_rows * columns)?, rows, columns, band_rows })
        };
        order().ok_or_else(|| Error::invalid_input("the product has more than 2³¹ tiles"))
    }

    /// `[height, width]` are those that it was made with.
    #[inline(always)]
    pub(super) fn corner(self, patch: u32, [height, width]: [u32; 2]) -> Corner {
        let (layer, patch) = divide(patch, self.in_layer);
        let (band, within) = divide(patch, self.in_band);
        let top = band * self.band_rows;
        // The last band may be lower.
        let rows = (self.rows - top).min(self.band_rows).max(1);
        let (row, column) = (top + within % rows, within / rows);
        // Every other band runs backwards, to start on the columns that the one before left in L2.
        let column = if band.is_multiple_of(2) { column } else { self.columns - 1 - column };
        Corner { layer, row: row * height, column: column * width }
    }
}

/// A small product has one layer and one band, and would feel the latency of a division.
#[inline(always)]
fn divide(number: u32, divisor: NonZero<u32>) -> (u32, u32) {
    if number < divisor.get() { (0, number) } else { (number / divisor, number % divisor) }
}
