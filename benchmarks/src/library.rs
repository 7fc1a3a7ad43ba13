//! Kernels tuned to the speed of NVIDIA's libraries, each behind a function that takes any shape or states its rule.

mod cublas_lt;
pub(crate) mod matmul;
pub(crate) mod mma_attention;
pub mod sgemm;
pub mod softmax;

use anyhow::{Result, ensure};
use warploom::Span;

/// Refuses a span that 16-byte accesses cannot start on. A whole buffer always passes.
fn check_aligned<T>(name: &str, span: &Span<T>) -> Result<()> {
    ensure!(span.is_empty() || span.address().is_multiple_of(16), "`{name}` must start at a multiple of 16 bytes");
    Ok(())
}
