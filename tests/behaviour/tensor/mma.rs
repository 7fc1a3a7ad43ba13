//! A warp's fragments: from closures, from shared memory, and back.

use super::{Factor, ampere, drain, fill, numbers, on_hopper, product, transposed};
use warploom::mma::{A, Accumulator, B};
use warploom::{ErrorKind, Matrix, Result, Tile, bf16, f16, prelude::*, tf32};

#[kernel(block = 32, arch = "sm_80", max_local = 0)]
fn from_closures<T: Factor>(a: &[T], b: &[T], c: &[Slot<f32>]) {
    let mut sums = Accumulator::from_fn(|row, column| c[row * 8 + column].get());
    sums.mma(A::from_fn(|row, k| a[row * T::K + k]), B::from_fn(|k, column| b[k * 8 + column]));
    sums.for_each(|row, column, sum| c[row * 8 + column].set(sum));
}

fn multiplies<T: Factor>() -> Result<()> {
    let (gpu, a, b, before) = (ampere()?, numbers(1, 16 * T::K), numbers(2, T::K * 8), numbers(3, 128));
    let mut c = gpu.upload(&before)?;
    from_closures::launch(&gpu, Grid::blocks(1), &T::upload(&gpu, &a)?, &T::upload(&gpu, &b)?, &mut c)?;
    let expected: Vec<f32> = product(&a, &b, [16, 8, T::K]).iter().zip(before).map(|(new, old)| new + old).collect();
    assert_eq!(c.to_vec()?, expected);
    Ok(())
}

#[test]
fn each_format_multiplies_and_adds() -> Result<()> {
    multiplies::<f16>().and(multiplies::<bf16>()).and(multiplies::<tf32>())
}

#[test]
fn tf32_rounds_to_nearest_with_ties_away() {
    let step = 2f32.powi(-10);
    let cases = [(1.0 + step / 2.0, 1.0 + step), (-1.0 - step / 2.0, -1.0 - step), (1.0 + step * 0.49, 1.0)];
    for (value, rounded) in cases.into_iter().chain([(f32::MAX, f32::INFINITY), (f32::INFINITY, f32::INFINITY)]) {
        assert_eq!(tf32::from_f32(value).to_f32(), rounded);
    }
    assert!([0x7f80_0001, u32::MAX].iter().all(|&bits| tf32::from_f32(f32::from_bits(bits)).to_f32().is_nan()));
}

/// Multiplies the last 16 rows of `a` by the transpose of the last 24 of `b`.
#[kernel(block = 32, arch = "sm_80", max_local = 0)]
fn along_rows<M: Matrix<Element: Factor>>(a: &[M::Element], b: &[M::Element], c: &[Slot<f32>]) {
    #[shared]
    let tiles: [M; 2];

    fill(&tiles[0], a);
    fill(&tiles[1], b);
    warp::sync();
    let mut sums = [Accumulator::ZERO; 3];
    for k in (0..M::COLUMNS).step_by(<M::Element as warploom::mma::Element>::K) {
        let ([first], [second, third]) = (B::load_transposed(&tiles[1], 8, k), B::load_transposed(&tiles[1], 16, k));
        let a = A::load(&tiles[0], 16, k);
        sums[0].mma(a, first);
        sums[1].mma(a, second);
        sums[2].mma(a, third);
    }
    #[unroll]
    for (index, sums) in sums.iter().enumerate() {
        sums.for_each(|row, column, sum| c[row * 24 + index * 8 + column].set(sum));
    }
}

fn loads<M: Matrix<Element: Factor>>() -> Result<()> {
    let (gpu, k) = (ampere()?, M::COLUMNS);
    let (a, b, mut c) = (numbers(4, 32 * k), numbers(5, 32 * k), gpu.zeros(16 * 24)?);
    along_rows::launch::<M>(&gpu, Grid::blocks(1), &*Factor::upload(&gpu, &a)?, &*Factor::upload(&gpu, &b)?, &mut c)?;
    assert_eq!(c.to_vec()?, product(&a[16 * k..], &transposed(&b[8 * k..], k), [16, 24, k]));
    Ok(())
}

