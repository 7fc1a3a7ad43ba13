//! SHA-256 of one padded block per thread, in the plain loops of the standard.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const INITIAL: [u32; 8] =
    [0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19];

const K: [u32; 64] = [
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5, 0xd807aa98,
    0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786,
    0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8,
    0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13,
    0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819,
    0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a,
    0x5b9cca4f, 0x682e6ff3, 0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
    0xc67178f2,
];

#[kernel(block = 128)]
fn sha256(messages: &[[u32; 16]], mut digests: Output<u32, 8>) {
    let Some(message) = messages.get(thread::global_index().x) else { return };
    let mut w = [0; 64];
    w[..16].copy_from_slice(message);
    for t in 16..64 {
        let s0 = w[t - 15].rotate_right(7) ^ w[t - 15].rotate_right(18) ^ (w[t - 15] >> 3);
        let s1 = w[t - 2].rotate_right(17) ^ w[t - 2].rotate_right(19) ^ (w[t - 2] >> 10);
        w[t] = w[t - 16].wrapping_add(s0).wrapping_add(w[t - 7]).wrapping_add(s1);
    }
    let mut state = INITIAL;
    for t in 0..64 {
        let [a, b, c, d, e, f, g, h] = state;
        let s0 = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
        let s1 = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
        let t1 = h.wrapping_add(s1).wrapping_add((e & f) ^ (!e & g)).wrapping_add(K[t]).wrapping_add(w[t]);
        let t2 = s0.wrapping_add((a & b) ^ (a & c) ^ (b & c));
        state = [t1.wrapping_add(t2), a, b, c, d.wrapping_add(t1), e, f, g];
    }
    for (k, word) in digests.chunk_mut().iter_mut().enumerate() {
        *word = INITIAL[k].wrapping_add(state[k]);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(131usize, 1 << 22);
    // 52 random bytes, then the padding and the length in bits.
    let message = |i: usize| -> [u32; 16] {
        std::array::from_fn(|k| match k {
            13 => 1 << 31,
            14 => 0,
            15 => 52 * 8,
            _ => Random::new(1).word(16 * i + k),
        })
    };
    let (messages, blocks) = (bench.input(n, message)?, [n.div_ceil(128), 1, 1]);
    let primes: Vec<u32> = (2..).filter(|&p| (2..p).all(|d| p % d != 0)).take(64).collect();
    bench
        .race(format!("{} blocks of 64 bytes", Count(n)), Work::Bytes(96 * n), 8 * n)
        .ours(sha256::resources(&bench.arch), |out| {
            Ok(sha256::launch(&bench.stream, Grid::blocks(blocks), &messages, out)?)
        })
        .pair_twin("sha256", blocks, sha256::BLOCK, |out| arguments![&messages, out, n])?
        .run(Tolerance::EXACT, |i| digest(message(i / 8), &primes)[i % 8].into())
}

/// With a rolling schedule, and with the constants derived from the roots of `primes`.
fn digest(mut w: [u32; 16], primes: &[u32]) -> [u32; 8] {
    let fraction = |root: f64| (root.fract() * 2f64.powi(32)) as u32;
    let sum = |terms: &[u32]| terms.iter().copied().fold(0, u32::wrapping_add);
    let mix = |x: u32, turns: &[u32]| turns.iter().fold(0, |mixed, &turn| mixed ^ x.rotate_right(turn));
    let initial: [u32; 8] = std::array::from_fn(|k| fraction(f64::from(primes[k]).sqrt()));
    let mut s = initial;
    for &prime in primes {
        let (choice, majority) = (s[6] ^ (s[4] & (s[5] ^ s[6])), (s[0] & s[1]) | (s[2] & (s[0] | s[1])));
        let t = sum(&[s[7], mix(s[4], &[6, 11, 25]), choice, fraction(f64::from(prime).cbrt()), w[0]]);
        (s[3], s[7]) = (sum(&[s[3], t]), sum(&[t, mix(s[0], &[2, 13, 22]), majority]));
        s.rotate_right(1);
        w[0] = sum(&[w[0], mix(w[1], &[7, 18]) ^ (w[1] >> 3), w[9], mix(w[14], &[17, 19]) ^ (w[14] >> 10)]);
        w.rotate_left(1);
    }
    std::array::from_fn(|k| sum(&[initial[k], s[k]]))
}
