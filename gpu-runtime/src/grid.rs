//! How many blocks a launch has.

use gpu_abi::manifest::{Manifest, SharedLayout};

use crate::error::{Error, Result};

/// The maximum grid size along x, y and z, on every supported GPU.
const MAX_BLOCKS: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];

/// The blocks of one launch. A grid with no blocks does nothing.
///
/// ```
/// # use gpu_runtime::Grid;
/// let per_value = Grid::cover(1000);
/// let per_pixel = Grid::cover([1920, 1080]);
/// let per_row = Grid::blocks(1080).with_shared(1920);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    size: [usize; 3],
    unit: Unit,
    shared: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Unit {
    Threads,
    Blocks,
}

/// A size along one, two or three axes: `n`, `[width, height]` or `[width, height, depth]`, in `usize`.
#[diagnostic::on_unimplemented(message = "a grid's size is `usize`, `[usize; 2]` or `[usize; 3]`, not `{Self}`")]
pub trait Extent {
    /// The size along x, y and z, with 1 for a missing axis.
    fn xyz(self) -> [usize; 3];
}

impl Extent for usize {
    fn xyz(self) -> [usize; 3] {
        [self, 1, 1]
    }
}

impl Extent for [usize; 1] {
    fn xyz(self) -> [usize; 3] {
        [self[0], 1, 1]
    }
}

impl Extent for [usize; 2] {
    fn xyz(self) -> [usize; 3] {
        [self[0], self[1], 1]
    }
}

impl Extent for [usize; 3] {
    fn xyz(self) -> [usize; 3] {
        self
    }
}

impl Grid {
    /// Enough blocks for this many threads along each axis, rounded up to whole blocks and whole clusters.
    pub fn cover(threads: impl Extent) -> Self {
        Self { size: threads.xyz(), unit: Unit::Threads, shared: None }
    }

    /// Exactly this many blocks along each axis.
    pub fn blocks(blocks: impl Extent) -> Self {
        Self { size: blocks.xyz(), unit: Unit::Blocks, shared: None }
    }

