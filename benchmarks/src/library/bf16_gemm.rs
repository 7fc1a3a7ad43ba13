//! A `bf16` matrix product on the tensor cores, with sums in `f32`. Start reading at `hopper.rs`.

mod ampere;
mod epilogue;
mod hopper;
mod plan;
mod ring;

use self::{ampere::ampere_gemm, hopper::hopper_gemm, plan::Plan};
use super::{check_aligned, sgemm::Shape};
use crate::harness::{Bench, Outcome, Random, Tolerance, Work};
use anyhow::{Context, Result, ensure};
use cudarc::cublas::{self, sys};
use warploom::{TensorMap, TensorMapMut, bf16, prelude::*};

const STAGES: usize = 4;
const CLUSTER: usize = 2;
/// The rows of the result in one band of the [`Plan`].
const BAND: usize = 2048;
/// Leaves room to round coordinates up to whole tiles within an `i32`.
const LONGEST: usize = 1 << 30;

/// Sets `c` to `a·b`, all stored by rows, on a GPU of `sm_80` or later or on the simulator.
///
/// `n` and `k` must be multiples of 8, so that every row starts at a multiple of 16 bytes.
pub fn bf16_gemm(stream: &Stream, a: &Span<bf16>, b: &Span<bf16>, c: &mut Span<bf16>, shape: Shape) -> Result<()> {
    let Shape { m, n, k } = shape;
    ensure!(n.is_multiple_of(8) && k.is_multiple_of(8), "`n` and `k` must be multiples of 8, and are {n} and {k}");
    ensure!(m.max(n).max(k) <= LONGEST, "`m`, `n` and `k` must be at most {LONGEST}");
    for (name, span, rows, columns) in [("a", a, m, k), ("b", b, k, n), ("c", c, m, n)] {
        ensure!(span.len() == rows * columns, "`{name}` must have {rows} × {columns} elements");
        check_aligned(name, span)?;
    }
    if c.is_empty() || k == 0 {
        Ok(c.fill_on(stream, bf16::from_f32(0.0))?)
    } else if is_hopper(&stream.device()) {
        let resident = hopper_gemm::resident_blocks::<STAGES, CLUSTER>(&stream.device())?;
        on_hopper(stream, a, b, c, shape, resident / CLUSTER)
    } else {
        let tiles = Grid::blocks(m.div_ceil(ampere::TILE) * n.div_ceil(ampere::TILE));
        Ok(ampere_gemm::launch(stream, tiles, a, b, c, [m, n, k].map(|length| length as u32))?)
    }
}

fn is_hopper(gpu: &Device) -> bool {
    !gpu.is_simulator() && gpu.properties().compute_capability == (9, 0)
}

/// The same with Hopper's kernel, in at most so many `clusters`. No size may be zero.
pub fn on_hopper(
    stream: &Stream,
    a: &Span<bf16>,
    b: &Span<bf16>,
    c: &mut Span<bf16>,
    shape: Shape,
    clusters: usize,
) -> Result<()> {
    let Shape { m, n, k } = shape;
    let plan = Plan::new([m, n, k], CLUSTER, BAND).context("the result has too many tiles")?;
    let blocks = Grid::blocks(clusters.clamp(1, plan.patches() as usize) * CLUSTER);
    let (a, b, c) = (TensorMap::new(a, [m, k])?, TensorMap::new(b, [k, n])?, TensorMapMut::new(c, [m, n])?);
    Ok(hopper_gemm::launch::<STAGES, CLUSTER>(stream, blocks, a, b, c, plan)?)
}

/// cuBLAS stores by columns, so it is asked for the transpose: `bᵀ·aᵀ`.
fn with_cublas(bench: &Bench, a: &Span<bf16>, b: &Span<bf16>, c: &mut Span<bf16>, shape: Shape) -> Result<()> {
    let (handle, plain) = (*bench.cublas()?.handle(), sys::cublasOperation_t::CUBLAS_OP_N);
    let (half, sums) = (sys::cudaDataType_t::CUDA_R_16BF, sys::cublasComputeType_t::CUBLAS_COMPUTE_32F);
    let [m, n, k] = [shape.m, shape.n, shape.k].map(|size| size as i32);
    let [a, b, c] = [a, b, c].map(|matrix| matrix.address() as *mut _);
    let [one, zero] = [&1f32, &0f32].map(|factor| std::ptr::from_ref(factor).cast());
    let best = sys::cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT;
    // SAFETY: the matrices have this shape, and outlive the race, which waits for the stream.
    Ok(unsafe {
        cublas::result::gemm_ex(
            handle, plain, plain, n, m, k, one, b, half, n, a, half, k, zero, c, half, n, sums, best,
        )
    }?)
}

/// Races cuBLAS on random matrices of that shape.
pub fn race(bench: &Bench, shape: Shape) -> Result<Outcome> {
    let Shape { m, n, k } = shape;
    let [left, right] = [1, 2].map(|seed| move |i: usize| bf16::from_f32(Random::new(seed).float(i)));
    let (stream, a, b) = (&bench.stream, bench.input(m * k, left)?, bench.input(k * n, right)?);
    let term = |i: usize, d: usize| f64::from(left(i / n * k + d).to_f32()) * f64::from(right(d * n + i % n).to_f32());
    // Half of `bf16`'s last place for the result, and the truncation of each sum in the tensor cores.
    let tolerance = Tolerance { relative: 1.0 / 256.0, absolute: 5e-7 * k as f64 };
    let resources = match is_hopper(&bench.gpu) {
        true => hopper_gemm::resources::<STAGES, CLUSTER>("sm_90a"),
        false => ampere_gemm::resources(&bench.arch),
    };
    bench
        .race(format!("{m} × {n} × {k} bf16"), Work::TensorFlops(2 * m * n * k), m * n)
        .ours(resources, |c| bf16_gemm(stream, &a, &b, c, shape))
        .library("cuBLAS", |c| with_cublas(bench, &a, &b, c, shape))
        .run(tolerance, |i| (0..k).map(|d| term(i, d)).sum())
}

pub(crate) fn run<const SIZE: usize>(bench: &Bench) -> Result<Outcome> {
    let [m, n, k] = bench.size([130, 136, SIZE / 64 + 8], [SIZE; 3]);
    race(bench, Shape { m, n, k })
}
