//! Which block computes which tile, and when.

use super::divisor::Divisor;
use super::problem::Problem;
use warploom::{Error, Result};

/// The fewest rows or columns of the result across one band.
const BAND: u32 = 2048;
/// A band is broader if this much of L2 holds its part of one factor, which spares reads of the other.
const CACHED_BYTES: u32 = 12 << 20;
/// Hopper deals clusters to its GPCs in turn, and the SMs of a GPC share a read of L2 that they make together.
const GPCS: u32 = 8;

/// The top left corner of part of the output.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub(super) layer: u32,
    pub(super) row: u32,
    pub(super) column: u32,
}

/// The rows and columns of the output that a cluster computes in one turn.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    pub(super) height: u32,
    pub(super) width: u32,
    /// Whether its blocks multicast the left factor, so that each reads its own part of the right one.
    pub(super) shares_left: bool,
}

/// The output, cut into patches.
///
/// Patches are numbered across one band after another. Those that run at once then form a near square, which needs the
/// least of both factors in L2. A band's *lines* are its rows of patches, or if the left factor is multicast, its
/// columns. In all but the last band, their number divides [`GPCS`] or is a multiple of it. So the clusters of a GPC
/// tend to get the same line, and read the same part of the factor that is not multicast.
#[derive(Clone, Copy)]
pub(super) struct Order {
    pub(super) patches: u32,
    in_layer: Divisor,
    in_band: Divisor,
    /// The last band may have fewer lines than the others.
    band_lines: Divisor,
    last_band_lines: Divisor,
    in_line: u32,
    last_band: u32,
}

impl Order {
    pub(super) fn new(problem: Problem, patch: Patch) -> Result<Order> {
        let (rows, columns) = (problem.m.div_ceil(patch.height), problem.n.div_ceil(patch.width));
        let patches = [columns, problem.batches, problem.splits.get()].into_iter().try_fold(rows, u32::checked_mul);
        let patches = patches
            .filter(|&patches| patches < 1 << 31)
            .ok_or_else(|| Error::invalid_input("the product has 2³¹ tiles or more"))?;
        let (lines, in_line, breadth) =
            if patch.shares_left { (columns, rows, patch.width) } else { (rows, columns, patch.height) };
        let most = (BAND.max(CACHED_BYTES / 128 / problem.steps) / breadth).min(lines);
        let band_lines = if most < GPCS { 1 << most.ilog2() } else { most / GPCS * GPCS };
        let last_band = (lines - 1) / band_lines;
        let [in_layer, in_band, band_lines, last_band_lines] =
            [rows * columns, band_lines * in_line, band_lines, lines - last_band * band_lines].map(Divisor::new);
        Ok(Order { patches, in_layer, in_band, band_lines, last_band_lines, in_line, last_band })
    }

    /// `patch` is the one that it was made with.
    #[inline(always)]
    pub(super) fn corner(self, number: u32, patch: Patch) -> Corner {
        let (layer, number) = self.in_layer.divide(number);
        let (band, within) = self.in_band.divide(number);
        let (along, line) = if band == self.last_band { self.last_band_lines } else { self.band_lines }.divide(within);
        // Every other band runs backwards, to start on what the one before left in L2.
        let along = if band.is_multiple_of(2) { along } else { self.in_line - 1 - along };
        let line = band * self.band_lines.get() + line;
        let (row, column) = if patch.shares_left { (along, line) } else { (line, along) };
        Corner { layer, row: row * patch.height, column: column * patch.width }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::operand::Operand;
    use std::collections::BTreeSet;

    #[test]
    fn each_patch_comes_once() -> Result<()> {
        let buffer = warploom::Device::simulator()?.zeros::<warploom::bf16>(8)?;
        let operand = Operand::in_place(buffer.view([1, 1, 8])?, false).unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let [batches, m, n, k] = [3, 9000, 9000, 4000].map(|most| rng.u32(1..=most));
            let problem = Problem::new([batches, m, n].map(|n| n as usize), k as usize, &operand, &[operand; 2]);
            let patch = Patch { height: 128 * rng.u32(1..=2), width: 32 * rng.u32(4..=8), shares_left: rng.bool() };
            let order = Order::new(problem, patch)?;
            let corners = BTreeSet::from_iter((0..order.patches).map(|number| {
                let Corner { layer, row, column } = order.corner(number, patch);
                assert!(layer < batches && row < m && column < n);
                assert!(row.is_multiple_of(patch.height) && column.is_multiple_of(patch.width));
                [layer, row, column]
            }));
            assert_eq!(corners.len() as u32, batches * m.div_ceil(patch.height) * n.div_ceil(patch.width));
        }
        Ok(())
    }
}
