//! Bulk tensor copies in both directions, across the edges of tensors.

use super::{INIT_FENCES, drain, on_hopper};
use std::fmt::Debug;
use warploom::{Matrix, Mbarrier, Result, TensorMap, TensorMapMut, Tile, prelude::*, tma};

/// Loads a matrix, shows it in `seen`, and stores it elsewhere.
#[kernel(block = 64, arch = "sm_90", max_registers = 32, max_shared = size_of::<M>() + 8, max_local = 0)]
fn relay<M: Matrix, const RANK: usize>(
    source: &tma::Source<M, RANK>,
    destination: &tma::Destination<M, RANK>,
    [from, to]: [[i32; RANK]; 2],
    seen: &[Slot<M::Element>],
) {
    #[shared]
    let matrix: M;
    #[shared]
    let loaded: Mbarrier;

    let first = thread::index().x == 0;
    if first {
        loaded.init(1);
        loaded.arrive_expect_tx(size_of::<M>());
        // SAFETY: every thread waits for it below.
        unsafe { source.load(from, matrix, loaded) };
    }
    block::sync();
    loaded.wait(0);
    drain(matrix, seen);
    if first {
        // SAFETY: this thread waits for it.
        unsafe { destination.store(to, matrix) };
        tma::commit();
        tma::wait::<0>();
    }
}

/// Relays on another stream to a like tensor, with rows rounded up to 16 bytes, and compares the whole span.
fn relays<M, const RANK: usize>(size: [usize; RANK], strides: [usize; RANK], at: [[i32; RANK]; 2]) -> Result<()>
where
    M: Matrix<Element: From<u8> + PartialEq + Debug>,
{
    let mut padded = size;
    padded[RANK - 1] = size[RANK - 1].next_multiple_of(16 / size_of::<M::Element>());
    let place = |mut at: [i32; RANK], size: [usize; RANK], i: usize| {
        at[RANK - 1] += (i % M::COLUMNS) as i32;
        at[RANK.saturating_sub(2)] += (i / M::COLUMNS) as i32;
        (0..RANK)
            .map(|axis| usize::try_from(at[axis]).ok().filter(|&n| n < size[axis]).map(|n| n * strides[axis]))
            .sum()
    };
    let values: Vec<M::Element> = (0..size[0] * strides[0] + 16).map(|i| (1 + (i % 251) as u8).into()).collect();
    let (mut loaded, mut stored) = (Vec::new(), vec![255.into(); values.len()]);
    for i in 0..M::ROWS * M::COLUMNS {
        let [from, to]: [Option<usize>; 2] = [place(at[0], size, i), place(at[1], padded, i)];
        loaded.push(from.map_or(0.into(), |from| values[from]));
        if let Some(to) = to {
            stored[to] = loaded[i];
        }
    }
    on_hopper(&INIT_FENCES, |gpu| {
        let (writer, launcher, original) = (gpu.stream()?, gpu.stream()?, gpu.upload(&values)?);
        let (mut source, mut destination) = (writer.zeros(values.len())?, writer.zeros(values.len())?);
        let mut seen = gpu.zeros(loaded.len())?;
        source.copy_from_on(&writer, &original)?;
        destination.fill_on(&writer, 255.into())?;
        let from = TensorMap::<M, RANK>::with_strides(&source, size, strides)?;
        let to = TensorMapMut::with_strides(&mut destination, padded, strides)?;
        relay::launch(&launcher, Grid::blocks(1), from, to, at, &mut seen)?;
        drop(source);
        assert_eq!(destination.to_vec()?, stored);
        assert_eq!(seen.to_vec()?, loaded);
        Ok(())
    })
}

#[test]
fn tiles_of_several_panels_cross_every_edge() -> Result<()> {
    relays::<Tile<u16, 16, 128>, 2>([12, 104], [112, 1], [[-2, -8], [0, 0]])?;
    relays::<Tile<u16, 16, 128>, 2>([40, 200], [200, 1], [[3, 16], [30, 96]])
}

#[test]
fn a_sources_row_may_end_within_sixteen_bytes() -> Result<()> {
    relays::<Tile<u16, 16, 128>, 2>([12, 101], [112, 1], [[0, 8], [0, 0]])
}

#[test]
fn one_map_serves_several_launches() -> Result<()> {
    let row = Vec::from_iter(1..=48u8);
    on_hopper(&INIT_FENCES, |gpu| {
        let (source, mut destination, mut seen) = (gpu.upload(&row)?, gpu.zeros(96)?, gpu.zeros(48)?);
        let from = TensorMap::<[[u8; 48]; 1], 1>::new(&source, [48])?;
        let mut to = TensorMapMut::new(&mut destination, [96])?;
        for start in [0, 48] {
            relay::launch(gpu, Grid::blocks(1), from, to.reborrow(), [[0], [start]], &mut seen)?;
        }
        assert_eq!(destination.to_vec()?, row.repeat(2));
        Ok(())
    })
}

#[test]
fn every_rank_and_swizzle() -> Result<()> {
    relays::<[[u8; 48]; 1], 1>([96], [1], [[64], [16]])?;
    relays::<Tile<u32, 8, 48>, 3>([3, 10, 60], [600, 60, 1], [[2, 4, 20], [1, 0, 4]])?;
    relays::<Tile<u64, 8, 12>, 4>([2, 2, 9, 14], [252, 14, 28, 1], [[1, 0, 0, 2], [0, 1, 3, 4]])?;
    relays::<Tile<u32, 8, 12>, 5>([2, 2, 2, 8, 16], [512, 256, 128, 16, 1], [[1, 0, 1, 1, 4], [0, 1, 1, 0, 8]])
}