#[test]
fn ldmatrix_reads_tiles_and_plain_arrays() -> Result<()> {
    loads::<Tile<bf16, 32, 128>>().and(loads::<Tile<tf32, 32, 16>>()).and(loads::<[[f16; 48]; 32]>())
}

/// Sets `c` to `(aᵀ·b)·d`, where `b` is the first 16 columns of `right` and `d` the next 8.
#[kernel(block = 32, arch = "sm_80", max_local = 0)]
fn chained(a: &[f16], right: &[f16], c: &[Slot<f32>]) {
    #[shared]
    let a_tile: Tile<f16, 16, 16>;
    #[shared]
    let right_tile: Tile<f16, 16, 24>;

    fill(a_tile, a);
    fill(right_tile, right);
    warp::sync();
    let times = |a, b| {
        let mut sums = Accumulator::ZERO;
        sums.mma(a, b);
        sums
    };
    let (a, [b0, b1], [d]) = (A::load_transposed(a_tile, 0, 0), B::load(right_tile, 0, 0), B::load(right_tile, 0, 16));
    let sums = times(A::from_accumulators(times(a, b0), times(a, b1)), d);
    sums.for_each(|row, column, sum| c[row * 8 + column].set(sum));
}

#[test]
fn transposed_loads_and_sums_feed_further_products() -> Result<()> {
    let (gpu, a, right) = (ampere()?, numbers(6, 256), numbers(7, 16 * 24));
    let mut c = gpu.zeros(128)?;
    chained::launch(&gpu, Grid::blocks(1), &f16::upload(&gpu, &a)?, &f16::upload(&gpu, &right)?, &mut c)?;
    let columns = transposed(&right, 24);
    let first = product(&transposed(&a, 16), &transposed(&columns[..256], 16), [16; 3]);
    assert_eq!(c.to_vec()?, product(&first, &transposed(&columns[256..], 16), [16, 8, 16]));
    Ok(())
}

#[kernel(block = 32, arch = "sm_90", max_registers = 32, max_shared = 1024)]
fn stores(values: &[bf16], out: &[Slot<bf16>]) {
    #[shared]
    let tile: Tile<bf16, 16, 32>;

    let fragment = A::from_fn(|row, column| values[row * 16 + column]);
    fragment.store(tile, 0, 0);
    fragment.store_transposed(tile, 0, 16);
    warp::sync();
    drain(tile, out);
}

#[test]
fn stmatrix_stores_a_fragment_and_its_transpose() -> Result<()> {
    on_hopper(&[], |gpu| {
        let (values, mut out) = (numbers(8, 256), gpu.zeros(512)?);
        stores::launch(gpu, Grid::blocks(1), &bf16::upload(gpu, &values)?, &mut out)?;
        let flipped = transposed(&values, 16);
        let expected: Vec<f32> = values.chunks(16).zip(flipped.chunks(16)).flat_map(|(a, b)| [a, b].concat()).collect();
        assert_eq!(out.to_vec()?.into_iter().map(bf16::to_f32).collect::<Vec<_>>(), expected);
        Ok(())
    })
}

#[kernel(block = 32, arch = "sm_80")]
fn misplaced(row: usize, column: usize, global: &[Slot<Tile<f16, 16, 32>>], out: &[Slot<f32>]) {
    #[shared]
    let tile: Tile<f16, 16, 32>;

    let mut sums = Accumulator::ZERO;
    sums.mma(A::load(global.first().unwrap_or(tile), row, column), B::ZERO);
    out[warp::lane()].set(sums.0[0]);
}

#[test]
fn a_misplaced_fragment_is_a_panic_at_the_users_line() -> Result<()> {
    let gpu = ampere()?;
    for (row, column, global, told) in
        [(16, 0, 0, "outside the matrix"), (0, 4, 0, "cannot start at column 4"), (0, 0, 1, "own shared memory")]
    {
        misplaced::launch(&gpu, Grid::blocks(1), row, column, &mut gpu.zeros(global)?, &mut gpu.zeros(32)?)?;
        let error = gpu.sync().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Panic);
        assert!(error.message().contains(told) && error.message().contains(file!()), "{error}");
    }
    Ok(())
}
