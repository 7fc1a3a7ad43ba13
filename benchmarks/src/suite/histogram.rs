//! Counts of each byte value, gathered in shared memory and then added to the total.

use crate::harness::{Argument as Arg, Bench, Count, Outcome, Random, Tolerance, Work, in_parallel};
use anyhow::Result;
use warploom::{UInt4, prelude::*};

const BINS: usize = 256;

/// Adds to `counts` how often each byte occurs in `input`.
#[kernel(block = BINS)]
pub fn histogram(input: &[UInt4], counts: &[Slot<u32>]) {
    #[shared]
    let bins: [u32; BINS];

    let t = thread::index().x;
    bins[t].set(0);
    block::sync();
    for i in (thread::global_index().x..input.len()).step_by(grid::size().x * BINS) {
        let words = input[i];
        #[unroll]
        for word in words.iter() {
            #[unroll]
            for byte in word.to_le_bytes() {
                bins[usize::from(byte)].atomic().fetch_add(1);
            }
        }
    }
    block::sync();
    counts[t].atomic().fetch_add(bins[t].get());
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (words, random) = (bench.size(10_000, 1 << 27), Random::new(1));
    let (stream, input, blocks) = (&bench.stream, bench.word_vectors(random, words)?, bench.one_wave(BINS));
    let parts = in_parallel(16, |part| {
        let mut counts = [0u32; BINS];
        for i in part * words / 16..(part + 1) * words / 16 {
            random.word(i).to_le_bytes().into_iter().for_each(|byte| counts[usize::from(byte)] += 1);
        }
        counts
    });
    bench
        .race(format!("{} bytes", Count(4 * words)), Work::Bytes(4 * words), BINS)
        .ours(histogram::resources(&bench.arch), |out| {
            out.fill_on(stream, 0)?;
            Ok(histogram::launch(stream, Grid::blocks(blocks), &input, out)?)
        })
        .twin("histogram", &[], |twin, out| {
            out.fill_on(stream, 0)?;
            let arguments = [Arg::pointer(&input), Arg::pointer(out), Arg::int(input.len())];
            twin.launch([blocks, 1, 1], histogram::BLOCK, &arguments)
        })?
        .run(Tolerance::EXACT, |bin| parts.iter().map(|counts| f64::from(counts[bin])).sum())
}
