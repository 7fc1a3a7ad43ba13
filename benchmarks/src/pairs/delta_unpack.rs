//! Decodes frames of bit-packed, zigzag-coded differences. A block takes a frame, and sums it with a scan.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const FRAME: usize = 256;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Header {
    first_word: u32,
    bits: u32,
    base: i32,
}

fn field(words: &[u32], index: usize, bits: usize) -> u32 {
    let (word, shift) = (index * bits / 32, index * bits % 32);
    let mut value = words[word] >> shift;
    if shift + bits > 32 {
        value |= words[word + 1] << (32 - shift);
    }
    value & ((1 << bits) - 1)
}

fn unzigzag(code: u32) -> i32 {
    (code >> 1) as i32 ^ -((code & 1) as i32)
}

#[kernel(block = FRAME)]
fn delta_unpack(headers: &[Header], words: &[u32], mut values: Output<i32>) {
    let header = headers[block::index().x];
    let code = field(&words[header.first_word as usize..], thread::index().x, header.bits as usize);
    let sum = block::inclusive_scan(unzigzag(code), |a, b| a + b);
    if let Some(value) = values.get_mut() {
        *value = header.base + sum;
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (n, random) = (bench.size(700usize, 1 << 27), Random::new(1));
    // The widths cycle through 5, 8, 11 and 14 bits.
    let header = |frame: usize| Header {
        first_word: ((frame / 4 * 38 + [0, 5, 13, 24][frame % 4]) * FRAME / 32) as u32,
        bits: 5 + 3 * (frame % 4) as u32,
        base: (Random::new(2).word(frame) >> 8) as i32,
    };
    let frames = n.div_ceil(FRAME);
    let (headers, words, blocks) =
        (bench.input(frames, header)?, bench.words(random, header(frames).first_word as usize)?, [frames, 1, 1]);
    bench
        .race(format!("{} i32", Count(n)), Work::Bytes(4 * (n + words.len()) + 12 * frames), n)
        .ours(delta_unpack::resources(&bench.arch), |out| {
            Ok(delta_unpack::launch(&bench.stream, Grid::blocks(blocks), &headers, &words, out)?)
        })
        .pair_twin("delta_unpack", blocks, delta_unpack::BLOCK, |out| arguments![&headers, &words, out, n])?
        .run(Tolerance::EXACT, |i| {
            let Header { first_word, bits, base } = header(i / FRAME);
            let bit = |at: u32| random.word((first_word + at / 32) as usize) >> (at % 32) & 1;
            let codes = (0..=(i % FRAME) as u32).map(|k| (0..bits).map(|b| bit(k * bits + b) << b).sum::<u32>() as i32);
            codes.fold(base, |sum, code| if code % 2 == 0 { sum + code / 2 } else { sum - code / 2 - 1 }).into()
        })
}
