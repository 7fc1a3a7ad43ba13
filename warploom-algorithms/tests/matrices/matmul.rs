//! The factors are small whole numbers, so every sum is exact.

use crate::{Layout, Tensor, device};
use fastrand::Rng;
use warploom::{Device, ErrorKind, GpuSlice, Result, bf16, e4m3, e5m2};
use warploom_algorithms::matmul;

const ROWS: Layout<3> = Layout::aligned([0, 1, 2]);
const COLUMNS: Layout<3> = Layout::aligned([0, 2, 1]);
const ODD: Layout<3> = Layout::odd([0, 1, 2]);

fn small(rng: &mut Rng) -> f32 {
    rng.i8(-3..=3).into()
}

fn small_bf16(rng: &mut Rng) -> bf16 {
    bf16::from_f32(small(rng))
}

fn rounded(value: f64) -> f64 {
    bf16::from_f64(value).into()
}

fn dot<T, U>(left: &Tensor<T, 3>, right: &Tensor<U, 3>, [batch, row, column]: [usize; 3]) -> f64
where
    T: warploom::Pod + Send + Into<f64>,
    U: warploom::Pod + Send + Into<f64>,
{
    (0..left.shape[2]).map(|d| left.at([batch, row, d]) * right.at([batch % right.shape[0], d, column])).sum()
}

/// The last two layouts are the right factor's and the result's. `right_batches` is `batches` or 1.
fn check_plain(
    gpu: &Device,
    [batches, right_batches, m, n, k]: [usize; 5],
    layouts: [Layout<3>; 3],
    is_portable: bool,
) -> Result<()> {
    let left = Tensor::new(gpu, [batches, m, k], layouts[0], small_bf16)?;
    let right = Tensor::new(gpu, [right_batches, k, n], layouts[1], small_bf16)?;
    let mut out = Tensor::new(gpu, [batches, m, n], layouts[2], small_bf16)?;
    let product = matmul(left.view()?, right.view()?.broadcast([batches, k, n])?);
    if is_portable { product.portable() } else { product }.collect_into(gpu, out.view_mut()?)?;
    let case = format!("{batches} of {m} × {n} × {k}, {layouts:?}, portable: {is_portable}");
    out.assert_is(0.0, &case, |at| rounded(dot(&left, &right, at)))
}

fn check_both(shape: [usize; 5], layouts: [Layout<3>; 3]) -> Result<()> {
    [false, true].into_iter().try_for_each(|is_portable| check_plain(&device()?, shape, layouts, is_portable))
}

#[test]
fn factors_may_be_transposed_batched_and_broadcast() -> Result<()> {
    for (left, right, right_batches) in [(ROWS, ROWS, 2), (ROWS, COLUMNS, 1), (COLUMNS, ROWS, 1), (COLUMNS, COLUMNS, 2)]
    {
        check_both([2, right_batches, 131, 72, 77], [left, right, ROWS])?;
    }
    Ok(())
}

#[test]
fn any_strides_and_any_shape_work() -> Result<()> {
    check_both([2, 1, 37, 29, 45], [ODD, ODD, ODD])?;
    check_both([3, 3, 9, 16, 5], [Layout::odd([2, 1, 0]), COLUMNS, COLUMNS])?;
    [[1, 1, 1], [5, 8, 0], [0, 8, 8], [1, 8, 70], [9, 1, 64]]
        .into_iter()
        .try_for_each(|[m, n, k]| check_both([1, 1, m, n, k], [ROWS; 3]))?;

    let gpu = device()?;
    let values = gpu.upload(&[1.0, 2.0, 3.0, 4.0].map(bf16::from_f32))?;
    let (backwards, repeated) = (values.view([2, 2])?.step(1, -1)?, values[..2].view([2])?.broadcast([2, 2])?);
    let product = matmul(backwards.with_outer_axes::<3>(), repeated.with_outer_axes()).collect::<bf16>()?;
    assert_eq!(product.to_vec()?, [3.0, 6.0, 7.0, 14.0].map(bf16::from_f32));
    Ok(())
}

/// Each width of tile, several tiles for a block, more steps than stages, and a K that is split.
#[test]
fn every_tiling_is_exact() -> Result<()> {
    let on_simulator = [
        [500, 1000, 72],
        [250, 1496, 72],
        [130, 2552, 72],
        [130, 1272, 136],
        [260, 376, 584],
        [20, 120, 650],
        [20, 24, 4000],
        [520, 1032, 8],
    ];
    let on_gpu = [
        [4090, 4088, 8],
        [4090, 4088, 328],
        [4400, 2056, 8],
        [3072, 3064, 200],
        [1500, 3512, 328],
        [1500, 1528, 328],
        [1000, 2040, 584],
        [1024, 1000, 640],
        [20, 24, 30_000],
        [20, 9000, 1000],
    ];
    let shapes = if device()?.is_simulator() { &on_simulator[..] } else { &on_gpu };
    for (&[m, n, k], right) in shapes.iter().zip([ROWS, COLUMNS].into_iter().cycle()) {
        check_both([1, 1, m, n, k], [ROWS, right, ROWS])?;
    }
    Ok(())
}

