//! Where a tensor's elements lie.

use super::tensor::Tensor;
use std::ops::Range;

/// A copy on the simulator keeps its tensor's alignment up to this, which is that of a buffer.
pub(super) const ALIGNMENT: usize = 256;

/// From the lowest element to the highest. `None` if no memory can have them.
pub(super) fn address_range<T>(tensor: &Tensor) -> Option<Range<usize>> {
    let (raw, shape, size) = (tensor.raw(), tensor.shape(), size_of::<T>());
    if shape.contains(&0) {
        return Some(ALIGNMENT..ALIGNMENT);
    }
    let first = raw.data.expose_provenance().checked_add(raw.byte_offset as usize).filter(|_| !raw.data.is_null())?;
    let Some(strides) = tensor.strides() else {
        return Some(
            first..first.checked_add(shape.iter().try_fold(size, |bytes, &length| bytes.checked_mul(length))?)?,
        );
    };
    shape.iter().zip(strides).try_fold(first..first.checked_add(size)?, |Range { start, end }, (length, stride)| {
        let extent = (length - 1).checked_mul(stride.unsigned_abs())?.checked_mul(size)?;
        Some(if *stride < 0 { start.checked_sub(extent)?..end } else { start..end.checked_add(extent)? })
    })
}

/// Visits the runs of adjacent elements, by their offsets in the tensor's `bytes`. The gaps may be in use by others.
pub(super) fn for_each_run(tensor: &Tensor, bytes: usize, mut visit: impl FnMut(Range<usize>)) {
    let Some(strides) = tensor.strides().filter(|_| bytes > 0) else { return visit(0..bytes) };
    let mut run = usize::from(tensor.raw().dtype.bits / 8);
    let axes = strides.iter().zip(tensor.shape()).filter(|&(&stride, &length)| stride != 0 && length > 1);
    let mut axes = Vec::from_iter(axes.map(|(stride, &length)| Axis { step: stride.unsigned_abs() * run, length }));
    axes.sort_by_key(|axis| std::cmp::Reverse(axis.step));
    while let Some(Axis { step, length }) = axes.pop_if(|innermost| innermost.step <= run) {
        run += step * (length - 1);
    }
    visit_axes(&axes, 0..run, &mut visit);
}

struct Axis {
    /// In bytes.
    step: usize,
    length: usize,
}

fn visit_axes(axes: &[Axis], run: Range<usize>, visit: &mut impl FnMut(Range<usize>)) {
    let Some((outer, inner)) = axes.split_first() else { return visit(run) };
    for offset in (0..outer.length).map(|index| index * outer.step) {
        visit_axes(inner, run.start + offset..run.end + offset, visit);
    }
}
