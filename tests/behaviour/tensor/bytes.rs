//! Floats and integers of 8 bits: their conversions, and their products.

use super::{ampere, fill, hopper, numbers, product, transposed};
use crate::device;
use warploom::mma::{A, AnyAccumulator, B, Multiplies, Operand};
use warploom::wgmma::{Fragments, Sums};
use warploom::{Result, Tile, e4m3, e5m2, mma, prelude::*, tma, warpgroup};

macro_rules! conversions {
    ($($test:ident: $ty:ident, $fraction:literal, $bias:literal, $finite:literal;)*) => {$(
        #[test]
        fn $test() -> Result<()> {
            #[kernel]
            fn convert(wide: &[f32], mut narrowed: Output<[u32; 2]>) {
                if let Some(narrowed) = narrowed.get_mut() {
                    let i = thread::global_index().x;
                    *narrowed = [$ty::from_f32(wide[i]).to_bits().into(), $ty::from_bits(i as u8).to_f32().to_bits()];
                }
            }

            // Each finite magnitude, by its bits, from the format's definition.
            let values = Vec::from_iter((0..$finite).map(|bits: i32| {
                let (exponent, digits) = (bits >> $fraction, bits % (1 << $fraction));
                let digits = digits + if exponent > 0 { 1 << $fraction } else { 0 };
                digits as f32 * 2f32.powi(exponent.max(1) - $bias - $fraction)
            }));
            let nearest = |value: f32| {
                let magnitude = f64::from(value.abs().min(1e6));
                let distance = |&bits: &usize| ((f64::from(values[bits]) - magnitude).abs().to_bits(), bits % 2);
                let sign = if value.is_sign_negative() { 0x80 } else { 0 };
                if value.is_nan() { 0x7f } else { sign | (0..$finite).min_by_key(distance).unwrap() as u8 }
            };
            let ties = values.windows(2).map(|pair| (pair[0] + pair[1]) / 2.0);
            let edges = ties.chain(values.iter().copied()).chain([1e-40, 6e4, 7e4, f32::MAX, f32::INFINITY, f32::NAN]);
            let wide = Vec::from_iter(edges.flat_map(|x| [x.next_down(), x, x.next_up()]).flat_map(|x| [x, -x]));

            let gpu = device();
            let mut found = gpu.zeros(wide.len())?;
            convert::launch(&gpu, Grid::cover(wide.len()), &gpu.upload(&wide)?, &mut found)?;
            for (i, (&value, [narrowed, widened])) in wide.iter().zip(found.to_vec()?).enumerate() {
                assert_eq!([narrowed as u8, $ty::from_f32(value).to_bits()], [nearest(value); 2], "of {value}");
                let (byte, widened) = ($ty::from_bits(i as u8), f32::from_bits(widened));
                match values.get(i % 128) {
                    Some(value) => {
                        let value = if i % 256 < 128 { *value } else { -value };
                        assert_eq!([widened, byte.to_f32()].map(f32::to_bits), [value.to_bits(); 2]);
                    }
                    None if byte.is_nan() => assert!(widened.is_nan() && byte.to_f32().is_nan()),
                    None => assert!(widened.is_infinite() && widened == byte.to_f32()),
                }
            }
            assert_eq!($ty::MAX.to_f32(), values[$finite - 1]);
            assert_eq!($ty::from_f32(-3e7 / $ty::scale_for(-3e7)), $ty::MIN);
            Ok(())
        }
    )*};
}

conversions! {
    e4m3_rounds_to_even_and_saturates: e4m3, 3, 7, 0x7f;
    e5m2_rounds_to_even_and_saturates: e5m2, 2, 15, 0x7c;
}

const M: usize = 64;
const N: usize = 48;
const K: usize = 64;

type Sum<T> = <<T as Operand>::Accumulator as AnyAccumulator>::Sum;

#[device]
fn store<F: AnyAccumulator>(sums: F, [top, left]: [usize; 2], out: &[Slot<F::Sum>]) {
    #[unroll]
    for index in 0..4 {
        let (row, column) = mma::Accumulator::positions()[index];
        out[(top + row) * N + left + column].set(sums.sums()[index]);
    }
}

