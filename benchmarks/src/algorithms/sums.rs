//! Sums of floats: of all, of products, and of segments.

use super::{Data, cub};
use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, in_parallel};
use anyhow::Result;
use warploom_algorithms::SpanIter;

const X: Random = Random::new(1).between(0.0, 1.0);
const Y: Random = Random::new(2).between(0.0, 1.0);

fn total(n: usize, term: impl Fn(usize) -> f64 + Sync) -> f64 {
    in_parallel(16, |part| (part * n / 16..(part + 1) * n / 16).map(&term).sum::<f64>()).iter().sum()
}

pub(super) fn sum(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(10_001, 1 << 28);
    let (x, expected) = (bench.floats(X, n)?, total(n, |i| X.double(i)));
    bench
        .race(format!("{} f32", Count(n)), Work::Bytes(4 * n), 1)
        .ours(None, |out| Ok(x.gpu_iter().sum_into(&bench.stream, out)?))
        .library("CUB", cub::entrant(bench, "sum", &[x.address()], [n, 0]))
        .run(Tolerance::relative(5e-7), |_| expected)
}

pub(super) fn dot(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(10_001, 1 << 28);
    let (x, y, expected) = (bench.floats(X, n)?, bench.floats(Y, n)?, total(n, |i| X.double(i) * Y.double(i)));
    bench
        .race(format!("{} f32", Count(n)), Work::Bytes(8 * n), 1)
        .ours(None, |out| Ok(x.gpu_iter().zip(y.gpu_iter()).map(|(x, y)| x * y).sum_into(&bench.stream, out)?))
        .library("CUB", cub::entrant(bench, "dot", &[x.address(), y.address()], [n, 0]))
        .run(Tolerance::relative(5e-7), |_| expected)
}

pub(super) fn segments<const MEAN: usize>(bench: &Bench, data: Data) -> Result<Outcome> {
    segments_of(bench, data, MEAN)
}

/// The segments are equally long, or in skewed data, have a Pareto distribution with that mean.
fn segments_of(bench: &Bench, data: Data, mean: usize) -> Result<Outcome> {
    let n = bench.size(40_001, 1 << 28);
    let length = |segment: usize| match data {
        Data::Random => mean,
        Data::Skewed => (mean as f64 / 3.0 * (1.0 - Y.double(segment)).powf(-2.0 / 3.0)).round() as usize,
    };
    let mut offsets = vec![0u32];
    while let Some(end) = offsets.last().map(|&end| end as usize).filter(|&end| end < n) {
        offsets.push((end + length(offsets.len())).min(n) as u32);
    }
    let (x, on_device, segments) = (bench.floats(X, n)?, bench.gpu.upload(&offsets)?, offsets.len() - 1);
    bench
        .race(format!("{} f32", Count(n)), Work::Bytes(4 * n), segments)
        .ours(None, |out| Ok(x.gpu_iter().sum_segments_into(&bench.stream, &on_device, out)?))
        .library("CUB", cub::entrant(bench, "sum_segments", &[x.address(), on_device.address()], [n, segments]))
        .run(Tolerance::relative(1e-5), |k| (offsets[k]..offsets[k + 1]).map(|i| X.double(i as usize)).sum())
}