    /// Sets the length of the kernel's launch-sized shared slice, in elements.
    #[must_use]
    pub fn with_shared(self, elements: usize) -> Self {
        Self { shared: Some(elements), ..self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.size.contains(&0)
    }

    /// Quick upper bounds, with room for rounding up to a whole cluster. They saturate far above any that matters.
    #[inline]
    pub(crate) fn max_blocks(&self, kernel: &Manifest) -> [u32; 3] {
        std::array::from_fn(|axis| {
            let Ok(size) = u32::try_from(self.size[axis]) else { return u32::MAX };
            let rounding = kernel.cluster.map_or(0, |cluster| cluster[axis].saturating_sub(1));
            match self.unit {
                Unit::Threads if size <= 1 => size.saturating_add(rounding),
                Unit::Threads => size.div_ceil(kernel.block[axis]).saturating_add(rounding),
                Unit::Blocks => size,
            }
        })
    }

    /// The blocks along each axis, checked against the hardware's limits.
    #[inline(always)]
    pub(crate) fn count_blocks(&self, kernel: &Manifest) -> Result<[u32; 3]> {
        self.count_usual_blocks(kernel).map_or_else(|| self.count_any_blocks(kernel), Ok)
    }

    /// The same in 32 bits, for a valid grid without clusters.
    #[inline(always)]
    fn count_usual_blocks(&self, kernel: &Manifest) -> Option<[u32; 3]> {
        let (mut blocks, mut threads) = ([1; 3], 1i64);
        for axis in 0..3 {
            let (size, block) = (u32::try_from(self.size[axis]).ok()?, kernel.block[axis]);
            blocks[axis] = if self.unit == Unit::Threads && size != 1 { size.div_ceil(block) } else { size };
            if blocks[axis] > MAX_BLOCKS[axis] {
                return None;
            }
            threads = threads.checked_mul(i64::from(blocks[axis]) * i64::from(block))?;
        }
        kernel.cluster.is_none().then_some(blocks)
    }

    #[inline(never)]
    fn count_any_blocks(&self, kernel: &Manifest) -> Result<[u32; 3]> {
        let mut blocks = [1; 3];
        for (axis, name) in ['x', 'y', 'z'].into_iter().enumerate() {
            if self.size[axis] == 1 && kernel.cluster.is_none() {
                continue;
            }
            // Wide enough that rounding up cannot overflow.
            let cluster = kernel.cluster.map(|cluster| u128::from(cluster[axis]));
            let count = match self.unit {
                Unit::Threads => {
                    let count = self.size[axis].div_ceil(kernel.block[axis] as usize) as u128;
                    cluster.map_or(count, |cluster| count.next_multiple_of(cluster))
                }
                Unit::Blocks => self.size[axis] as u128,
            };
            let reject = |rule| Error::invalid(format!("the grid has {count} blocks along {name}, {rule}"));
            if count > MAX_BLOCKS[axis].into() {
                return Err(reject(format!("and the hardware's limit is {}", MAX_BLOCKS[axis])));
            }
            if let Some(cluster) = cluster.filter(|&cluster| !count.is_multiple_of(cluster)) {
                return Err(reject(format!("which is no multiple of the cluster's {cluster}")));
            }
            blocks[axis] = count as u32;
        }
        // Kernels number their threads in a `usize`, and `Output` is sound only if no two get the same number.
        let threads: u128 = blocks.into_iter().chain(kernel.block).map(u128::from).product();
        if threads > isize::MAX as u128 {
            return Err(Error::invalid(format!("the grid has {threads} threads, and the limit is {}", isize::MAX)));
        }
        Ok(blocks)
    }

    /// The bytes of shared memory that the launch must ask for.
    #[inline]
    pub(crate) fn shared_bytes(&self, layout: &SharedLayout) -> Result<u32> {
        match (layout.launch_sized, self.shared) {
            (None, None) => Ok(layout.external),
            (Some(slice), Some(length)) if length <= slice.max_length as usize => {
                Ok(layout.external + length as u32 * slice.element)
            }
            (Some(slice), Some(length)) => Err(Error::invalid(format!(
                "the grid asks for {length} elements of shared memory, and the kernel declares at most {}",
                slice.max_length
            ))),
            (Some(slice), None) => Err(Error::invalid(format!(
                "its shared slice is sized at the launch; give the length, at most {}, with `Grid::with_shared`",
                slice.max_length
            ))),
            (None, Some(_)) => {
                Err(Error::invalid("the grid has `with_shared`, but the kernel has no launch-sized shared slice"))
            }
        }
    }
}

/// The maximum dynamic shared memory that a launch of this kernel can request.
pub(crate) fn max_shared_bytes(layout: &SharedLayout) -> u32 {
    layout.external + layout.launch_sized.map_or(0, |slice| slice.max_length * slice.element)
}

#[cfg(test)]
mod tests {
    use gpu_abi::manifest::SourceLine;

    use super::*;

    #[test]
    fn a_usual_grid_is_counted_as_any_other() {
        const SIZES: [usize; 10] = [0, 1, 2, 33, 65_535, 65_536, 4 * 65_535 + 1, (1 << 31) - 1, 1 << 31, 1 << 32];
        let mut kernel = Manifest {
            name: String::new(),
            module: String::new(),
            at: SourceLine { file: String::new(), line: 1 },
            block: [1; 3],
            budget: Default::default(),
            carveout: None,
            cluster: None,
            left_out: None,
            images: Vec::new(),
        };
        for (block, cluster) in [([1; 3], None), ([2, 1, 1], None), ([32, 4, 2], None), ([32, 1, 1], Some([2, 1, 1]))] {
            (kernel.block, kernel.cluster) = (block, cluster);
            let sizes = SIZES.into_iter().flat_map(|x| SIZES.into_iter().flat_map(move |y| SIZES.map(|z| [x, y, z])));
            for grid in sizes.flat_map(|size| [Grid::cover(size), Grid::blocks(size)]) {
                assert_eq!(grid.count_blocks(&kernel).ok(), grid.count_any_blocks(&kernel).ok(), "{grid:?}, {block:?}");
            }
        }
    }
}
