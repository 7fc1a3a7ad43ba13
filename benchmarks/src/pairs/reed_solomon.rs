//! The parity shards of an erasure code over GF(256), with tables of logarithms in shared memory.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const PARITY: usize = 4;
const ORDER: usize = 255;

struct Field<'a> {
    logs: &'a [Slot<u8>],
    powers: &'a [Slot<u8>],
}

impl Field<'_> {
    fn log(&self, value: u8) -> Option<usize> {
        (value != 0).then(|| self.logs[usize::from(value)].get().into())
    }

    fn power(&self, exponent: usize) -> u8 {
        self.powers[exponent % ORDER].get()
    }
}

/// `generated` holds the powers of the generator, and `code` the logarithms of each data shard's coefficients.
#[kernel(block = 256)]
fn reed_solomon(data: View2d<u8>, code: &[[u8; PARITY]], generated: &[u8], parity: View2d<Slot<u8>>) {
    #[shared]
    let logs: [u8; 256];
    #[shared]
    let powers: [u8; ORDER];

    for exponent in block::stride(ORDER) {
        powers[exponent].set(generated[exponent]);
        logs[usize::from(generated[exponent])].set(exponent as u8);
    }
    block::sync();
    let field = Field { logs, powers };
    for at in grid::stride(data.width()) {
        let mut sums = [0; PARITY];
        for (shard, coefficients) in code.iter().enumerate() {
            let Some(log) = field.log(data[[at, shard]]) else { continue };
            for (sum, &coefficient) in sums.iter_mut().zip(coefficients) {
                *sum ^= field.power(log + usize::from(coefficient));
            }
        }
        for (shard, sum) in sums.into_iter().enumerate() {
            parity[[at, shard]].set(sum);
        }
    }
}

/// `value` times the generator to the power of `exponent`.
fn shift(value: u8, exponent: usize) -> u8 {
    (0..exponent).fold(value, |value, _| (value << 1) ^ ((value >> 7) * 0x1d))
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [n, shards] = bench.size([301usize, 5], [1 << 24, 10]);
    let byte = |i| Random::new(1).word(i) as u8;
    let logs = |shard: usize| [0, 1, 2, 3].map(|k| (Random::new(2).word(PARITY * shard + k) % ORDER as u32) as u8);
    let (data, code) = (bench.input(n * shards, byte)?, bench.input(shards, logs)?);
    let (generated, blocks) = (bench.input(ORDER, |exponent| shift(1, exponent))?, [bench.one_wave(256), 1, 1]);
    bench
        .race(format!("{shards} + {PARITY} shards of {}", Count(n)), Work::Bytes((shards + PARITY) * n), PARITY * n)
        .ours(reed_solomon::resources(&bench.arch), |out| {
            Ok(reed_solomon::launch(
                &bench.stream,
                Grid::blocks(blocks),
                data.rows(n)?,
                &code,
                &generated,
                out.rows_mut(n)?,
            )?)
        })
        .pair_twin("reed_solomon", blocks, reed_solomon::BLOCK, |out| {
            arguments![&data, &code, &generated, out, n, shards]
        })?
        .run(Tolerance::EXACT, |i| {
            let term = |shard| shift(byte(shard * n + i % n), logs(shard)[i / n].into());
            (0..shards).map(term).fold(0, |sum, term| sum ^ term).into()
        })
}
