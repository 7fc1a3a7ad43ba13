//! The device-wide algorithms, each as a function that queues its launches.
//!
//! But for the matrix kernels, a launch passes one closure, which holds the source, the user's closures and the spans. So the kernels themselves
//! only give a name and a budget, and an instance is compiled only where it is called. They index tiles in 32 bits and
//! spans in 64, so they need no variants.

// A counted loop is what unrolls into registers.
#[allow(clippy::needless_range_loop)]
pub(crate) mod attention;
pub(crate) mod copy;
pub(crate) mod histogram;
pub(crate) mod map;
#[allow(clippy::needless_range_loop)]
pub(crate) mod matmul;
pub(crate) mod merge_sort;
pub(crate) mod radix_sort;
pub(crate) mod reduce;
pub(crate) mod scan;
pub(crate) mod segmented_reduce;
pub(crate) mod select;

use warploom::{Device, Queue};

/// The blocks that would fill the device if threads were the only limit.
fn one_wave(queue: &dyn Queue) -> usize {
    let device = Device::of_queue(&queue);
    let properties = device.properties();
    properties.multiprocessors * (properties.threads_per_multiprocessor / crate::tile::THREADS)
}
