//! A copy that only the device knows whether to make, as when a sort may have ended in its temporary memory.

use crate::element::Element;
use crate::tile::{Destination, THREADS};
use std::array::from_fn;
use warploom::{Queue, Result, prelude::*};

/// Loads in flight for each thread.
const BATCH: usize = 8;

#[kernel(block = THREADS, library = true, variants = false, max_shared = 0)]
fn copy_back(all: impl Fn()) {
    all();
}

/// # Safety
///
/// The spans are equally long and apart. If `is_needed` holds, it does in every thread, and `from` is valid.
pub(super) unsafe fn copy_if<T: Element>(
    queue: &dyn Queue,
    from: Destination<T>,
    to: Destination<T>,
    is_needed: impl Fn() -> bool + Copy + Send,
) -> Result<()> {
    let blocks = from.len().div_ceil(THREADS * BATCH).min(super::one_wave(queue));
    copy_back::launch(&queue, Grid::blocks(if size_of::<T>() == 0 { 0 } else { blocks }), move || {
        if !is_needed() {
            return;
        }
        let (len, step) = (from.len(), grid::size().x * THREADS * BATCH);
        for first in (block::index().x * THREADS * BATCH + thread::index().x..len).step_by(step) {
            // SAFETY: the caller's guarantee, and each index is written by one thread.
            unsafe {
                let batch: [T; BATCH] = from_fn(|k| from.read((first + k * THREADS).min(len - 1)));
                (0..BATCH).for_each(|k| to.write_if_room(first + k * THREADS, batch[k]));
            }
        }
    })
}
