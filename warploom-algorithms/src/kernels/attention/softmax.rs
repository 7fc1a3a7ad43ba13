//! The softmax of 16 rows of scores that come a few columns at a time.
//!
//! A softmax is the same whatever is taken off a row's scores, as long as the weights stay in range. So each row keeps
//! its shift from the scores before, and the maxima are worked out only if the new weights turn out large. That is
//! seldom, and only then must the results so far be rescaled.

use super::Problem;
use std::array::from_fn;
use warploom::mma::{self, A, Accumulator, Half};
use warploom::prelude::*;

/// The most that a lane's new weights in a row may add up to. An `f16` has room for it.
const LARGEST: f32 = 4096.0;
/// Beyond this, rounding a scaled shift would change the weights.
const LARGEST_SCALED_SHIFT: f32 = 4096.0;

/// A lane's state, for its two rows.
#[derive(Clone, Copy)]
pub(super) struct Softmax {
    /// Turns a score into a power of 2.
    scale: f32,
    /// What is taken off each row's scores. It is the greatest of some of them, so the total weight is at least 1.
    shifts: [f32; 2],
    /// Of this lane's weights.
    totals: [f32; 2],
}

impl Softmax {
    #[device]
    pub(super) fn new(problem: Problem) -> Self {
        // Finite, so that a row whose first scores are all −∞ gets no NaN.
        Softmax { scale: problem.scale * std::f32::consts::LOG2_E, shifts: [f32::MIN; 2], totals: [0.0; 2] }
    }

    /// Sets the `weights` of `scores`. If the shifts had to change, returns the factor for each row's results so far.
    #[device]
    pub(super) fn weigh<T: Half>(&mut self, scores: &[Accumulator], weights: &mut [A<T>]) -> Option<[f32; 2]> {
        // With the shifts scaled first, a power takes one instruction.
        let scaled = self.shifts.map(|shift| shift * self.scale);
        let added = exponentials(scores, weights, |score, row| score.mul_add(self.scale, -scaled[row]));
        if warp::any((added[0].max(added[1]) > LARGEST) | (scaled[0].abs().max(scaled[1].abs()) > LARGEST_SCALED_SHIFT))
        {
            return Some(self.shift_and_weigh(scores, weights));
        }
        self.totals = from_fn(|row| self.totals[row] + added[row]);
        None
    }

    /// The same, where the shifts are likely to change, as they do for the first scores.
    #[device]
    pub(super) fn shift_and_weigh<T: Half>(&mut self, scores: &[Accumulator], weights: &mut [A<T>]) -> [f32; 2] {
        let (maxima, before) = (mma::row_maxima(scores), self.shifts);
        self.shifts = from_fn(|row| before[row].max(maxima[row]));
        let power = |score: f32, row: usize| (score - self.shifts[row]) * self.scale;
        let (factors, added) =
            (from_fn(|row| fast::exp2(power(before[row], row))), exponentials(scores, weights, power));
        self.totals = from_fn(|row| self.totals[row].mul_add(factors[row], added[row]));
        factors
    }

    /// Divides the `results` by their rows' total weights.
    #[device]
    pub(super) fn normalise(self, results: &mut [Accumulator]) {
        let [upper, lower] = self.totals;
        scale_rows(results, mma::row_sums(&[Accumulator([upper, 0.0, lower, 0.0])]).map(fast::recip));
    }
}

/// Sets the `weights` to 2 to the `power(score, row)`, and returns what they add up to in each row.
#[device]
fn exponentials<T: Half>(scores: &[Accumulator], weights: &mut [A<T>], power: impl Fn(f32, usize) -> f32) -> [f32; 2] {
    let weigh =
        |Accumulator(scores): Accumulator| Accumulator(from_fn(|index| fast::exp2(power(scores[index], index / 2))));
    // Adding to −0 takes no instruction.
    let mut sums = [-0.0; 4];
    #[unroll]
    for index in 0..weights.len() {
        let (left, right) = (weigh(scores[2 * index]), weigh(scores[2 * index + 1]));
        sums = from_fn(|which| sums[which] + left.0[which] + right.0[which]);
        weights[index] = A::from_accumulators(left, right);
    }
    [sums[0] + sums[1], sums[2] + sums[3]]
}

#[device]
pub(super) fn scale_rows(fragments: &mut [Accumulator], factors: [f32; 2]) {
    #[unroll]
    for Accumulator(sums) in fragments {
        *sums = from_fn(|index| sums[index] * factors[index / 2]);
    }
}

/// Sets to −∞ the scores that the 16 queries from `first_query` do not see, among the keys from `first_key`.
#[device]
pub(super) fn mask(problem: Problem, scores: &mut [Accumulator], first_query: u32, first_key: u32) {
    if first_key + 8 * scores.len() as u32 <= problem.seen_by(first_query) {
        return;
    }
    let seen: [i32; 2] = from_fn(|row| {
        let (y, x) = Accumulator::positions()[2 * row];
        problem.seen_by(first_query + y as u32).wrapping_sub(first_key + x as u32).cast_signed()
    });
    #[unroll]
    for fragment in 0..scores.len() {
        let Accumulator(scores) = &mut scores[fragment];
        let is_seen = |index: usize| ((8 * fragment + index % 2) as i32) < seen[index / 2];
        *scores = from_fn(|index| if is_seen(index) { scores[index] } else { f32::NEG_INFINITY });
    }
}
