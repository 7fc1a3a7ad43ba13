//! The CRC-32 of packets of different lengths, four bytes at a time, with tables that each block builds.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const POLYNOMIAL: u32 = 0xedb8_8320;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Packet {
    offset: u32,
    length: u32,
}

impl Packet {
    fn bytes<'a>(&self, data: &'a [u8]) -> &'a [u8] {
        &data[self.offset as usize..][..self.length as usize]
    }
}

#[kernel(block = 256)]
fn crc32(data: &[u8], packets: &[Packet], mut sums: Output<u32>) {
    #[shared]
    let tables: [[u32; 256]; 4];

    let t = thread::index().x;
    let mut entry = t as u32;
    for table in tables {
        for _ in 0..8 {
            entry = if entry & 1 == 1 { entry >> 1 ^ POLYNOMIAL } else { entry >> 1 };
        }
        table[t].set(entry);
    }
    block::sync();
    let look_up = |table: usize, byte: u8| tables[table][usize::from(byte)].get();
    for (i, sum) in sums.iter_mut() {
        let (words, rest) = packets[i].bytes(data).as_chunks::<4>();
        let crc = words.iter().fold(u32::MAX, |crc, &word| {
            let [a, b, c, d] = (crc ^ u32::from_le_bytes(word)).to_le_bytes();
            look_up(3, a) ^ look_up(2, b) ^ look_up(1, c) ^ look_up(0, d)
        });
        *sum = !rest.iter().fold(crc, |crc, byte| crc >> 8 ^ look_up(0, crc as u8 ^ byte));
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([n, pitch], byte) = (bench.size([1100usize, 21], [1 << 21, 101]), |i| Random::new(1).word(i) as u8);
    let start = move |i: usize| (i * pitch + Random::new(2).word(i) as usize % pitch) as u32;
    let packets = bench.input(n, move |i| Packet { offset: start(i), length: start(i + 1) - start(i) })?;
    let (data, blocks) = (bench.input((n + 1) * pitch, byte)?, [bench.one_wave(256), 1, 1]);
    bench
        .race(format!("{} packets of about {pitch} bytes", Count(n)), Work::Bytes((pitch + 12) * n), n)
        .ours(crc32::resources(&bench.arch), |out| {
            Ok(crc32::launch(&bench.stream, Grid::blocks(blocks), &data, &packets, out)?)
        })
        .pair_twin("crc32", blocks, crc32::BLOCK, |out| arguments![&data, &packets, out, n])?
        .run(Tolerance::EXACT, |i| {
            // Long division, a bit at a time, from the other end.
            let bits = (start(i)..start(i + 1)).flat_map(|at| (0..8).map(move |bit| byte(at as usize) >> bit & 1));
            let rest = bits.fold(u32::MAX, |rest, bit| rest << 1 ^ ((rest >> 31 ^ u32::from(bit)) * 0x04c1_1db7));
            (!rest.reverse_bits()).into()
        })
}
