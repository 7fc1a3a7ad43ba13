//! Sort, scan, filter and reduce on the GPU, as fused iterators over Warploom's buffers.
//!
//! ```
//! use warploom::prelude::*;
//! use warploom_algorithms::prelude::*;
//!
//! // The kernels are compiled in your crate, with your closures. A crate with a `#[kernel]` does not need this line.
//! warploom::instantiate!();
//!
//! fn main() -> warploom::Result<()> {
//!     let gpu = Device::open()?;
//!     let (x, mut y) = (gpu.upload(&[1.0, 2.0, 3.0])?, gpu.upload(&[6.0, 4.0, 5.0])?);
//!     let dot: f32 = x.gpu_iter().zip(y.gpu_iter()).map(|(a, b)| a * b).sum()?;
//!     assert_eq!(dot, 29.0);
//!
//!     y.sort()?;
//!     assert_eq!(y.to_vec()?, [4.0, 5.0, 6.0]);
//!     Ok(())
//! }
//! ```
//!
//! Start from [`GpuIter`], [`Sort`] or [`Philox`], or for the tensor cores, [`matmul`] or [`attention`].
//!
//! A call without a queue runs on the device's default stream, and waits for its result. Its form that ends in `_into`
//! or `_on` takes a stream or a graph's capture, writes into spans, and does not wait.

mod attention;
mod element;
mod iter;
mod kernels;
mod key;
mod matmul;
mod matrix;
mod offsets;
mod random;
mod sealed;
mod sort;
mod source;
mod tile;
mod waiting;

pub use attention::{Attention, attention};
pub use element::Element;
pub use iter::{Filtered, GpuIter, Indexed, RangeIter, SpanIter};
pub use key::SortKey;
pub use matmul::{Matmul, matmul};
pub use matrix::epilogue::{Epilogue, Gated, Mapped, Position, Unchanged};
pub use matrix::{input::MatmulInput, output::MatmulOutput};
pub use offsets::IndexType;
pub use random::Philox;
pub use sort::{Side, Sort};
pub use source::{RangeItem, Source};

/// The methods of spans and ranges, and what their arguments need.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{Element, GpuIter, Philox, RangeIter, Side, Sort, SortKey, Source, SpanIter, attention, matmul};
    #[doc(no_inline)]
    pub use warploom::{GpuSlice, GpuSlots};
}
