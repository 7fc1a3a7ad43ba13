//! Tensors of any framework, through [DLPack](https://dmlc.github.io/dlpack/latest/). It needs the feature `dlpack`.
//!
//! A [`Tensor`] owns one DLPack tensor. Within a [`call`], it is checked and lent to kernels as a span or a strided
//! view. [`Tensor::export`] goes the other way. Neither copies memory that is on a GPU. Tensors on the CPU run on the
//! simulator, which works on a copy.
//!
//! ```
//! use warploom::dlpack::{self, Tensor};
//! use warploom::prelude::*;
//! use std::sync::Arc;
//!
//! #[kernel]
//! fn double(x: &[f32], mut out: Output<f32>) {
//!     if let Some(out) = out.get_mut() {
//!         *out = 2.0 * x[thread::global_index().x];
//!     }
//! }
//!
//! # fn main() -> warploom::Result<()> {
//! let gpu = Device::open()?;
//! let stream = Arc::new(gpu.stream()?);
//! // A framework's tensors would come from `Tensor::from_raw`.
//! let x = Tensor::export(gpu.upload(&[1.0f32, 2.0])?, &[2], &stream)?;
//! let out = Tensor::export(gpu.zeros::<f32>(2)?, &[2], &stream)?;
//! dlpack::call(&stream, |call| {
//!     double::launch(&stream, Grid::cover(2), call.span("x", &x)?, call.span_mut("out", &out)?)
//! })?;
//! assert_eq!(dlpack::call(&stream, |call| call.span::<f32>("out", &out)?.to_vec())?, [2.0, 4.0]);
//! # Ok(()) }
//! ```

mod addresses;
mod call;
mod element;
mod export;
mod tensor;

pub use call::{Call, call};
pub use element::Element;
pub use tensor::{Location, Tensor};
