//! The algorithms that make one pass over their input: scan, select, partition and histogram.

use super::{Data, cub};
use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, in_parallel};
use anyhow::Result;
use std::ops::Range;
use warploom::Pod;
use warploom_algorithms::{Element, RangeItem, SpanIter};

/// The reference keeps a total for each this many elements.
const CHUNK: usize = 1024;
const RANDOM: Random = Random::new(1);

/// For each chunk of `n`, and for the end, the sum of `total` over the chunks before it.
fn before_chunks(n: usize, total: impl Fn(Range<usize>) -> usize + Sync) -> Vec<usize> {
    let totals = in_parallel(n.div_ceil(CHUNK), |chunk| total(chunk * CHUNK..n.min((chunk + 1) * CHUNK)));
    let add = |sum: &mut usize, total: usize| Some(std::mem::replace(sum, *sum + total));
    totals.into_iter().chain([0]).scan(0, add).collect()
}

pub(super) fn scan(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(30_001, 1 << 28);
    let input = bench.words(RANDOM, n)?;
    let total = |places: Range<usize>| places.map(|i| RANDOM.word(i) as usize).sum();
    let before = before_chunks(n, total);
    bench
        .race(format!("{} u32", Count(n)), Work::Bytes(8 * n), n)
        .ours(None, |out| Ok(input.gpu_iter().inclusive_scan_into(&bench.stream, |a, b| a + b, out)?))
        .library("CUB", cub::entrant(bench, "scan", &[input.address()], [n, 0]))
        .run(Tolerance::EXACT, |i| ((before[i / CHUNK] + total(i - i % CHUNK..i + 1)) as u32).into())
}

/// CUB writes these in reverse, so they are all the same.
const LOW: u32 = 0x1234_5678;
const HIGH: u32 = 1 << 31;

/// Values of which half are high: each at random, or in skewed data, in long runs.
struct Halves {
    data: Data,
    n: usize,
    high_before: Vec<usize>,
}

fn half_high(data: Data, i: usize) -> u32 {
    let coin = Random::new(2).word(if data == Data::Skewed { i / 5003 } else { i });
    if coin >= HIGH { RANDOM.word(i) | HIGH } else { LOW }
}

impl Halves {
    fn new(bench: &Bench, data: Data) -> Halves {
        let n = bench.size(30_001, 1 << 28);
        Halves {
            data,
            n,
            high_before: before_chunks(n, |places| places.filter(|&i| half_high(data, i) >= HIGH).count()),
        }
    }

    fn input(&self, bench: &Bench) -> Result<warploom::Buffer<u32>> {
        let data = self.data;
        bench.input(self.n, move |i| half_high(data, i))
    }

    fn high(&self) -> usize {
        self.high_before[self.high_before.len() - 1]
    }

    fn partitioned(&self, rank: usize) -> f64 {
        let chunk = self.high_before.partition_point(|&before| before <= rank) - 1;
        let mut high = (chunk * CHUNK..self.n).map(|i| half_high(self.data, i)).filter(|&value| value >= HIGH);
        high.nth(rank - self.high_before[chunk]).unwrap_or(LOW).into()
    }
}

pub(super) fn select(bench: &Bench, data: Data) -> Result<Outcome> {
    let halves = Halves::new(bench, data);
    let (n, input, mut count) = (halves.n, halves.input(bench)?, bench.stream.zeros(1)?);
    let others = [input.address(), count.address()];
    bench
        .race(format!("{} u32", Count(n)), Work::Bytes(4 * (n + halves.high())), halves.high())
        .ours(None, |out| {
            Ok(input.gpu_iter().filter(|&value| value >= HIGH).collect_into(&bench.stream, out, &mut count)?)
        })
        .library("CUB", cub::entrant(bench, "select_high", &others, [n, 0]))
        .run(Tolerance::EXACT, |i| halves.partitioned(i))
}

pub(super) fn partition(bench: &Bench, data: Data) -> Result<Outcome> {
    let halves = Halves::new(bench, data);
    let (n, input, mut counts) = (halves.n, halves.input(bench)?, bench.stream.zeros(2)?);
    let others = [input.address(), counts.address()];
    bench
        .race(format!("{} u32", Count(n)), Work::Bytes(8 * n), n)
        .ours(None, |out| {
            let (high, low) = out.split_at_mut(halves.high());
            Ok(input.gpu_iter().partition_into(&bench.stream, |&value| value >= HIGH, high, low, &mut counts)?)
        })
        .library("CUB", cub::entrant(bench, "partition_high", &others, [n, 0]))
        .run(Tolerance::EXACT, |i| halves.partitioned(i))
}

pub(super) fn bins_u8(bench: &Bench, data: Data) -> Result<Outcome> {
    bins::<u8>(bench, data, "histogram_u8")
}

pub(super) fn bins_u32(bench: &Bench, data: Data) -> Result<Outcome> {
    bins::<u32>(bench, data, "histogram_u32")
}

/// A gibibyte of samples in 256 bins. In skewed ones, each bit is set once in eight times.
fn bins<T: Pod + Element + RangeItem + From<u8>>(bench: &Bench, data: Data, name: &'static str) -> Result<Outcome> {
    const BINS: usize = 256;
    let n = bench.size(40_001, (1 << 30) / size_of::<T>());
    let sample = move |i: usize| {
        let [a, b, c, _] = RANDOM.word(i).to_le_bytes();
        if data == Data::Skewed { a & b & c } else { a }
    };
    let (input, mut counts) = (bench.input(n, move |i| T::from(sample(i)))?, bench.stream.zeros(BINS)?);
    let parts = in_parallel(16, |part| {
        let mut counts = [0u32; BINS];
        (part * n / 16..(part + 1) * n / 16).for_each(|i| counts[usize::from(sample(i))] += 1);
        counts
    });
    bench
        .race(format!("{} {}", Count(n), std::any::type_name::<T>()), Work::Bytes(size_of::<T>() * n), BINS)
        .ours(None, |out| {
            input.gpu_iter().histogram_into(&bench.stream, &mut counts)?;
            // CUB is fastest with 32-bit counts, so ours pays for the conversion.
            Ok(counts.gpu_iter().map(|count| count as u32).collect_into(&bench.stream, out)?)
        })
        .library("CUB", cub::entrant(bench, name, &[input.address()], [n, BINS]))
        .run(Tolerance::EXACT, |bin| parts.iter().map(|counts| f64::from(counts[bin])).sum())
}