/// The first step of K comes from closures, and the second from tiles. `b` is stored by columns.
#[device]
fn by_warps<T: Operand + Multiplies<U>, U: Operand>(a: &[T], b: &[U], out: &[Slot<Sum<T>>]) {
    #[shared]
    let left: Tile<T, M, K>;
    #[shared]
    let right: Tile<U, N, K>;

    fill(left, a);
    fill(right, b);
    block::sync();
    let top = 16 * warp::index();
    for column in (0..N).step_by(8) {
        let mut sums = T::Accumulator::default();
        sums.add_product(A::from_fn(|row, k| a[(top + row) * K + k]), B::from_fn(|k, x| b[(column + x) * K + k]));
        sums.add_product(A::load(left, top, 32), B::load_transposed::<1>(right, column, 32)[0]);
        store(sums, [top, column], out);
    }
}

/// Here 8-bit floats are multiplied as `f16`.
#[kernel(block = 128, arch = "sm_80")]
fn on_ampere<T: Operand + Multiplies<U>, U: Operand>(a: &[T], b: &[U], out: &[Slot<Sum<T>>]) {
    by_warps(a, b, out);
}

#[kernel(block = 128, arch = "sm_89")]
fn on_ada<T: Operand + Multiplies<U>, U: Operand>(a: &[T], b: &[U], out: &[Slot<Sum<T>>]) {
    by_warps(a, b, out);
}

/// Gives twice the product: with the left factor in a tile, and again in registers.
#[kernel(block = 128, arch = "sm_90a", max_local = 0)]
fn by_warpgroup<T: Operand + Multiplies<U>, U: Operand>(a: &[T], b: &[U], out: &[Slot<Sum<T>>]) {
    #[shared]
    let left: Tile<T, M, K>;
    #[shared]
    let right: Tile<U, N, K>;

    fill(left, a);
    fill(right, b);
    tma::fence();
    block::sync();
    let top = 16 * warpgroup::warp();
    let fragments = Fragments::<T, K>::from_fn(|k| A::load(left, top, k));
    let first =
        Sums::<N, T::Accumulator>::ZERO.start((left, right), |round, (a, b)| round.add(a.k_major(0), b.k_major(0)));
    let sums = first.then((fragments, right), |round, (a, b)| round.add(a, b.k_major(0))).wait();
    #[unroll]
    for index in 0..N / 8 {
        store(sums[index], [top, 8 * index], out);
    }
}

type Launch<T, U> = fn(&Device, Grid, &Span<T>, &Span<U>, &mut Span<Sum<T>>) -> Result<()>;

fn check<T, U>(left: fn(f32) -> T, right: fn(f32) -> U) -> Result<()>
where
    T: Operand + Multiplies<U> + Send + Into<f64>,
    U: Operand + Send + Into<f64>,
    Sum<T>: Into<f64>,
{
    let a = Vec::from_iter(numbers(1, M * K).into_iter().map(left));
    let b = Vec::from_iter(numbers(2, K * N).into_iter().map(right));
    let exact =
        (Vec::from_iter(a.iter().map(|&x| x.into() as f32)), Vec::from_iter(b.iter().map(|&x| x.into() as f32)));
    let expected = product(&exact.0, &transposed(&exact.1, K), [M, N, K]);
    let run = |gpu: Device, times: f32, launch: Launch<T, U>| {
        let mut out = gpu.zeros(M * N)?;
        launch(&gpu, Grid::blocks(1), &gpu.upload(&a)?, &gpu.upload(&b)?, &mut out)?;
        assert_eq!(Vec::from_iter(out.to_vec()?.into_iter().map(|sum| sum.into() as f32 / times)), expected);
        Result::Ok(())
    };
    let newest = || hopper().map_or_else(Device::simulator, Ok);
    run(ampere()?, 1.0, |gpu, grid, a, b, out| on_ampere::launch::<T, U>(gpu, grid, a, b, out))?;
    run(newest()?, 1.0, |gpu, grid, a, b, out| on_ada::launch::<T, U>(gpu, grid, a, b, out))?;
    run(newest()?, 2.0, |gpu, grid, a, b, out| by_warpgroup::launch::<T, U>(gpu, grid, a, b, out))
}

#[test]
fn floats_multiply_in_any_pair() -> Result<()> {
    check(e4m3::from_f32, e5m2::from_f32)?;
    check(e5m2::from_f32, e4m3::from_f32)
}

#[test]
fn integers_multiply_with_their_signs() -> Result<()> {
    check(|x| (16.0 * x) as i8, |x| (16.0 * x) as i8)?;
    check(|x| ((16.0 * x) as i8).cast_unsigned(), |x| (16.0 * x) as i8)
}

#[test]
fn a_round_has_one_fence_however_many_fragments() {
    let ptx = by_warpgroup::ptx::<i8, i8>("sm_90a").unwrap();
    assert_eq!(["wgmma.fence", "wgmma.mma_async"].map(|name| ptx.matches(name).count()), [2, 4]);
}
