//! Lowers the markers for special registers and for the architecture, with all that is known about their values.
//!
//! The block's shape is a constant and each index has a range, which is what removes most bounds checks.

use crate::conventions::special_register;
use crate::ir::{AttributeIndex, Builder};
use crate::{kernel::Kernel, marker, problem::Problem};
use gpu_abi::descriptor::Position;

/// The maximum number of blocks along each axis of a grid.
const MAX_GRID: [u64; 3] = [(1 << 31) - 1, 65535, 65535];

pub(crate) fn run(kernel: &mut Kernel) -> Result<(), Problem> {
    for call in marker::calls(&kernel.module, "arch") {
        let (major, minor) = kernel.specialise_for_arch().compute_capability();
        call.replace(call.ty().constant((major * 10 + minor).into()));
    }
    for call in marker::calls(&kernel.module, "in_kernel") {
        call.replace(call.ty().constant(1));
    }
    for call in marker::calls(&kernel.module, "position") {
        let register =
            Position::from_code(kernel.constant_argument(call, 0)?).ok_or_else(|| kernel.not_constant(call))?;
        let axis = kernel.constant_argument(call, 1)?.min(2) as usize;
        let threads = u64::from(kernel.instance.manifest.block[axis]);
        let blocks = kernel.instance.manifest.cluster.map_or(1, |cluster| u64::from(cluster[axis]));
        kernel.notes.grid_axes[axis] |= matches!(register, Position::Block | Position::GridSize) && call.is_used();
        let (name, range) = match register {
            Position::Thread => ("tid", 0..threads),
            Position::BlockSize => ("ntid", threads..threads + 1),
            Position::Block | Position::FoldedBlock => ("ctaid", 0..MAX_GRID[axis]),
            Position::GridSize | Position::FoldedGridSize => ("nctaid", 1..MAX_GRID[axis] + 1),
            Position::ClusterSize => ("cluster_nctaid", blocks..blocks + 1),
        };
        if range.end - range.start == 1 {
            call.replace(call.ty().constant(range.start.into()));
            continue;
        }
        let intrinsic = kernel.module.intrinsic(&special_register(name, axis), &[])?;
        // On the declaration, where it survives the merging of calls.
        intrinsic.add_range(AttributeIndex::Result, 32, range.start, range.end);
        call.replace(Builder::before(call).call(intrinsic, &[]));
    }
    Ok(())
}
