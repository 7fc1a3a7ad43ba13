//! Chooses the width of the tiles and the parts of K, so that a product of any shape fills the GPU.

use super::problem::Problem;
use crate::matrix::Form;
use warploom::{Device, Queue};

pub(super) const HEIGHT: usize = 128;
/// The blocks in a cluster on Hopper.
pub(super) const CLUSTER: usize = 2;
/// The width that writes bare sums, and that the portable kernel has.
pub(super) const NARROW: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Tiling {
    /// The sums across a tile. With two right factors, each has half.
    pub(super) width: usize,
    pub(super) splits: u32,
}

/// A width, and the cycles that a Hopper GPU takes for one stage of it. Narrow tiles wait for memory.
const STEP_CYCLES: [(usize, u64); 5] = [(256, 1024), (192, 790), (160, 730), (NARROW, NARROW_STEP_CYCLES), (64, 350)];
const NARROW_STEP_CYCLES: u64 = 590;
/// To finish a tile, for each of its columns.
const COLUMN_CYCLES: u64 = 3;
/// To allocate the partial sums and to launch the kernel that adds them up.
const SPLIT_CYCLES: u64 = 14_000;

/// The rows and the sums across that a cluster covers. Its two blocks share the larger of their factors' tiles.
#[inline(always)]
pub(super) const fn patch(width: usize, cluster: usize) -> [usize; 2] {
    if shares_right(width) { [cluster * HEIGHT, width] } else { [HEIGHT, cluster * width] }
}

#[inline(always)]
pub(super) const fn shares_right(width: usize) -> bool {
    width > HEIGHT
}

impl Tiling {
    /// Unless the output `is_in_place`, the tiles are narrow.
    pub(super) fn choose(queue: &dyn Queue, form: Form, problem: Problem, factors: usize, is_in_place: bool) -> Tiling {
        let multiprocessors = Device::of_queue(&queue).properties().multiprocessors;
        let cluster = if form == Form::Portable { 1 } else { CLUSTER };
        let clusters = (multiprocessors / cluster).max(1) as u64;
        let patches = |width: usize, factors: u64| {
            let [height, width] = patch(width, cluster).map(|length| length as u64);
            let (rows, columns) =
                (u64::from(problem.m).div_ceil(height), (u64::from(problem.n) * factors).div_ceil(width));
            (rows * columns).saturating_mul(problem.batches.into())
        };
        let cycles = |patches: u64, steps: u32, (width, step_cycles): (usize, u64)| {
            patches.div_ceil(clusters).saturating_mul(u64::from(steps) * step_cycles + width as u64 * COLUMN_CYCLES)
        };
        let (narrow, narrow_patches) = ((NARROW, NARROW_STEP_CYCLES), patches(NARROW, 1));
        let splits = (clusters / narrow_patches).clamp(1, problem.steps.div_ceil(4).into()) as u32;
        let split = cycles(narrow_patches * u64::from(splits), problem.steps.div_ceil(splits), narrow);
        let split =
            (split.saturating_mul(factors as u64).saturating_add(SPLIT_CYCLES), Tiling { width: NARROW, splits });

        let is_built = |width: usize| match form {
            Form::Hopper { .. } => factors == 1 || width.is_multiple_of(NARROW),
            Form::Portable => width == NARROW,
        };
        let whole = STEP_CYCLES.into_iter().filter(|&(width, _)| is_in_place && is_built(width)).map(|cost| {
            (cycles(patches(cost.0, factors as u64), problem.steps, cost), Tiling { width: cost.0, splits: 1 })
        });
        let fastest = whole.chain((splits > 1).then_some(split)).min_by_key(|&(cycles, _)| cycles);
        fastest.unwrap_or(split).1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::operand::Operand;

    /// `tests/matrices` relies on these shapes to reach each kernel on the simulator.
    #[test]
    fn each_width_suits_some_shape() -> warploom::Result<()> {
        let gpu = Device::simulator()?;
        let (buffer, multiprocessors) = (gpu.zeros::<warploom::bf16>(8)?, gpu.properties().multiprocessors);
        let operand = Operand::in_place(buffer.view([1, 1, 8])?, false).unwrap();
        for ([m, n, k], width, splits) in [
            ([500, 1000, 72], 256, 1),
            ([250, 1496, 72], 192, 1),
            ([130, 2552, 72], 160, 1),
            ([130, 1272, 136], 160, 1),
            ([260, 376, 584], 128, 1),
            ([20, 120, 650], 64, 1),
            ([20, 24, 4000], 128, 8),
        ] {
            let problem = Problem::new([1, m, n], k, &operand, &[operand; 2]);
            assert_eq!(
                Tiling::choose(&gpu, Form::Hopper { multiprocessors }, problem, 1, true),
                Tiling { width, splits }
            );
        }
        Ok(())
    }
}
