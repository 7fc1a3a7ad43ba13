//! Computes each index by itself: `for_each`, and `collect` without a filter.

use crate::source::{Source, assert_only_reads, map, present};
use crate::tile::{Destination, Part, Store, THREADS, Tiling, larger, with_shape};
use crate::{element::Element, waiting::check_len};
use std::array::from_fn;
use warploom::{Queue, Result, prelude::*};

#[kernel(block = THREADS, library = true, variants = false, max_shared = 0)]
fn map_tiles(tile: impl Fn()) {
    tile();
}

/// Calls `f` with each item.
pub(crate) fn for_each<S: Source>(queue: &dyn Queue, source: S, f: impl Fn(S::Item) + Copy + Send) -> Result<()> {
    run(queue, map(source, f), (), |_| ())
}

/// Writes the items of an indexed source.
pub(crate) fn collect<S: Source<Item: Element>>(queue: &dyn Queue, source: S, out: &mut Span<S::Item>) -> Result<()> {
    assert_only_reads::<S>();
    check_len("out", out, source.indices())?;
    run(queue, source, Destination::new(out), present)
}

/// `out` has room for each index.
fn run<S: Source, T>(
    queue: &dyn Queue,
    source: S,
    out: impl Store<T>,
    finish: impl Fn(Option<S::Item>) -> T + Copy + Send,
) -> Result<()> {
    with_shape!(larger(S::BYTES, size_of::<T>()), [RUN, ROWS] in {
        0 => [1, 4],
        1 => [16, 1],
        2 => [8, 1],
        4 => [4, 2],
        8 => [2, 2],
        16 => [1, 2],
        _ => [1, 1],
    } {
        // The closures may be slow, so a short input gets a thread for each item.
        let tiling = Tiling::<RUN, ROWS>::with_at_least(super::one_wave(queue) / 2, source.indices());
        map_tiles::launch(&queue, Grid::blocks(tiling.tiles()), move || {
            // SAFETY: the tiling gives each index to one thread, in aligned runs.
            unsafe {
                match tiling.part(block::index().x) {
                    Part::Full(starts) => map_runs::<_, _, RUN, ROWS>(source, starts, out, finish),
                    Part::Tail(Some(index)) => map_runs::<_, _, 1, 1>(source, [index], out, finish),
                    Part::Tail(None) => {}
                }
            }
        })
    })
}

/// # Safety
///
/// The runs are aligned, lie within the source and `out`, and are this thread's alone.
#[inline(always)]
unsafe fn map_runs<S: Source, T, const RUN: usize, const ROWS: usize>(
    source: S,
    starts: [usize; ROWS],
    out: impl Store<T>,
    finish: impl Fn(Option<S::Item>) -> T,
) {
    // SAFETY: the caller's guarantee. `finish` uses up each item before its run is stored.
    unsafe {
        let mut loaded = source.load::<RUN, ROWS>(starts);
        for row in 0..ROWS {
            let results = from_fn(|k| finish(source.item(&mut loaded[row][k], starts[row] + k)));
            source.store(starts[row], loaded[row]);
            out.store::<RUN>(starts[row], results);
        }
    }
}
