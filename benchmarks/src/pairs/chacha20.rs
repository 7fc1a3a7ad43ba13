//! ChaCha20 encryption. A thread makes one 64-byte block of the key stream.

use crate::harness::{Argument, Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::array::from_fn;
use warploom::{UInt4, prelude::*};

/// "expand 32-byte k".
const CONSTANTS: [u32; 4] = [0x6170_7865, 0x3320_646e, 0x7962_2d32, 0x6b20_6574];
const COLUMNS: [[usize; 4]; 4] = [[0, 4, 8, 12], [1, 5, 9, 13], [2, 6, 10, 14], [3, 7, 11, 15]];
const DIAGONALS: [[usize; 4]; 4] = [[0, 5, 10, 15], [1, 6, 11, 12], [2, 7, 8, 13], [3, 4, 9, 14]];

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Cipher {
    key: [u32; 8],
    nonce: [u32; 3],
}

impl Cipher {
    fn key_stream(&self, counter: u32) -> [u32; 16] {
        let mut initial = [0; 16];
        initial[..4].copy_from_slice(&CONSTANTS);
        initial[4..12].copy_from_slice(&self.key);
        initial[12] = counter;
        initial[13..].copy_from_slice(&self.nonce);
        let mut state = initial;
        for _ in 0..10 {
            for words in COLUMNS {
                quarter_round(&mut state, words);
            }
            for words in DIAGONALS {
                quarter_round(&mut state, words);
            }
        }
        from_fn(|k| state[k].wrapping_add(initial[k]))
    }
}

fn quarter_round(state: &mut [u32; 16], [a, b, c, d]: [usize; 4]) {
    state[a] = state[a].wrapping_add(state[b]);
    state[d] = (state[d] ^ state[a]).rotate_left(16);
    state[c] = state[c].wrapping_add(state[d]);
    state[b] = (state[b] ^ state[c]).rotate_left(12);
    state[a] = state[a].wrapping_add(state[b]);
    state[d] = (state[d] ^ state[a]).rotate_left(8);
    state[c] = state[c].wrapping_add(state[d]);
    state[b] = (state[b] ^ state[c]).rotate_left(7);
}

#[kernel(block = 256)]
fn chacha20(cipher: Cipher, message: &[UInt4], mut out: Output<UInt4, 4>) {
    let counter = thread::global_index().x;
    let Some(plain) = message.chunks_exact(4).nth(counter) else { return };
    let stream = cipher.key_stream(counter as u32);
    for ((out, plain), stream) in out.chunk_mut().iter_mut().zip(plain).zip(stream.chunks_exact(4)) {
        *out = UInt4::new(from_fn(|k| plain[k] ^ stream[k]));
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([secret, random], n) = ([1, 2].map(Random::new), bench.size(67usize, 6 << 20));
    let cipher = Cipher { key: from_fn(|k| secret.word(k)), nonce: from_fn(|k| secret.word(8 + k)) };
    let (message, blocks) = (bench.word_vectors(random, 16 * n)?, [n.div_ceil(256), 1, 1]);
    bench
        .race(format!("{} blocks of 64 bytes", Count(n)), Work::Bytes(128 * n), 4 * n)
        .ours(chacha20::resources(&bench.arch), |out| {
            Ok(chacha20::launch(&bench.stream, Grid::blocks(blocks), cipher, &message, out)?)
        })
        .pair_twin("chacha20", blocks, chacha20::BLOCK, |out| arguments![Argument::bytes_of(cipher), &message, out, n])?
        .run(Tolerance::EXACT, |i| {
            let initial: [u32; 16] = from_fn(|k| match k {
                0..4 => u32::from_le_bytes(from_fn(|byte| b"expand 32-byte k"[4 * k + byte])),
                4..12 => cipher.key[k - 4],
                12 => (i / 16) as u32,
                _ => cipher.nonce[k - 13],
            });
            let mut state = initial;
            for round in 0..20 {
                for column in 0..4 {
                    // In odd rounds, each row is read one column further along than the row above.
                    let at = |row: usize| 4 * row + (column + round % 2 * row) % 4;
                    for (sum, term, mixed, bits) in [(0, 1, 3, 16), (2, 3, 1, 12), (0, 1, 3, 8), (2, 3, 1, 7)] {
                        state[at(sum)] = state[at(sum)].wrapping_add(state[at(term)]);
                        state[at(mixed)] = (state[at(mixed)] ^ state[at(sum)]).rotate_left(bits);
                    }
                }
            }
            (state[i % 16].wrapping_add(initial[i % 16]) ^ random.word(i)).into()
        })
}
