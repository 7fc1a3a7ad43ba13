//! The sizes of a product, as its kernels see them.

use super::divisor::Divisor;
use crate::matrix::input::{MnMajor, Tiled};
use crate::matrix::operand::Operand;
use std::ops::Range;

#[derive(Clone, Copy)]
pub(super) struct Problem {
    pub(super) batches: u32,
    pub(super) m: u32,
    pub(super) n: u32,
    /// The parts of K that are summed apart, and the stages in each. The last part may run past K, into zeros.
    pub(super) splits: Divisor,
    pub(super) steps: u32,
    mn_major: MnMajor,
    /// Whether the left factor and the two right ones differ from batch to batch.
    is_batched: [bool; 3],
}

impl Problem {
    /// No length is zero, or more than `LONGEST`.
    pub(super) fn new<T: Tiled>(
        [batches, m, n]: [usize; 3],
        k: usize,
        left: &Operand<T>,
        right: &[Operand<impl Sized>; 2],
    ) -> Self {
        let [batches, m, n, steps] = [batches, m, n, k.div_ceil(T::STAGE_DEPTH)].map(|length| length as u32);
        let mn_major = MnMajor { left: left.is_mn_major, right: right[0].is_mn_major };
        let is_batched = [left.layout, right[0].layout, right[1].layout].map(|layout| layout.shape[0] > 1);
        Problem { batches, m, n, steps, splits: Divisor::new(1), mn_major, is_batched }
    }

    /// In at most so many parts, of which none is empty.
    pub(super) fn split(self, parts: u32) -> Self {
        let steps = self.steps.div_ceil(parts);
        Problem { splits: Divisor::new(self.steps.div_ceil(steps)), steps, ..self }
    }

    /// With one of the right factors in both places.
    pub(super) fn with_only(self, factor: usize) -> Self {
        let [left, right @ ..] = self.is_batched;
        Problem { is_batched: [left, right[factor], right[factor]], ..self }
    }

    /// The batch and the stages of one layer of the output. There is at least one stage.
    #[inline(always)]
    pub(super) fn layer(self, layer: u32) -> (u32, Range<u32>) {
        let (batch, split) = self.splits.divide(layer);
        (batch, split * self.steps..(split + 1) * self.steps)
    }

    /// Which of the left factor's batches serves `batch`, and which of each right factor's.
    #[inline(always)]
    pub(super) fn batches_for(self, batch: u32) -> (u32, [u32; 2]) {
        let [left, right, up] = self.is_batched;
        (batch * u32::from(left), [batch * u32::from(right), batch * u32::from(up)])
    }

    #[inline(always)]
    pub(super) fn mn_major<T: Tiled>(self) -> MnMajor {
        MnMajor { left: T::CAN_BE_MN_MAJOR && self.mn_major.left, right: T::CAN_BE_MN_MAJOR && self.mn_major.right }
    }
}

/// Evaluates `$body` with `$mn_major` as a constant, so that each layout has a loop of its own.
macro_rules! for_each_layout {
    ($T:ty, $mn_major:ident, $body:expr) => {
        match ($mn_major.left, $mn_major.right) {
            (true, true) if const { <$T>::CAN_BE_MN_MAJOR } => for_each_layout!(@ true, true, $mn_major, $body),
            (true, false) if const { <$T>::CAN_BE_MN_MAJOR } => for_each_layout!(@ true, false, $mn_major, $body),
            (false, true) if const { <$T>::CAN_BE_MN_MAJOR } => for_each_layout!(@ false, true, $mn_major, $body),
            _ => for_each_layout!(@ false, false, $mn_major, $body),
        }
    };
    (@ $left:literal, $right:literal, $mn_major:ident, $body:expr) => {{
        let $mn_major = $crate::matrix::input::MnMajor { left: $left, right: $right };
        $body
    }};
}
pub(super) use for_each_layout;
