//! An inclusive scan that reads and writes each element once: Merrill and Garland's decoupled look-back.
//!
//! A block holds one tile in registers. It publishes the tile's sum at once, then adds up what the tiles before it
//! have published, back to the nearest that already knows its whole prefix, and publishes its own.

use super::{check_aligned, cub};
use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, in_parallel};
use anyhow::{Result, ensure};
use std::array::from_fn;
use warploom::{UInt4, prelude::*};

// A tile's status is one of these above a 32-bit sum, or zero. One atomic word carries both, so no fence is needed.
const OWN_SUM: u64 = 1 << 32;
const WHOLE_PREFIX: u64 = 2 << 32;

/// Scans `input`. A thread holds `VECTORS` vectors. `board` is zeroed, with a word for each tile and one before them.
#[kernel(block = THREADS, min_blocks_per_sm = BLOCKS, max_local = 0)]
pub fn scan_tiles<const THREADS: usize, const VECTORS: usize, const BLOCKS: usize>(
    input: &[u32],
    output: &[Slot<u32>],
    board: &[Slot<u64>],
) {
    #[shared]
    let ticket: u32;
    #[shared]
    let of_warps: [u32; 32];

    // Tiles go to blocks in the order in which they start, so no block waits for one that is not running.
    let (t, lane, statuses) = (thread::index().x, warp::lane(), &board[1..]);
    if t == 0 {
        ticket.set(board[0].atomic().fetch_add(1) as u32);
    }
    block::sync();
    let tile = ticket.get() as usize;

    // Each warp has a run of the tile, in which neighbouring lanes have neighbouring vectors.
    let start = (tile * THREADS + t / 32 * 32) * VECTORS * 4;
    let run = start.min(input.len())..(start + 32 * VECTORS * 4).min(input.len());
    let mut items: [[u32; 4]; VECTORS] = load(&input[run.clone()]);
    let mut of_warp = 0;
    #[unroll]
    for vector in &mut items {
        (1..4).for_each(|k| vector[k] += vector[k - 1]);
        let through = warp::inclusive_scan(vector[3], u32::wrapping_add);
        let before = of_warp + through - vector[3];
        *vector = vector.map(|item| item + before);
        of_warp += warp::shuffle(through, 31);
    }
    if lane == 0 {
        of_warps[t / 32].set(of_warp);
    }
    block::sync();

    if t < 32 {
        let own = if t < THREADS / 32 { of_warps[t].get() } else { 0 };
        let through = warp::inclusive_scan(own, u32::wrapping_add);
        of_warps[t].set(look_back(statuses, tile, warp::shuffle(through, 31)) + through - own);
    }
    block::sync();
    let before = of_warps[t / 32].get();
    store(&output[run], items.map(|vector| vector.map(|item| item + before)));
}

/// The sum of all tiles before `tile`, whose own sum is `own`. One warp calls it, and looks at 32 tiles at a time.
#[device]
fn look_back(statuses: &[Slot<u64>], tile: usize, own: u32) -> u32 {
    let lane = warp::lane();
    let publish = |kind: u64, sum: u32| {
        if lane == 0 {
            statuses[tile].atomic().store(kind | u64::from(sum));
        }
    };
    publish(OWN_SUM, own);
    let (mut before, mut end) = (0, tile);
    loop {
        let status = end.checked_sub(lane + 1).map_or(WHOLE_PREFIX, |earlier| statuses[earlier].atomic().load());
        let nearest = warp::ballot(status >= WHOLE_PREFIX).trailing_zeros() as usize;
        if warp::any(status == 0 && lane < nearest) {
            continue;
        }
        let part = if lane <= nearest { status as u32 } else { 0 };
        before += warp::sum(part);
        if nearest < 32 {
            publish(WHOLE_PREFIX, before + own);
            return before;
        }
        end -= 32;
    }
}

/// This lane's vectors of a warp's run. Only the input's last run is short, and is padded with zeros.
fn load<const VECTORS: usize>(run: &[u32]) -> [[u32; 4]; VECTORS] {
    let at = |vector: usize| vector * 32 + warp::lane();
    if run.len() == 32 * VECTORS * 4 {
        let vectors: &[UInt4] = cast_slice(run);
        from_fn(|vector| vectors[at(vector)].into())
    } else {
        from_fn(|vector| from_fn(|k| run.get(4 * at(vector) + k).copied().unwrap_or(0)))
    }
}

fn store<const VECTORS: usize>(run: &[Slot<u32>], items: [[u32; 4]; VECTORS]) {
    let at = |vector: usize| vector * 32 + warp::lane();
    if run.len() == 32 * VECTORS * 4 {
        let vectors = Slot::cast_slice::<UInt4>(run);
        (0..VECTORS).for_each(|vector| vectors[at(vector)].set(items[vector].into()));
    } else {
        for (i, &item) in items.as_flattened().iter().enumerate() {
            if let Some(slot) = run.get(4 * at(i / 4) + i % 4) {
                slot.set(item);
            }
        }
    }
}

/// Scans integers on one stream, with the memory through which its blocks talk.
pub struct Scan<'a, const THREADS: usize = 512, const VECTORS: usize = 16, const BLOCKS: usize = 1> {
    stream: &'a Stream,
    board: Buffer<u64>,
}

impl<'a, const THREADS: usize, const VECTORS: usize, const BLOCKS: usize> Scan<'a, THREADS, VECTORS, BLOCKS> {
    /// Prepares for inputs of any length.
    pub fn new(stream: &'a Stream) -> Result<Self> {
        Ok(Self { stream, board: stream.zeros(0)? })
    }

    /// Queues setting each element of `output` to the wrapping sum of `input` up to and including its place.
    pub fn run(&mut self, input: &Span<u32>, output: &mut Span<u32>) -> Result<()> {
        ensure!(input.len() == output.len(), "`input` and `output` must be equally long");
        check_aligned("input", input)?;
        check_aligned("output", output)?;
        let tiles = input.len().div_ceil(4 * THREADS * VECTORS);
        if self.board.len() <= tiles {
            self.board = self.stream.zeros(tiles + 1)?;
        }
        let board = &mut self.board[..=tiles];
        board.fill_on(self.stream, 0)?;
        Ok(scan_tiles::launch::<THREADS, VECTORS, BLOCKS>(self.stream, Grid::blocks(tiles), input, output, board)?)
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ((n, chunk), random) = (bench.size((40_001, 16), (1 << 28, 4096)), Random::new(1));
    let input = bench.words(random, n)?;
    let total = |places: std::ops::Range<usize>| places.map(|i| random.word(i)).fold(0, u32::wrapping_add);
    let mut before_chunk = vec![0u32];
    for sum in in_parallel(n / chunk, |number| total(number * chunk..(number + 1) * chunk)) {
        before_chunk.push(sum.wrapping_add(before_chunk[before_chunk.len() - 1]));
    }
    let mut scan: Scan = Scan::new(&bench.stream)?;
    bench
        .race(format!("{} u32", Count(n)), Work::Bytes(8 * n), n)
        .ours(scan_tiles::resources::<512, 16, 1>(&bench.arch), |output| scan.run(&input, output))
        .library("CUB", cub::entrant(bench, "scan", &input))
        .run(Tolerance::EXACT, |i| before_chunk[i / chunk].wrapping_add(total(i - i % chunk..i + 1)).into())
}
