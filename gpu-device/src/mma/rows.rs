//! Reductions along the rows of fragments that lie side by side. Four neighbouring lanes hold each row.

use super::Accumulator;
use crate::{marker, warp};

/// The greatest sum in each of this lane's two rows: row `lane / 4`, and the eighth below that. Any number wins over
/// NaN. The whole warp calls it.
///
/// ```
/// use warploom::{mma, prelude::*};
///
/// #[kernel(block = 32)]
/// fn rows(out: &[Slot<[f32; 2]>]) {
///     let sums = [0, 8].map(|left| mma::Accumulator::from_fn(|row, column| (row * (left + column)) as f32));
///     let (maxima, totals) = (mma::row_maxima(&sums), mma::row_sums(&sums));
///     if warp::lane() % 4 == 0 {
///         (0..2).for_each(|half| out[warp::lane() / 4 + 8 * half].set([maxima[half], totals[half]]));
///     }
/// }
///
/// let gpu = Device::open()?;
/// let mut out = gpu.zeros(16)?;
/// rows::launch(&gpu, Grid::blocks(1), &mut out)?;
/// assert_eq!(out.to_vec()?[10], [150.0, 1200.0]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[inline(always)]
pub fn row_maxima(fragments: &[Accumulator]) -> [f32; 2] {
    reduce(fragments, f32::NEG_INFINITY, f32::max)
}

/// The total of each of this lane's two rows, as in [`row_maxima`]. The whole warp calls it.
#[inline(always)]
pub fn row_sums(fragments: &[Accumulator]) -> [f32; 2] {
    reduce(fragments, 0.0, |a, b| a + b)
}

#[inline(always)]
fn reduce(fragments: &[Accumulator], of_none: f32, combine: impl Fn(f32, f32) -> f32) -> [f32; 2] {
    let Some((&Accumulator(mut chains), rest)) = fragments.split_first() else { return [of_none; 2] };
    for Accumulator(sums) in rest {
        marker::unroll(0);
        chains = core::array::from_fn(|index| combine(chains[index], sums[index]));
    }
    let mut rows = [combine(chains[0], chains[1]), combine(chains[2], chains[3])];
    for distance in [1, 2] {
        marker::unroll(0);
        let others = [warp::shuffle_xor(rows[0], distance), warp::shuffle_xor(rows[1], distance)];
        rows = [combine(rows[0], others[0]), combine(rows[1], others[1])];
    }
    rows
}
