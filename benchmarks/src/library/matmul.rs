//! `warploom_algorithms::matmul` beside cuBLASLt.

use super::cublas_lt::{self, Product};
use super::sgemm::Shape;
use crate::Case;
use crate::harness::{Bench, Outcome, Random, Tolerance, Work};
use anyhow::Result;
use cudarc::cublaslt::sys::cudaDataType_t as DataType;
use warploom::{GpuSlice, bf16, e4m3, prelude::*};
use warploom_algorithms::matmul;

macro_rules! cases {
    ($($name:literal: $run:ident($($argument:expr),*),)*) => {
        &[$(Case { name: $name, needs: None, run: |bench| $run(bench, $($argument),*) }),*]
    };
}

pub(crate) const CASES: &[Case] = cases! {
    "bf16_gemm_1024": of_bf16([1024; 3], false),
    "bf16_gemm_1536": of_bf16([1536; 3], false),
    "bf16_gemm_2048": of_bf16([2048; 3], false),
    "bf16_gemm_3072": of_bf16([3072; 3], false),
    "bf16_gemm_4096": of_bf16([4096; 3], false),
    "bf16_gemm_6144": of_bf16([6144; 3], false),
    "bf16_gemm_8192": of_bf16([8192; 3], false),
    "bf16_gemm_decode": of_bf16([16, 8192, 8192], true),
    "bf16_gemm_thin": of_bf16([128, 8192, 8192], true),
    "bf16_gemm_shallow": of_bf16([4096, 32768, 512], true),
    "bf16_gemm_up": of_bf16([4096, 14336, 4096], true),
    "bf16_gemm_down": of_bf16([2048, 4096, 14336], true),
    "deep_gemm": of_bf16([256, 256, 65536], true),
    "e4m3_gemm_4096": of_e4m3(4096, false),
    "e4m3_gemm_8192": of_e4m3(8192, false),
    "e4m3_gemm_fast_4096": of_e4m3(4096, true),
    "e4m3_gemm_fast_8192": of_e4m3(8192, true),
    "gated_gemm_1024": gated([16384, 2816, 1024]),
    "gated_gemm_2048": gated([8192, 5632, 2048]),
    "gated_gemm_4096": gated([4096, 14336, 4096]),
};

/// Half of `bf16`'s last place.
const ROUNDING: f64 = 1.0 / 256.0;
/// For each product in a sum, which the tensor cores truncate.
const TRUNCATION: f64 = 5e-7;

fn shape(bench: &Bench, [m, n, k]: [usize; 3]) -> Shape {
    let [m, n, k] = bench.size([m / 64 + 1, (n / 1024 + 1) * 8, (k / 1024 + 1) * 16], [m, n, k]);
    Shape { m, n, k }
}

fn random_bf16(seed: u32, bound: f32) -> impl Fn(usize) -> bf16 + Copy {
    move |i| bf16::from_f32(Random::new(seed).between(-bound, bound).float(i))
}

fn dot<T: Into<f64>>(k: usize, left: impl Fn(usize) -> T, right: impl Fn(usize) -> T) -> f64 {
    (0..k).map(|d| left(d).into() * right(d).into()).sum()
}

/// With `is_transposed`, the right factor is stored by columns, as a linear layer's weights are.
fn of_bf16(bench: &Bench, size: [usize; 3], is_transposed: bool) -> Result<Outcome> {
    let shape @ Shape { m, n, k } = shape(bench, size);
    let (left, right) = (random_bf16(1, 1.0), random_bf16(2, 1.0));
    let (a, b) = (bench.input(m * k, left)?, bench.input(k * n, right)?);
    let factors = (a.view([m, k])?, if is_transposed { b.view([n, k])?.transpose() } else { b.view([k, n])? });
    let ([down, across], input) = (factors.1.strides().map(isize::unsigned_abs), DataType::CUDA_R_16BF);
    let product =
        Product { shape, input, left: a.address(), right: b.address(), is_transposed, has_fast_accumulation: false };
    bench
        .race(format!("{m} × {n} × {k}"), Work::TensorFlops(2 * m * n * k), m * n)
        .ours(None, |c| Ok(matmul(factors.0, factors.1).collect_into(&bench.stream, c.view_mut([m, n])?)?))
        .library("cuBLASLt", cublas_lt::entrant(bench, product))
        .run(Tolerance { relative: ROUNDING, absolute: TRUNCATION * k as f64 }, |i| {
            dot(k, |d| left(i / n * k + d), |d| right(d * down + i % n * across))
        })
}

