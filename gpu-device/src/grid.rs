//! The running launch: all its blocks.

use crate::{Dim3, marker::Position};

/// The grid's size in blocks: CUDA's `gridDim`.
#[inline(always)]
pub fn size() -> Dim3 {
    Dim3::read(Position::GridSize)
}