#[test]
fn a_gated_epilogue_gets_both_sums_and_only_positions_in_the_result() -> Result<()> {
    let gpu = device()?;
    let large = if gpu.is_simulator() { [250, 504, 40] } else { [2100, 4104, 200] };
    for ([m, n, k], up_layout, out_layout) in
        [(large, COLUMNS, ROWS), ([50, 72, 130], ROWS, ROWS), ([7, 9, 2100], COLUMNS, ODD)]
    {
        let left = Tensor::new(&gpu, [2, m, k], ROWS, small_bf16)?;
        let (gate, up) =
            (Tensor::new(&gpu, [2, k, n], COLUMNS, small_bf16)?, Tensor::new(&gpu, [1, k, n], up_layout, small_bf16)?);
        let (of_row, of_column) =
            (gpu.upload(&Vec::from_iter(0..2 * m as i16))?, gpu.upload(&Vec::from_iter(0..n as i16))?);
        let (of_row, of_column) = (GpuSlice::new(&of_row), GpuSlice::new(&of_column));
        let product = matmul(left.view()?, gate.view()?)
            .gated(up.view()?.broadcast([2, k, n])?, move |gate, up, at| {
                assert!(at.row < m);
                gate.max(0.0) * up
            })
            .map(move |value, at| value + f32::from(of_row[at.batch * m + at.row] - 2 * of_column[at.column]));
        for (product, form) in [(product, "Hopper"), (product.portable(), "portable")] {
            let mut out = Tensor::new(&gpu, [2, m, n], out_layout, small)?;
            product.collect_into(&gpu, out.view_mut()?)?;
            out.assert_is(0.0, &format!("{m} × {n} × {k}, {form}"), |at @ [batch, row, column]| {
                dot(&left, &gate, at).max(0.0) * dot(&left, &up, at) + (batch * m + row) as f64 - 2.0 * column as f64
            })?;
        }
    }
    Ok(())
}

#[test]
fn floats_of_8_bits_keep_the_digits_of_a_long_sum() -> Result<()> {
    let gpu = device()?;
    // The sums pass 2¹⁴, beyond which the tensor cores would drop the ones.
    let wide = match gpu.is_simulator() {
        true => [[500, 1000, 130], [130, 1496, 130], [130, 1272, 130]],
        false => [[2040, 4088, 640], [3072, 3064, 640], [1500, 3512, 640]],
    };
    for ([m, n, k], layout) in wide.map(|shape| (shape, COLUMNS)).into_iter().chain([([20, 40, 1000], ROWS)]) {
        let left = Tensor::new(&gpu, [1, m, k], ROWS, |rng| e4m3::from_f32(rng.u8(1..16).into()))?;
        let right = Tensor::new(&gpu, [1, k, n], layout, |rng| e5m2::from_f32(rng.u8(1..8).into()))?;
        let product = matmul(left.view()?, right.view()?);
        for (product, form) in [(product, "Hopper"), (product.portable(), "portable")] {
            let mut out = Tensor::new(&gpu, [1, m, n], ROWS, small)?;
            product.collect_into(&gpu, out.view_mut()?)?;
            out.assert_is(0.0, &format!("{m} × {n} × {k}, {form}"), |at| dot(&left, &right, at))?;
        }
    }
    Ok(())
}

#[test]
fn integers_are_exact_and_are_clamped_to_their_result() -> Result<()> {
    let gpu = device()?;
    // Tiles of 160 and 192 bytes are swizzled differently from those of 64.
    let wide =
        if gpu.is_simulator() { [[130, 1264, 48], [130, 1488, 48]] } else { [[1500, 3504, 200], [3072, 3056, 200]] };
    for [m, n, k] in wide.into_iter().chain([[70, 80, 200]]) {
        let left = Tensor::new(&gpu, [1, m, k], ROWS, |rng| rng.u8(..))?;
        let right = Tensor::new(&gpu, [1, k, n], COLUMNS, |rng| rng.i8(..))?;
        let product = matmul(left.view()?, right.view()?).map(|sum, _| sum >> 10);
        for (product, form) in [(product, "Hopper"), (product.portable(), "portable")] {
            let mut out = Tensor::new(&gpu, [1, m, n], ROWS, |rng| rng.i8(..))?;
            product.collect_into(&gpu, out.view_mut()?)?;
            out.assert_is(0.0, &format!("{m} × {n} × {k}, {form}"), |at| {
                (dot(&left, &right, at) / 1024.0).floor().clamp(-128.0, 127.0)
            })?;
        }
    }
    Ok(())
}

#[test]
fn a_refusal_states_the_rule() -> Result<()> {
    let gpu = device()?;
    let (input, mut output) = (gpu.zeros::<bf16>(1)?, gpu.zeros::<bf16>(6)?);
    let view = |shape| input.view([1; 3])?.broadcast(shape);
    for (left, right, told) in [
        ([1, 2, 4], [1, 5, 3], "as many columns as the right has rows"),
        ([1, 2, 4], [2, 4, 3], "as many batches"),
        ([1, 2, 1 << 31], [1, 1 << 31, 3], "at most 1073741824"),
        ([1, 3, 4], [1, 4, 2], "`out` must have the shape [1, 3, 2]"),
    ] {
        let error = matmul(view(left)?, view(right)?).collect_into(&gpu, output.view_mut([1, 2, 3])?).unwrap_err();
        assert!(error.kind() == ErrorKind::InvalidInput && error.to_string().contains(told), "{error}");
    }
    Ok(())
}
