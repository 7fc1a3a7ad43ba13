//! One generation of a Life-like automaton, with `flat_map` over inclusive ranges. Cells outside are dead.

use crate::harness::{Argument, Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

/// Bit `k` says whether a cell with `k` live neighbours is alive next.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Rule {
    birth: u32,
    survival: u32,
}

impl Rule {
    fn lives(self, alive: bool, neighbours: usize) -> bool {
        (if alive { self.survival } else { self.birth }) & (1 << neighbours) != 0
    }
}

#[kernel(block = [32, 8])]
fn life(cells: View2d<u8>, rule: Rule, mut next: Output2d<u8>) {
    let [x, y] = next.index();
    let Some(next) = next.get_mut() else { return };
    let neighbours = (-1..=1)
        .flat_map(|dy| (-1..=1).map(move |dx| (dx, dy)))
        .filter(|&step| step != (0, 0))
        .filter_map(|(dx, dy)| cells.get([x.checked_add_signed(dx)?, y.checked_add_signed(dy)?]))
        .filter(|&&cell| cell != 0)
        .count();
    *next = rule.lives(cells[[x, y]] != 0, neighbours).into();
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([width, height], conway) =
        (bench.size([37usize, 19], [12288, 8192]), Rule { birth: 0b1000, survival: 0b1100 });
    let (n, cell) = (width * height, |i| u8::from(Random::new(1).word(i).is_multiple_of(3)));
    let (cells, blocks) = (bench.input(n, cell)?, [width.div_ceil(32), height.div_ceil(8), 1]);
    bench
        .race(format!("{width} × {height} u8"), Work::Bytes(2 * n), n)
        .ours(life::resources(&bench.arch), |out| {
            Ok(life::launch(&bench.stream, Grid::blocks(blocks), cells.rows(width)?, conway, out.rows_mut(width)?)?)
        })
        .pair_twin("life", blocks, life::BLOCK, |out| {
            arguments![&cells, Argument::bytes_of(conway), out, width, height]
        })?
        .run(Tolerance::EXACT, |i| {
            let around = |at: usize, size: usize| at.saturating_sub(1)..size.min(at + 2);
            let row = |y: usize| around(i % width, width).map(|x| cell(y * width + x)).sum::<u8>();
            match around(i / width, height).map(row).sum::<u8>() {
                3 => 1.0,
                4 => cell(i).into(),
                _ => 0.0,
            }
        })
}
