//! The producer of Hopper's product.

use super::order::Corner;
use super::problem::Problem;
use super::tiling::{HEIGHT, NARROW, shares_right};
use crate::matrix::input::Tiled;
use warploom::pipeline::Producer;
use warploom::prelude::*;
use warploom::tma::Source;

/// Along M or N. One copy moves this much of a stage, whichever way the factor lies.
const PIECE: usize = 64;
/// The same for a left factor of few rows.
const STRIP: usize = 16;

pub(super) type Piece<T> = <T as Tiled>::Stage<PIECE>;
pub(super) type Strip<T> = <T as Tiled>::Stage<STRIP>;
pub(super) type Stage<T, U, const WIDTH: usize> = (<T as Tiled>::Stage<HEIGHT>, <U as Tiled>::Stage<WIDTH>);

pub(super) struct Loader<'a, T: Tiled, U: Tiled> {
    pub(super) left: &'a Source<Piece<T>, 3>,
    /// The left factor again.
    pub(super) strips: &'a Source<Strip<T>, 3>,
    pub(super) right: [&'a Source<Piece<U>, 3>; 2],
    pub(super) problem: Problem,
    /// The columns of a stage that come from each right factor.
    pub(super) width: usize,
    /// It counts only the first lap.
    pub(super) stages_loaded: u32,
}

impl<T: Tiled, U: Tiled> Loader<'_, T, U> {
    /// Fills the stages of the tile at `corner`.
    #[device]
    pub(super) fn load_tile<const WIDTH: usize, const STAGES: usize>(
        &mut self,
        ring: &mut Producer<Stage<T, U, WIDTH>, STAGES, true>,
        corner: Corner,
    ) {
        let &mut Loader { left, strips, right, problem, width, .. } = self;
        let ((batch, steps), mn_major) = (problem.layer(corner.layer), problem.mn_major::<T>());
        let (left_batch, right_batches) = problem.batches_for(batch);
        // The copy engine is slow to make zeros. For a thin factor, those from the first lap stay in the stages.
        let is_thin = WIDTH <= NARROW && problem.m < PIECE as u32 + STRIP as u32 && !mn_major.left;
        #[unroll(1)]
        for step in steps {
            let at = |is_mn_major: bool, batch: u32, start: u32, offset: usize| {
                // Rounding changes nothing, and shows the compiler that the copy is aligned.
                let (mn, k) = ((start + offset as u32) / STRIP as u32 * STRIP as u32, step * T::STAGE_DEPTH as u32);
                if is_mn_major { [batch, k, mn] } else { [batch, mn, k] }.map(u32::cast_signed)
            };
            let of_left = |piece| (left, at(mn_major.left, left_batch, corner.row, piece * PIECE));
            let of_right = |piece| {
                let (source, batch) =
                    if piece * PIECE < width { (right[0], right_batches[0]) } else { (right[1], right_batches[1]) };
                (source, at(mn_major.right, batch, corner.column, piece * PIECE % width))
            };
            let (left_stage, right_stage) = ring.wait_free();
            if shares_right(WIDTH) {
                right_stage.load_multicast(of_right);
                left_stage.load_pieces(of_left);
                continue;
            }
            right_stage.load_pieces(of_right);
            if is_thin && self.stages_loaded == STAGES as u32 {
                let count = (problem.m as usize).div_ceil(STRIP).min(HEIGHT / STRIP);
                left_stage.load_first_pieces(count, |strip| (strips, at(false, left_batch, 0, strip * STRIP)));
            } else {
                left_stage.load_multicast(of_left);
                self.stages_loaded += u32::from(is_thin);
            }
        }
    }
}
