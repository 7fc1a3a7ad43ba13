//! The edit distance from a query to each zero-padded title of a catalogue, by Myers's algorithm on 64-bit vectors.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

/// A column of the table of distances, as the rows at which it rises and falls, and its last value.
struct Column {
    rises: u64,
    falls: u64,
    distance: u32,
}

impl Column {
    fn next(self, matches: u64, last_row: u64) -> Self {
        let same = ((matches & self.rises).wrapping_add(self.rises) ^ self.rises) | matches | self.falls;
        let (more, less) = (self.falls | !(same | self.rises), self.rises & same);
        let distance = self.distance + u32::from(more & last_row != 0) - u32::from(less & last_row != 0);
        let (more, less) = (more << 1 | 1, less << 1);
        Self { rises: less | !(same | more), falls: more & same, distance }
    }
}

/// `places` has a bit for each place of each byte in the query.
#[kernel(block = 256)]
fn edit_distance(titles: View2d<u8>, places: &[u64], mut distances: Output<u32>, length: u32) {
    for (i, distance) in distances.iter_mut() {
        let letters = titles.row(i).iter().take_while(|&&letter| letter != 0);
        let first = Column { rises: u64::MAX, falls: 0, distance: length };
        *distance =
            letters.fold(first, |column, &letter| column.next(places[usize::from(letter)], 1 << (length - 1))).distance;
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    const WIDTH: usize = 64;
    let (n, length) = (bench.size(261usize, 1 << 22), 45);
    let letter = |seed, i| b'a' + (Random::new(seed).word(i) % 12) as u8;
    let byte =
        move |i: usize| if i % WIDTH < 20 + Random::new(3).word(i / WIDTH) as usize % 45 { letter(1, i) } else { 0 };
    let places = bench.input(256, move |byte| {
        (0..length).map(|at| u64::from(usize::from(letter(2, at)) == byte) << at).sum::<u64>()
    })?;
    let (titles, blocks) = (bench.input(n * WIDTH, byte)?, [n.div_ceil(256), 1, 1]);
    bench
        .race(format!("{} titles, a query of {length}", Count(n)), Work::Bytes((WIDTH + 4) * n), n)
        .ours(edit_distance::resources(&bench.arch), |out| {
            Ok(edit_distance::launch(
                &bench.stream,
                Grid::blocks(blocks),
                titles.rows(WIDTH)?,
                &places,
                out,
                length as u32,
            )?)
        })
        .pair_twin("edit_distance", blocks, edit_distance::BLOCK, |out| {
            arguments![&titles, &places, out, n, WIDTH, length]
        })?
        .run(Tolerance::EXACT, |i| {
            let mut column: Vec<u32> = (0..=length as u32).collect();
            for byte in (i * WIDTH..(i + 1) * WIDTH).map(byte).filter(|&byte| byte != 0) {
                let mut diagonal = column[0];
                column[0] += 1;
                for at in 0..length {
                    let best = (diagonal + u32::from(letter(2, at) != byte)).min(column[at].min(column[at + 1]) + 1);
                    diagonal = std::mem::replace(&mut column[at + 1], best);
                }
            }
            column[length].into()
        })
}
