//! A kernel makes two matrices, cuBLAS multiplies them, and another kernel takes the product. Nothing is copied.

use cudarc::cublas::sys::{self, cublasOperation_t::CUBLAS_OP_N};
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig};
use warploom::prelude::*;

const N: usize = 128;

/// Small whole numbers, so that the product is exact.
fn element(seed: usize, row: usize, column: usize) -> f32 {
    ((seed * row + 3 * column) % 7) as f32 - 3.0
}

/// Fills a matrix column by column, as cuBLAS expects.
#[kernel]
fn generate(seed: usize, matrix: &[Slot<f32>]) {
    let i = thread::global_index().x;
    if let Some(out) = matrix.get(i) {
        out.set(element(seed, i % N, i / N));
    }
}

#[kernel]
fn rectify(values: &[Slot<f32>]) {
    if let Some(value) = values.get(thread::global_index().x) {
        value.set(value.get().max(0.0));
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = Device::open()?;
    if gpu.is_simulator() {
        println!("Not run: cuBLAS needs a GPU.");
        return Ok(());
    }
    // SAFETY: this only tries to load NVIDIA's library. Without the check, cudarc panics if it is missing.
    if !unsafe { sys::is_culib_present() } {
        println!("Not run: libcublas.so was not found. Install cuBLAS, or add its folder to LD_LIBRARY_PATH.");
        return Ok(());
    }

    let stream = gpu.default_stream();
    let blas = CudaBlas::new(stream.to_cudarc()?)?;
    let (mut a, mut b, mut c) = (gpu.zeros::<f32>(N * N)?, gpu.zeros::<f32>(N * N)?, gpu.zeros::<f32>(N * N)?);
    generate::launch(&gpu, Grid::cover(N * N), 2, &mut a)?;
    generate::launch(&gpu, Grid::cover(N * N), 5, &mut b)?;

    let (n, transa, transb) = (N as i32, CUBLAS_OP_N, CUBLAS_OP_N);
    let product = GemmConfig { transa, transb, m: n, n, k: n, alpha: 1.0, lda: n, ldb: n, beta: 0.0, ldc: n };
    // SAFETY: each matrix has the N × N elements that `product` states.
    unsafe { blas.gemm(product, &stream.lend(&a)?, &stream.lend(&b)?, &mut stream.lend_mut(&mut c)?)? };
    rectify::launch(&gpu, Grid::cover(N * N), &mut c)?;

    for (i, value) in c.to_vec()?.into_iter().enumerate() {
        let expected: f32 = (0..N).map(|k| element(2, i % N, k) * element(5, k, i / N)).sum();
        assert_eq!(value, expected.max(0.0));
    }
    println!("cuBLAS multiplied two {N} × {N} matrices between our kernels on {gpu}, and the CPU agrees.");
    Ok(())
}
