//! Counts how often each bin occurs.
//!
//! Where the bins fit, each block counts in shared memory. With few bins it keeps a copy for each lane, in a bank of
//! its own, so that no data makes two lanes collide.

use crate::source::{Source, check_indices, item_of};
use crate::tile::{Part, THREADS, Tiling, with_shape};
use std::array::from_fn;
use warploom::{GpuSlots, Queue, Result, Scope, WARP_SIZE, prelude::*};

const COUNTERS: usize = 8192;

#[kernel(block = THREADS, library = true, variants = false, max_shared = 4 * COUNTERS)]
fn count_bins(tiles: impl Fn()) {
    tiles();
}

/// Overwrites `counts`. A bin past its end is a panic.
pub(crate) fn histogram<S: Source<Item = usize>>(queue: &dyn Queue, source: S, counts: &mut Span<usize>) -> Result<()> {
    check_indices(&source)?;
    counts.fill_on(&queue, 0)?;
    let counts = GpuSlots::new(counts);
    with_shape!(S::BYTES, [RUN, ROWS] in {
        0 => [4, 1],
        1 => [16, 2],
        2 => [8, 4],
        4 => [4, 4],
        8 => [2, 4],
        16 => [1, 4],
        _ => [1, 1],
    } {
        let tiling = Tiling::<RUN, ROWS>::new(source.indices());
        // No block may overflow its 32-bit counters.
        let blocks = (super::one_wave(queue) * 3).max(source.indices() >> 30).min(tiling.tiles().div_ceil(4));
        count_bins::launch(&queue, Grid::blocks(blocks), move || count(source, tiling, &counts))
    })
}

#[device]
fn count<S: Source<Item = usize>, const RUN: usize, const ROWS: usize>(
    source: S,
    tiling: Tiling<RUN, ROWS>,
    counts: &[Slot<usize>],
) {
    #[shared]
    let counters: [u32; COUNTERS];

    let bins = counts.len();
    let copies = (COUNTERS / bins.next_power_of_two()).min(WARP_SIZE);
    let used = bins * copies;
    block::stride(used).for_each(|i| counters[i % COUNTERS].set(0));
    block::sync();

    let (own, scale) = ((warp::lane() & copies.wrapping_sub(1)) as u32, copies as u32);
    let add = |bin: usize| {
        // SAFETY: the bin has been checked, and each has `copies` counters.
        unsafe { counters.get_unchecked((bin as u32 * scale + own) as usize) }.atomic_in(Scope::Block).fetch_add(1);
    };
    #[unroll(1)]
    for tile in (block::index().x..tiling.tiles()).step_by(grid::size().x) {
        match tiling.part(tile) {
            Part::Full(starts) => {
                // SAFETY: the tiling gives aligned runs within the source.
                let loaded = unsafe { source.load::<RUN, ROWS>(starts) };
                for row in 0..ROWS {
                    count_run::<RUN>(from_fn(|k| item_of(&source, loaded[row][k], starts[row] + k)), counts, add);
                }
            }
            // SAFETY: as above.
            Part::Tail(index) => count_run(
                [index.and_then(|i| item_of(&source, unsafe { source.load::<1, 1>([i]) }[0][0], i))],
                counts,
                add,
            ),
        }
    }

    block::sync();
    for bin in block::stride(if copies == 0 { 0 } else { bins }) {
        // Each lane starts with another copy, and so in another bank.
        let copy = |k: usize| counters[(bin * copies + ((bin + k) & (copies - 1))) % COUNTERS].get() as usize;
        let count: usize = (0..copies).map(copy).sum();
        if count != 0 {
            counts[bin].atomic().fetch_add(count);
        }
    }
}

/// Every lane calls it.
#[device]
fn count_run<const RUN: usize>(run: [Option<usize>; RUN], counts: &[Slot<usize>], add_in_shared: impl Fn(usize)) {
    let (bin, bins) = ((0..RUN).fold(0, |greatest, k| run[k].unwrap_or(0).max(greatest)), counts.len());
    assert!(
        bin < bins || (0..RUN).all(|k| run[k].is_none()),
        "histogram: the bin is {}, but there are {bins}",
        bin.cast_signed()
    );
    if bins <= COUNTERS {
        #[unroll]
        for bin in &run {
            bin.inspect(|&bin| add_in_shared(bin));
        }
    } else {
        #[unroll]
        for &bin in &run {
            add_in_global(counts, bin);
        }
    }
}

/// Lanes that agree with the first count together, so that one common bin does not serialise the whole device.
#[inline(always)]
fn add_in_global(counts: &[Slot<usize>], bin: Option<usize>) {
    let word = bin.unwrap_or(usize::MAX);
    let is_like_first = word == warp::shuffle(word, 0);
    let like_first = warp::ballot(is_like_first).count_ones() as usize;
    if let Some(count) = counts.get(word).filter(|_| warp::lane() == 0 || !is_like_first) {
        count.atomic().fetch_add(if is_like_first { like_first } else { 1 });
    }
}
