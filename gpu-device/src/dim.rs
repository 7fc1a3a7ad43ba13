//! Positions and sizes along three axes.

use crate::marker::{self, Position};

/// A position or a size along the three axes of a block or a grid. Unused axes have position 0 and size 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dim3 {
    /// The axis along which neighbouring threads lie.
    pub x: usize,
    /// The second axis.
    pub y: usize,
    /// The third axis.
    pub z: usize,
}

impl Dim3 {
    /// `x * y * z`: the threads in a block, or the blocks in a grid, of this size.
    #[inline]
    pub const fn count(self) -> usize {
        self.x * self.y * self.z
    }

    /// This position's number within `size`, with `x` counting fastest.
    #[inline(always)]
    pub(crate) const fn linear_in(self, size: Dim3) -> usize {
        self.x + size.x * (self.y + size.y * self.z)
    }

    #[inline(always)]
    pub(crate) fn read(register: Position) -> Dim3 {
        // SAFETY: reading a special register has no effect, and callers name it by a constant.
        let (x, y, z) =
            unsafe { (marker::position(register, 0), marker::position(register, 1), marker::position(register, 2)) };
        Dim3 { x: x as usize, y: y as usize, z: z as usize }
    }
}

impl From<Dim3> for [usize; 3] {
    #[inline]
    fn from(dim: Dim3) -> [usize; 3] {
        [dim.x, dim.y, dim.z]
    }
}

impl PartialEq<[usize; 3]> for Dim3 {
    #[inline]
    fn eq(&self, other: &[usize; 3]) -> bool {
        self.x == other[0] && self.y == other[1] && self.z == other[2]
    }
}
