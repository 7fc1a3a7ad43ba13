//! Adds up partial sums in a fixed order, and applies the epilogue.

use crate::matrix::epilogue::{Epilogue, Position};
use crate::matrix::{CHUNK, input::Summand, output::MatmulOutput};
use warploom::{Queue, Result, Strided, prelude::*};

/// One at a time, the loads of a result's parts would each wait for L2.
const LOADS_IN_FLIGHT: usize = 16;

/// The sums from one row to the next.
#[inline(always)]
pub(super) fn pitch(n: usize) -> usize {
    n.next_multiple_of(CHUNK / 4)
}

/// `sums` has the axes right factor, batch, part of K, row and column.
pub(super) fn run<S: Pod + Summand, O: MatmulOutput>(
    queue: &dyn Queue,
    sums: &Span<S>,
    splits: usize,
    epilogue: impl Epilogue<S, Value = O::Value>,
    out: Strided<&mut Span<O>, 3>,
) -> Result<()> {
    finish_product::launch(&queue, Grid::blocks(out.len().div_ceil(256).min(1 << 16)), sums, splits, epilogue, out)
}

#[kernel(library = true, variants = false, arch = ["sm_80", "sm_90"])]
fn finish_product<S: Pod + Summand, O: MatmulOutput, E: Epilogue<S, Value = O::Value>>(
    sums: &[S],
    splits: usize,
    epilogue: E,
    mut out: OutputNd<O, 3>,
) {
    grid::wait_for_dependency();
    let [batches, m, n] = out.shape();
    let layer = m * pitch(n);
    for ([batch, row, column], out) in out.iter_mut() {
        let total = |factor: usize| {
            let layers = &sums[(factor * batches + batch) * splits * layer..][..splits * layer];
            let (mut total, mut at) = (S::zeroed(), row * pitch(n) + column);
            if splits == 1 {
                return layers[at];
            }
            while at < layers.len() {
                let part = |index| layers.get(at + index * layer).copied().unwrap_or(S::zeroed());
                total = std::array::from_fn::<S, LOADS_IN_FLIGHT, _>(part).into_iter().fold(total, S::plus);
                at += LOADS_IN_FLIGHT * layer;
            }
            total
        };
        let first = total(0);
        let sums = [first, if E::FACTORS == 2 { total(1) } else { first }];
        *out = O::narrow([epilogue.apply(sums, Position { batch, row, column }); 2])[0];
    }
}
