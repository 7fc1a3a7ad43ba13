//! A MinHash sketch of each DNA read's canonical k-mers, with `?`, 64-bit hashes and atomics in shared memory.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const BINS: usize = 64;
const MIXERS: [u64; 2] = [0xff51_afd7_ed55_8ccd, 0xc4ce_b9fe_1a85_ec53];

/// A, C, T and G are 0 to 3, so that a base's complement differs in the upper bit.
fn encode(letter: u8) -> Option<u64> {
    (letter != b'N').then(|| u64::from(letter >> 1 & 3))
}

/// The lesser of a k-mer and its reverse complement, if all its bases are known.
fn canonical(letters: &[u8]) -> Option<u64> {
    let (mut forward, mut reverse) = (0, 0);
    for (at, &letter) in letters.iter().enumerate() {
        let base = encode(letter)?;
        forward = forward << 2 | base;
        reverse |= (base ^ 2) << (2 * at);
    }
    Some(forward.min(reverse))
}

fn hash(key: u64) -> u64 {
    let mixed = MIXERS.iter().fold(key, |key, &mixer| (key ^ key >> 33).wrapping_mul(mixer));
    mixed ^ mixed >> 33
}

#[kernel(block = 128)]
fn minhash(reads: View2d<u8>, sketches: View2d<Slot<u32>>, k: usize) {
    #[shared]
    let least: [u32; BINS];

    let index = block::index().x;
    block::stride(BINS).for_each(|bin| least[bin].set(u32::MAX));
    block::sync();
    let read = reads.row(index);
    for hashed in block::stride(read.len() + 1 - k).filter_map(|at| canonical(&read[at..at + k])).map(hash) {
        least[hashed as usize % BINS].atomic().fetch_min((hashed >> 32) as u32);
    }
    block::sync();
    block::stride(BINS).for_each(|bin| sketches[[bin, index]].set(least[bin].get()));
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [count, length, k] = bench.size([3, 211, 17], [1 << 16, 1000, 21]);
    let letter = |i| match Random::new(1).word(i) as usize {
        word if word >> 24 == 0 => b'N',
        word => b"ACGT"[word % 4],
    };
    let (reads, blocks) = (bench.input(count * length, letter)?, [count, 1, 1]);
    bench
        .race(
            format!("{} reads of {length}, k = {k}", Count(count)),
            Work::Bytes((length + 4 * BINS) * count),
            BINS * count,
        )
        .ours(minhash::resources(&bench.arch), |out| {
            Ok(minhash::launch(&bench.stream, Grid::blocks(blocks), reads.rows(length)?, out.rows_mut(BINS)?, k)?)
        })
        .pair_twin("minhash", blocks, minhash::BLOCK, |out| arguments![&reads, out, length, k])?
        .run(Tolerance::EXACT, |i| {
            // Rolls both strands along the read, and counts the bases since the last unknown one.
            let (mut forward, mut reverse, mut known, mut least) = (0u64, 0u64, 0, u64::from(u32::MAX));
            for letter in (0..length).map(|at| letter(i / BINS * length + at)) {
                let code = |order: &[u8]| order.iter().position(|&base| base == letter).unwrap_or(0) as u64;
                forward = (4 * forward + code(b"ACTG")) & ((1 << (2 * k)) - 1);
                reverse = reverse / 4 + (code(b"TGAC") << (2 * k - 2));
                known = if letter == b'N' { 0 } else { known + 1 };
                let hashed = hash(forward.min(reverse));
                if known >= k && hashed as usize % BINS == i % BINS {
                    least = least.min(hashed >> 32);
                }
            }
            least as f64
        })
}
