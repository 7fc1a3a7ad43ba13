//! Which block computes which tile, and when.

use super::hopper::{TILE_K, TILE_M, TILE_N};
use std::num::NonZero;
use warploom::{cluster, prelude::*};

/// The top left corner of part of the result.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub(super) row: i32,
    pub(super) column: i32,
}

/// The result, cut into one *patch* of tiles for each iteration of a cluster.
///
/// Patches are numbered down the columns of one horizontal band after another. Those that run at once then form a
/// near square, which needs the fewest rows of `a` and columns of `b` in L2.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    rows: u32,
    columns: NonZero<u32>,
    /// The rows of patches in a band.
    band: NonZero<u32>,
    steps: NonZero<u32>,
}

impl Plan {
    /// `None` if a size is zero, or the patches are too many to number.
    pub(super) fn new([m, n, k]: [usize; 3], cluster: usize, band: usize) -> Option<Plan> {
        let count = |length: usize, part: usize| NonZero::new(u32::try_from(length.div_ceil(part)).ok()?);
        let (rows, columns) = (count(m, TILE_M * cluster)?, count(n, TILE_N)?);
        i32::try_from(rows.checked_mul(columns)?.get()).ok()?;
        let band = count(band, TILE_M * cluster)?.min(rows);
        Some(Plan { rows: rows.get(), columns, band, steps: count(k, TILE_K)? })
    }

    #[inline]
    pub(super) fn patches(self) -> u32 {
        self.rows * self.columns.get()
    }

    /// The stages that make up one tile. There is at least one.
    #[inline]
    pub(super) fn steps(self) -> u32 {
        self.steps.get()
    }

    /// How many tiles the running block computes.
    #[device]
    pub(super) fn iterations(self) -> u32 {
        self.patches().saturating_sub(cluster::index().x as u32).div_ceil(clusters())
    }

    /// The running block's tile in that iteration.
    #[device]
    pub(super) fn tile(self, iteration: u32) -> Corner {
        let patch = iteration * clusters() + cluster::index().x as u32;
        let band = patch / self.columns / self.band;
        let top = band * self.band.get();
        // The last band may be lower.
        let (height, within) = ((self.rows - top).min(self.band.get()).max(1), patch - top * self.columns.get());
        let (row, column) = (top + within % height, within / height);
        // Every other band runs backwards, to start on the columns of `b` that the one before left in L2.
        let column = if band.is_multiple_of(2) { column } else { self.columns.get() - 1 - column };
        let row = row as usize * cluster::size().x + cluster::block_rank();
        Corner { row: (row * TILE_M) as i32, column: (column as usize * TILE_N) as i32 }
    }
}

#[device]
fn clusters() -> u32 {
    (cluster::count().x as u32).max(1)
}
