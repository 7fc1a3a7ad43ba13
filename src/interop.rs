//! Sharing streams and memory with [`cudarc`], without copies, and through it with libraries such as cuBLAS and NCCL.
//!
//! | | Ours to cudarc | cudarc's to us |
//! | --- | --- | --- |
//! | Streams | [`Stream::to_cudarc`] | [`Device::stream_from_cudarc`] |
//! | Memory | [`Stream::lend`], [`Stream::lend_mut`] | [`Stream::adopt`], [`Stream::borrow`], [`Stream::borrow_mut`] |
//!
//! Work on memory that passes between them stays in program order on both sides. All of this is an `Err` on the
//! simulator.
//!
//! For other libraries there are [`Device::stream_from_raw`], [`Stream::to_raw`] and [`Stream::span_from_raw`].
//!
//! # Versions
//!
//! These methods take and give the types of cudarc 0.19, and [`cudarc`] here is that version. Both stay so in every
//! compatible release of Warploom. A later cudarc would be added beside them, under other names.
//!
//! For features such as `cublas`, depend on cudarc 0.19 yourself. A program may have another version too, but cannot
//! pass that one's types here.

// Through a re-export of the runtime's whole module, rustdoc would copy all of cudarc into our pages.
#[doc(no_inline)]
pub use gpu_runtime::interop::cudarc;
pub use gpu_runtime::{
    ForeignSpan,
    interop::{Lent, LentMut},
};

#[cfg(doc)]
use crate::{Device, Stream};
