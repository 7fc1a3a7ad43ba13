//! `wgmma` in each format, swizzle and direction. Threads fill the tiles, so the hardware checks `Tile`'s layout too.

use super::{Factor, fill, numbers, on_hopper, product, transposed};
use warploom::wgmma::{self, Accumulator, Descriptor};
use warploom::{Result, Tile, bf16, f16, mma, prelude::*, tf32, tma, warpgroup};

#[device]
fn write(sums: &[mma::Accumulator], c: &[Slot<f32>]) {
    let (top, n) = (16 * warpgroup::warp(), 8 * sums.len());
    #[unroll]
    for (index, sums) in sums.iter().enumerate() {
        sums.for_each(|row, column, sum| c[(top + row) * n + index * 8 + column].set(sum));
    }
}

/// Multiplies `a`, less its first 8 rows, by the transpose of `b`: from shared memory, then from registers.
#[kernel(block = 128, arch = "sm_90a", max_registers = N / 2 + 64, max_local = 0)]
fn k_major<T: Factor, const N: usize, const WIDTH: usize>(a: &[T], b: &[T], c: &[Slot<f32>]) {
    #[shared]
    let a_tile: Tile<T, 72, WIDTH>;
    #[shared]
    let b_tile: Tile<T, N, WIDTH>;

    fill(a_tile, a);
    fill(b_tile, b);
    tma::fence();
    block::sync();
    let mut sums = Accumulator::<N>::ZERO;
    // SAFETY: the block is one warpgroup with no branches, and finishes each round.
    unsafe {
        sums.fence();
        #[unroll]
        for k in (0..WIDTH / T::K).map(|step| step * T::K) {
            sums.mma(Descriptor::k_major(a_tile, 8, k), Descriptor::k_major(b_tile, 0, k), true);
        }
        wgmma::commit();
        write(sums.finish(), c);
        #[unroll]
        for k in (0..WIDTH / T::K).map(|step| step * T::K) {
            let a = mma::A::load(a_tile, 8 + 16 * warpgroup::warp(), k);
            sums.mma_from_registers(a, Descriptor::k_major(b_tile, 0, k), k > 0);
        }
        wgmma::commit();
        write(sums.finish(), &c[64 * N..]);
    }
}

fn along_rows<T: Factor, const N: usize, const WIDTH: usize>() -> Result<()> {
    let ptx = k_major::ptx::<T, N, WIDTH>("sm_90a").unwrap();
    assert!(ptx.contains(&format!("wgmma.mma_async.sync.aligned.m64n{N}k{}", T::K)));
    on_hopper(&[], |gpu| {
        let (a, b, mut c) = (numbers(1, 72 * WIDTH), numbers(2, N * WIDTH), gpu.zeros(2 * 64 * N)?);
        k_major::launch::<T, N, WIDTH>(gpu, Grid::blocks(1), &T::upload(gpu, &a)?, &T::upload(gpu, &b)?, &mut c)?;
        let k = WIDTH / T::K * T::K;
        let cut = |matrix: &[f32]| matrix.chunks(WIDTH).flat_map(|row| &row[..k]).copied().collect::<Vec<_>>();
        let expected = product(&cut(&a[8 * WIDTH..]), &transposed(&cut(&b), k), [64, N, k]);
        assert!(c.to_vec()? == expected.repeat(2), "{N} columns, tiles {WIDTH} wide");
        Ok(())
    })
}

#[test]
fn k_major_factors_in_each_swizzle() -> Result<()> {
    along_rows::<bf16, 16, 128>()?;
    along_rows::<f16, 8, 32>()?;
    along_rows::<tf32, 24, 24>()?;
    along_rows::<bf16, 16, 40>()
}

/// Multiplies the transpose of `a`'s right half by `b`.
#[kernel(block = 128, arch = "sm_90a", max_registers = N / 2 + 64, max_local = 0)]
fn mn_major<const N: usize>(a: &[f16], b: &[f16], c: &[Slot<f32>]) {
    #[shared]
    let a_tile: Tile<f16, 32, 128>;
    #[shared]
    let b_tile: Tile<f16, 32, N>;

    fill(a_tile, a);
    fill(b_tile, b);
    tma::fence();
    block::sync();
    let mut sums = Accumulator::<N>::ZERO;
    // SAFETY: the block is one warpgroup with no branches, and finishes the round.
    unsafe {
        sums.fence();
        #[unroll]
        for k in (0..2).map(|step| 16 * step) {
            sums.mma(Descriptor::mn_major(a_tile, k, 64), Descriptor::mn_major(b_tile, k, 0), true);
        }
        wgmma::commit();
        write(sums.finish(), c);
    }
}

fn down_columns<const N: usize>() -> Result<()> {
    on_hopper(&[], |gpu| {
        let (a, b, mut c) = (numbers(3, 32 * 128), numbers(4, 32 * N), gpu.zeros(64 * N)?);
        mn_major::launch::<N>(gpu, Grid::blocks(1), &f16::upload(gpu, &a)?, &f16::upload(gpu, &b)?, &mut c)?;
        assert!(c.to_vec()? == product(&transposed(&a, 128)[64 * 32..], &b, [64, N, 32]), "{N} columns");
        Ok(())
    })
}

#[test]
fn mn_major_factors_in_each_swizzle() -> Result<()> {
    down_columns::<256>()?;
    down_columns::<96>()?;
    down_columns::<48>()?;
    down_columns::<24>()
}

/// Two warpgroups trade registers. Within each, threads then read their opposite's number.
#[kernel(block = 256, arch = "sm_90a", max_registers = 64)]
fn trade(out: &[Slot<[usize; 3]>]) {
    #[shared]
    let numbers: [usize; 256];

    let t = thread::index().x;
    let report = || {
        numbers[t].set(t);
        warpgroup::sync();
        out[t].set([warpgroup::index(), numbers[t ^ 127].get(), warp::sum(u32::from(warpgroup::elect())) as usize]);
    };
    // SAFETY: each branch is taken by a whole warpgroup, which starts with 64 registers.
    unsafe {
        if warpgroup::index() == 0 {
            warpgroup::decrease_registers::<32>();
            report();
        } else {
            warpgroup::increase_registers::<96>();
            report();
        }
    }
}

#[test]
fn warpgroups_trade_registers_and_synchronise() -> Result<()> {
    on_hopper(&[], |gpu| {
        let mut out = gpu.zeros(256)?;
        trade::launch(gpu, Grid::blocks(1), &mut out)?;
        assert_eq!(out.to_vec()?, Vec::from_iter((0..256).map(|t| [t / 128, t ^ 127, 1])));
        Ok(())
    })
}
