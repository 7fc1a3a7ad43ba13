//! Segments by offsets, and runs of keys.

use crate::{affine, cases, exclusive, inclusive, same, then};
use fastrand::Rng;
use std::ops::Range;
use warploom::Result;
use warploom_algorithms::prelude::*;

/// Segments of every class of length, some empty, which may leave out both ends.
fn offsets(rng: &mut Rng, len: usize) -> Vec<u32> {
    let (mut offsets, end) = (vec![rng.usize(..=len.min(3))], len - rng.usize(..=len / 4 % 2));
    while let Some(&last) = offsets.last().filter(|&&last| last < end) {
        let longest = [0, 5, 50, 50, 520, 520, 9000, 30_000][rng.usize(..8)];
        offsets.push(end.min(last + rng.usize(..=longest)));
    }
    offsets.into_iter().map(|offset| offset as u32).collect()
}

fn ranges(offsets: &[u32]) -> impl Iterator<Item = Range<usize>> {
    offsets.windows(2).map(|pair| pair[0] as usize..pair[1] as usize)
}

#[test]
fn each_segment_is_reduced_in_order() -> Result<()> {
    cases(120_000, affine, |case| {
        let offsets = offsets(&mut case.rng, case.values.len());
        let on_device = case.gpu.upload(&offsets)?;
        let segments = || ranges(&offsets).map(|range| case.values[range].iter().copied());
        let reduced = case.span().gpu_iter().reduce_segments(&on_device, (3, 5), then)?;
        same(&reduced, segments().map(|segment| segment.fold((3, 5), then)));
        Ok(())
    })?;
    cases(
        120_000,
        |rng| rng.u8(..),
        |case| {
            let offsets = offsets(&mut case.rng, case.values.len());
            let sums = case.span().gpu_iter().map(u64::from).sum_segments(&case.gpu.offsets(&offsets)?)?;
            same(&sums, ranges(&offsets).map(|range| case.values[range].iter().map(|&x| u64::from(x)).sum()));
            Ok(())
        },
    )
}

#[test]
fn a_scan_starts_again_at_each_offset() -> Result<()> {
    cases(40_000, affine, |case| {
        let offsets = offsets(&mut case.rng, case.values.len());
        let cuts = [&[0], &offsets[..], &[case.values.len() as u32]].concat();
        let expected = ranges(&cuts).flat_map(|range| exclusive(case.values[range].iter().copied(), (3, 5), then));
        same(&case.span().gpu_iter().exclusive_scan_segments(&case.gpu.upload(&offsets)?, (3, 5), then)?, expected);
        Ok(())
    })
}

#[test]
fn each_segment_is_sorted_stably() -> Result<()> {
    cases(
        9000,
        |rng| (rng.u8(..9), rng.u16(..)),
        |case| {
            let (offsets, mut expected) = (offsets(&mut case.rng, case.values.len()), case.values.clone());
            ranges(&offsets).for_each(|range| expected[range].sort_by_key(|x| x.0));
            let offsets = case.gpu.upload(&offsets)?;
            case.span_mut().sort_segments_by(&offsets, |a, b| a.0.cmp(&b.0))?;
            case.assert_is(&expected);
            Ok(())
        },
    )
}

#[test]
fn runs_of_equal_keys_are_found() -> Result<()> {
    cases(40_000, affine, |case| {
        let offsets = offsets(&mut case.rng, case.values.len());
        let keys =
            Vec::from_iter((0..case.values.len() as u32).map(|i| offsets.partition_point(|&at| at <= i) % 3 == 0));
        let pairs = Vec::from_iter(keys.iter().copied().zip(case.values.iter().copied()));
        let runs = || pairs.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, run.iter().map(|pair| pair.1)));
        let keys = case.gpu.upload(&keys)?;
        let iter = || keys.gpu_iter().zip(case.span().gpu_iter());

        let (heads, totals) = iter().reduce_by_key(then)?;
        same(&heads, runs().map(|(key, _)| key));
        same(&totals, runs().filter_map(|(_, values)| values.reduce(then)));
        same(&iter().inclusive_scan_by_key(then)?, runs().flat_map(|(_, values)| inclusive(values, then)));
        same(&keys.gpu_iter().dedup().collect()?, runs().map(|(key, _)| key));
        same(&keys.gpu_iter().run_lengths()?.1, runs().map(|(_, values)| values.len()));
        Ok(())
    })
}
