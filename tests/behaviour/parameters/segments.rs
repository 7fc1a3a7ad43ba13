//! Outputs that are split at offsets.

use crate::{assert_fails, device};
use warploom::{ErrorKind, Offset, Result, prelude::*};

/// It adds, so a second owner would show.
#[kernel(block = [3, 2])]
fn number<O: Offset>(mut all: OutputSegments<(u16, usize), O>, mut first: OutputSegments<u8, O>) {
    let offsets = all.offsets();
    for (k, segment) in all.iter_mut() {
        for (element, i) in segment.iter_mut().zip(offsets[k].index()..) {
            *element = (element.0 + k as u16 + 1, element.1 + i);
        }
    }
    let k = first.index();
    first.get_mut().into_iter().for_each(|segment| segment.fill(k as u8 + 1));
}

#[test]
fn each_segment_has_one_owner_in_a_launch_of_any_shape() -> Result<()> {
    let (gpu, mut random) = (device(), fastrand::Rng::with_seed(1));
    for (segments, grid) in [(0, [1, 1, 1]), (40, [1, 1, 1]), (40, [2, 1, 2]), (7, [3, 3, 1])] {
        let offsets =
            Vec::from_iter((0..=segments).scan(2, |end, _| Some(std::mem::replace(end, *end + random.u64(..5)))));
        let (len, threads) = (offsets[segments] as usize + 3, 6 * grid.iter().product::<usize>());
        let (mut all, mut first, there) = (gpu.filled((0, 0), len)?, gpu.zeros(len)?, gpu.offsets(&offsets)?);
        number::launch(&gpu, Grid::blocks(grid), all.segments_mut(&there)?, first.segments_mut(&there)?)?;
        let owners =
            (0..len).map(|i| (i, offsets.windows(2).position(|ends| (ends[0]..ends[1]).contains(&(i as u64)))));
        assert_eq!(all.to_vec()?, Vec::from_iter(owners.clone().map(|(i, k)| k.map_or((0, 0), |k| (k as u16 + 1, i)))));
        let firsts = owners.map(|(_, k)| k.filter(|&k| k < threads).map_or(0, |k| k as u8 + 1));
        assert_eq!((first.to_vec()?, there.segments()), (Vec::from_iter(firsts), segments));
    }
    Ok(())
}

#[test]
fn offsets_that_would_overlap_or_leave_the_span_are_refused() -> Result<()> {
    let gpu = device();
    assert_fails(gpu.offsets::<u32>(&[]), ErrorKind::InvalidInput, "at least one");
    assert_fails(gpu.offsets(&[0usize, 5, 0, 5]), ErrorKind::InvalidInput, "segment 1 runs from 5 to 0");
    let (mut values, offsets) = (gpu.zeros::<u8>(4)?, gpu.offsets(&[0u32, 5])?);
    assert_fails(values.segments_mut(&offsets), ErrorKind::InvalidInput, "end at 5, but there are 4 elements");
    Ok(())
}