fn of_e4m3(bench: &Bench, size: usize, has_fast_accumulation: bool) -> Result<Outcome> {
    let shape @ Shape { m, n, k } = shape(bench, [size; 3]);
    let [left, right] = [1, 2].map(|seed| move |i: usize| e4m3::from_f32(Random::new(seed).float(i)));
    let (a, b) = (bench.input(m * k, left)?, bench.input(k * n, right)?);
    let (ours, input) = (matmul(a.view([m, k])?, b.view([n, k])?.transpose()), DataType::CUDA_R_8F_E4M3);
    let product =
        Product { shape, input, left: a.address(), right: b.address(), is_transposed: true, has_fast_accumulation };
    // The tensor cores keep 14 bits of a sum: of all of it, or of each 128 products.
    let absolute = if has_fast_accumulation { 1e-4 * k as f64 } else { 5e-4 * (k as f64).sqrt() };
    bench
        .race(format!("{m} × {n} × {k}"), Work::TensorFlops(2 * m * n * k), m * n)
        .ours(None, |c| match has_fast_accumulation {
            true => Ok(ours.fast_accumulation().collect_into(&bench.stream, c.view_mut([m, n])?)?),
            false => Ok(ours.collect_into(&bench.stream, c.view_mut([m, n])?)?),
        })
        .library("cuBLASLt", cublas_lt::entrant(bench, product))
        .run(Tolerance { relative: ROUNDING, absolute }, |i| dot(k, |d| left(i / n * k + d), |d| right(i % n * k + d)))
}

#[device]
fn swiglu(gate: f32, up: f32) -> f32 {
    // `silu`, with one special function where an exponential and a quotient take two.
    let half = 0.5 * gate;
    half.mul_add(fast::tanh(half), half) * up
}

type Eight = Vector<bf16, 8>;

/// The pass after a plain product, whose rows hold all the gates and then all the other sums.
#[kernel(block = 128)]
fn activate(sums: &[Eight], bias: &[Eight], across: usize, out: &[Slot<Eight>]) {
    let (row, x) = (block::index().y, thread::global_index().x);
    if x < across {
        let [gate, up] = [x, across + x].map(|x| (sums[2 * across * row + x], bias[x]));
        let biased = |(sums, bias): (Eight, Eight), lane: usize| sums[lane].to_f32() + bias[lane].to_f32();
        let result = |lane| bf16::from_f32(swiglu(biased(gate, lane), biased(up, lane)));
        out[across * row + x].set(Vector::new(std::array::from_fn(result)));
    }
}

/// `swiglu(x·gateᵀ + b, x·upᵀ + c)`. The rival multiplies by both in one call, and then makes one pass.
fn gated(bench: &Bench, size: [usize; 3]) -> Result<Outcome> {
    let Shape { m, n, k } = shape(bench, size);
    let (left, right, offset) = (random_bf16(1, 1.0), random_bf16(2, (k as f32).sqrt().recip()), random_bf16(3, 1.0));
    let (x, weights, bias) = (bench.input(m * k, left)?, bench.input(2 * n * k, right)?, bench.input(2 * n, offset)?);
    let [gate, up] = [0, n].map(|first| weights[first * k..][..n * k].view([n, k]).map(|view| view.transpose()));
    let [gate_bias, up_bias] = [0, n].map(|first| GpuSlice::new(&bias[first..][..n]));
    let ours = matmul(x.view([m, k])?, gate?)
        .gated(up?, move |gate, up, at| swiglu(gate + gate_bias[at.column].to_f32(), up + up_bias[at.column].to_f32()));

    let (shape, input, mut sums) = (Shape { m, n: 2 * n, k }, DataType::CUDA_R_16BF, bench.stream.zeros(2 * m * n)?);
    let product = Product {
        shape,
        input,
        left: x.address(),
        right: weights.address(),
        is_transposed: true,
        has_fast_accumulation: false,
    };
    let mut multiply = cublas_lt::entrant(bench, product);
    bench
        .race::<bf16>(format!("{m} × 2·{n} × {k}"), Work::TensorFlops(4 * m * n * k), m * n)
        .ours(None, |c| Ok(ours.collect_into(&bench.stream, c.view_mut([m, n])?)?))
        .library("cuBLASLt and a pass", |c| {
            multiply(&mut sums)?;
            let grid = Grid::cover([n / 8, m]);
            Ok(activate::launch(&bench.stream, grid, sums.cast()?, bias.cast()?, n / 8, c.cast_mut()?)?)
        })
        // The rival rounds both sums on the way.
        .run(Tolerance { relative: ROUNDING, absolute: 0.02 }, |i| {
            let sum = |line: usize| dot(k, |d| left(i / n * k + d), |d| right(line * k + d)) + f64::from(offset(line));
            let (gate, up) = (sum(i % n), sum(n + i % n));
            gate / (1.0 + (-gate).exp()) * up
        })
}
