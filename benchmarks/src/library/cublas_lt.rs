//! cuBLASLt at its best: the fastest of the algorithms that it suggests for a problem.

use super::sgemm::Shape;
use crate::harness::Bench;
use anyhow::{Context, Result};
use cudarc::cublaslt::result;
use cudarc::cublaslt::sys::{self, cublasLtMatmulDescAttributes_t as Attribute, cudaDataType_t as DataType};
use std::mem::MaybeUninit;
use std::ptr;
use warploom::{Buffer, Span, bf16};

/// What NVIDIA recommends for Hopper.
const WORKSPACE: usize = 32 << 20;
const SUGGESTIONS: usize = 8;

/// `left·right` in `bf16`, with the left factor and the result stored by rows.
#[derive(Clone, Copy)]
pub(super) struct Product {
    pub(super) shape: Shape,
    pub(super) input: DataType,
    pub(super) left: u64,
    pub(super) right: u64,
    /// Whether the right factor is stored by columns.
    pub(super) is_transposed: bool,
    pub(super) has_fast_accumulation: bool,
}

/// Its descriptors are small, and last until the process ends.
struct Plan {
    product: Product,
    handle: sys::cublasLtHandle_t,
    operation: sys::cublasLtMatmulDesc_t,
    /// cuBLAS stores by columns, so it is asked for the transpose: the right factor, the left one, and the result.
    layouts: [sys::cublasLtMatrixLayout_t; 3],
    workspace: Buffer<u8>,
}

/// The first call finds the fastest algorithm. The factors must outlive the race.
pub(super) fn entrant(bench: &Bench, product: Product) -> impl FnMut(&mut Span<bf16>) -> Result<()> {
    let mut tuned = None;
    move |out| {
        let (plan, algorithm) = match &tuned {
            Some(tuned) => tuned,
            None => {
                let plan = Plan::new(bench, product)?;
                let algorithm = plan.fastest(bench, out)?;
                &*tuned.insert((plan, algorithm))
            }
        };
        plan.run(bench, algorithm, out)
    }
}

impl Plan {
    fn new(bench: &Bench, product: Product) -> Result<Plan> {
        // It says what to do if the library is missing.
        bench.cublas()?;
        let [m, n, k] = [product.shape.m, product.shape.n, product.shape.k].map(|length| length as u64);
        let operation = result::create_matmul_desc(sys::cublasComputeType_t::CUBLAS_COMPUTE_32F, DataType::CUDA_R_32F)?;
        let (transposes, is_fast) = (i32::from(product.is_transposed), i8::from(product.has_fast_accumulation));
        // SAFETY: the descriptor is live, and each attribute has that type.
        unsafe {
            let set = |attribute, value, size| result::set_matmul_desc_attribute(operation, attribute, value, size);
            set(Attribute::CUBLASLT_MATMUL_DESC_TRANSA, (&raw const transposes).cast(), 4)?;
            set(Attribute::CUBLASLT_MATMUL_DESC_FAST_ACCUM, (&raw const is_fast).cast(), 1)?;
        }
        let layout = |ty, rows: u64, columns| result::create_matrix_layout(ty, rows, columns, rows as i64);
        let right = if product.is_transposed { layout(product.input, k, n) } else { layout(product.input, n, k) }?;
        let layouts = [right, layout(product.input, k, m)?, layout(DataType::CUDA_R_16BF, n, m)?];
        Ok(Plan {
            product,
            handle: result::create_handle()?,
            operation,
            layouts,
            workspace: bench.stream.zeros(WORKSPACE)?,
        })
    }

    fn suggestions(&self) -> Result<Vec<sys::cublasLtMatmulAlgo_t>> {
        let ([a, b, c], preference) = (self.layouts, result::create_matmul_pref()?);
        let (mut found, mut count, room) = ([MaybeUninit::zeroed(); SUGGESTIONS], 0, WORKSPACE);
        let limit = sys::cublasLtMatmulPreferenceAttributes_t::CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES;
        // SAFETY: the descriptors are live, the limit is a `u64`, and the call writes `count` results.
        unsafe {
            result::set_matmul_pref_attribute(preference, limit, (&raw const room).cast(), 8)?;
            let (&Plan { handle, operation, .. }, wanted, results) =
                (self, SUGGESTIONS as i32, found.as_mut_ptr().cast());
            sys::cublasLtMatmulAlgoGetHeuristic(handle, operation, a, b, c, c, preference, wanted, results, &mut count)
                .result()?;
            let algorithm = |each: &MaybeUninit<sys::cublasLtMatmulHeuristicResult_t>| each.assume_init().algo;
            Ok(found[..count as usize].iter().map(algorithm).collect())
        }
    }

    /// By the median of interleaved rounds, which are queued ahead of the GPU.
    fn fastest(&self, bench: &Bench, out: &mut Span<bf16>) -> Result<sys::cublasLtMatmulAlgo_t> {
        let algorithms = self.suggestions()?;
        let times = bench.medians(algorithms.len(), |which| self.run(bench, &algorithms[which], out))?;
        let fastest = (0..times.len()).min_by(|&a, &b| times[a].total_cmp(&times[b]));
        algorithms.get(fastest.unwrap_or(0)).copied().context("cuBLASLt has no algorithm for this product")
    }

    fn run(&self, bench: &Bench, algorithm: &sys::cublasLtMatmulAlgo_t, out: &mut Span<bf16>) -> Result<()> {
        let (&Plan { product, handle, operation, layouts: [a, b, c], .. }, stream) = (self, bench.stream.to_raw()?);
        let [right, left, out, workspace] =
            [product.right, product.left, out.address(), self.workspace.address()].map(|address| address as *mut _);
        let [one, zero] = [&1f32, &0f32].map(|factor| ptr::from_ref(factor).cast());
        // SAFETY: the matrices have these layouts, and outlive the race, which waits for the stream.
        Ok(unsafe {
            result::matmul(
                handle,
                operation,
                one,
                zero,
                right,
                a,
                left,
                b,
                out,
                c,
                out,
                c,
                algorithm,
                workspace,
                WORKSPACE,
                stream.cast(),
            )
        }?)
    }
}
