//! `cp.async`, alone and as a pipeline that feeds `mma`.

use super::{Factor, ampere, numbers, product};
use warploom::simulator::FaultKind;
use warploom::{Result, Tile, bf16, cp_async, mma, prelude::*};

/// Thread `t` copies from a source of `t` bytes.
#[kernel(block = 18, arch = "sm_80")]
fn ragged<const N: usize>(start: usize, wait: bool, bytes: &[u8], out: &[Slot<[u8; N]>]) {
    #[shared]
    let copies: [[u8; N]; 18];

    let t = thread::index().x;
    copies[t].set([0xff; N]);
    cp_async::copy(&copies[t], &bytes[start..][..t]);
    cp_async::commit();
    if wait {
        cp_async::wait::<0>();
    }
    out[t].set(copies[t].get());
}

fn pads<const N: usize>() -> Result<()> {
    let (gpu, bytes) = (ampere()?, Vec::from_iter(1..=64));
    let mut out = gpu.zeros(18)?;
    ragged::launch::<N>(&gpu, Grid::blocks(1), N, true, &gpu.upload(&bytes)?, &mut out)?;
    let expected = (0..18).map(|t| std::array::from_fn(|i| if i < t { bytes[N + i] } else { 0 }));
    assert_eq!(out.to_vec()?, expected.collect::<Vec<[u8; N]>>());
    Ok(())
}

#[test]
fn a_short_source_is_padded_with_zeros() -> Result<()> {
    pads::<4>().and(pads::<8>()).and(pads::<16>())
}

#[test]
fn a_misaligned_source_is_a_panic() -> Result<()> {
    let gpu = ampere()?;
    ragged::launch::<16>(&gpu, Grid::blocks(1), 8, true, &gpu.zeros(64)?, &mut gpu.zeros(18)?)?;
    let error = gpu.sync().unwrap_err();
    assert!(error.message().contains("aligned to 16 bytes") && error.message().contains(file!()), "{error}");
    Ok(())
}

#[test]
fn the_simulator_reports_a_missing_wait() -> Result<()> {
    let gpu = Device::simulator()?;
    ragged::launch::<16>(&gpu, Grid::blocks(1), 0, false, &gpu.zeros(64)?, &mut gpu.zeros(18)?)?;
    let error = gpu.sync().unwrap_err();
    assert_eq!(error.fault().map(|fault| fault.kind), Some(FaultKind::DataRace), "{error}");
    Ok(())
}

const STAGES: usize = 3;

fn rest_of_row(matrix: &[bf16], [rows, columns]: [usize; 2], row: usize, column: usize) -> &[bf16] {
    if row < rows && column < columns { &matrix[row * columns..][column..columns] } else { &[] }
}

/// A block's four warps compute 32×32 of `a·b`, while the next two steps of K are on their way.
#[kernel(block = 128, arch = "sm_80", max_registers = 128, max_shared = 12 << 10, max_local = 0)]
fn pipelined([m, n, k]: [usize; 3], a: &[bf16], b: &[bf16], c: &[Slot<f32>]) {
    #[shared]
    let stages: [[Tile<bf16, 32, 32>; 2]; STAGES];

    let (t, top, left) = (thread::index().x, block::index().y * 32, block::index().x * 32);
    let fetch = |step: usize| {
        let (stage, row, column) = (&stages[step % STAGES], t / 4, t % 4 * 8);
        cp_async::copy(stage[0].chunk::<8>(row, column), rest_of_row(a, [m, k], top + row, step * 32 + column));
        cp_async::copy(stage[1].chunk::<8>(row, column), rest_of_row(b, [k, n], step * 32 + row, left + column));
        cp_async::commit();
    };
    let (row, column) = (warp::index() / 2 * 16, warp::index() % 2 * 16);
    let mut sums = [mma::Accumulator::ZERO; 2];
    (0..STAGES - 1).for_each(fetch);
    for step in 0..k.div_ceil(32) {
        cp_async::wait::<{ STAGES - 2 }>();
        block::sync();
        fetch(step + STAGES - 1);
        let stage = &stages[step % STAGES];
        #[unroll]
        for depth in (0..2).map(|half| 16 * half) {
            let (a, [b0, b1]) = (mma::A::load(&stage[0], row, depth), mma::B::load(&stage[1], depth, column));
            sums[0].mma(a, b0);
            sums[1].mma(a, b1);
        }
    }
    #[unroll]
    for (half, sums) in sums.iter().enumerate() {
        sums.for_each(|y, x, sum| {
            let (y, x) = (top + row + y, left + column + half * 8 + x);
            if y < m && x < n {
                c[y * n + x].set(sum);
            }
        });
    }
}

#[test]
fn a_pipeline_multiplies_matrices_that_are_no_whole_tiles() -> Result<()> {
    let (gpu, size @ [m, n, k]) = (ampere()?, [45, 56, 168]);
    let (a, b, mut c) = (numbers(1, m * k), numbers(2, k * n), gpu.zeros(m * n)?);
    pipelined::launch(&gpu, Grid::blocks([2, 2]), size, &bf16::upload(&gpu, &a)?, &bf16::upload(&gpu, &b)?, &mut c)?;
    assert_eq!(c.to_vec()?, product(&a, &b, size));
    Ok(())
}
