//! Motion estimation by full search: for each 8×8 block, the shift with the least sum of absolute differences.
//!
//! The previous frame has a margin, so that every shift stays inside it.

use crate::harness::{Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const SIDE: usize = 8;

#[kernel(block = [32, 4])]
fn block_match(current: View2d<u8>, previous: View2d<u8>, mut motion: Output2d<u32>, shifts: usize) {
    let [x, y] = motion.index().map(|block| block * SIDE);
    let Some(motion) = motion.get_mut() else { return };
    let difference = |&(dx, dy): &(usize, usize)| -> u32 {
        (0..SIDE)
            .map(|row| {
                let now = &current.row(y + row)[x..x + SIDE];
                let before = &previous.row(y + dy + row)[x + dx..x + dx + SIDE];
                now.iter().zip(before).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>()
            })
            .sum()
    };
    let candidates = (0..shifts).flat_map(|dy| (0..shifts).map(move |dx| (dx, dy)));
    let (dx, dy) = candidates.min_by_key(difference).unwrap_or_default();
    *motion = (dy as u32) << 16 | dx as u32;
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [columns, rows, shifts] = bench.size([33usize, 2, 3], [512, 512, 9]);
    let (width, height) = (columns * SIDE, rows * SIDE);
    let (padded, blocks) = (width + shifts - 1, [columns.div_ceil(32), rows.div_ceil(4), 1]);
    let [now, before] = [1, 2].map(|seed| move |i| Random::new(seed).word(i) as u8);
    let (current, previous) = (bench.input(width * height, now)?, bench.input(padded * (height + shifts - 1), before)?);
    let work = Work::Bytes(current.len() + previous.len());
    bench
        .race(format!("{width} × {height} u8, {shifts} × {shifts} shifts"), work, columns * rows)
        .ours(block_match::resources(&bench.arch), |out| {
            let (current, previous, out) = (current.rows(width)?, previous.rows(padded)?, out.rows_mut(columns)?);
            Ok(block_match::launch(&bench.stream, Grid::blocks(blocks), current, previous, out, shifts)?)
        })
        .pair_twin("block_match", blocks, block_match::BLOCK, |out| {
            arguments![&current, &previous, out, columns, rows, width, padded, shifts]
        })?
        .run(Tolerance::EXACT, |i| {
            let mut sums = vec![0; shifts * shifts];
            for k in 0..SIDE * SIDE {
                let (x, y) = (i % columns * SIDE + k % SIDE, i / columns * SIDE + k / SIDE);
                let pixel = i32::from(now(y * width + x));
                for (dy, sums) in sums.chunks_mut(shifts).enumerate() {
                    for (dx, sum) in sums.iter_mut().enumerate() {
                        *sum += (pixel - i32::from(before((y + dy) * padded + x + dx))).abs();
                    }
                }
            }
            let best = (0..sums.len()).min_by_key(|&shift| sums[shift]).unwrap_or(0);
            (best / shifts * 65536 + best % shifts) as f64
        })
}
