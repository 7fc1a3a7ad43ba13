//! A matrix transposed through a padded tile of shared memory, so that both reads and writes are coalesced.

use crate::harness::{Argument as Arg, Bench, Outcome, Random, Tolerance, Work};
use crate::unchecked::unchecked_transpose;
use anyhow::Result;
use warploom::prelude::*;

pub(crate) const TILE: usize = 32;
pub(crate) const ROWS: usize = 8;

/// Transposes `input`, which has `height` rows of `width`.
#[kernel(block = [TILE, ROWS])]
pub fn transpose(input: &[f32], output: &[Slot<f32>], width: usize, height: usize) {
    #[shared]
    let tile: [[f32; TILE + 1]; TILE];

    let t = thread::index();
    let (left, top) = (block::index().x * TILE, block::index().y * TILE);
    #[unroll]
    for j in (0..TILE).step_by(ROWS) {
        let (x, y) = (left + t.x, top + t.y + j);
        if x < width && y < height {
            tile[t.y + j][t.x].set(input[y * width + x]);
        }
    }
    block::sync();
    #[unroll]
    for j in (0..TILE).step_by(ROWS) {
        let (x, y) = (top + t.x, left + t.y + j);
        if x < height && y < width {
            output[y * height + x].set(tile[t.x][t.y + j].get());
        }
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ((width, height), random) = (bench.size((70, 45), (16_384, 8192)), Random::new(1));
    let (stream, input) = (&bench.stream, bench.floats(random, width * height)?);
    let blocks = [width.div_ceil(TILE), height.div_ceil(TILE), 1];
    bench
        .race(format!("{height} × {width} f32"), Work::Bytes(8 * input.len()), input.len())
        .ours(transpose::resources(&bench.arch), |out| {
            Ok(transpose::launch(stream, Grid::blocks(blocks), &input, out, width, height)?)
        })
        .twin("transpose", &[], |twin, out| {
            let arguments = [Arg::pointer(&input), Arg::pointer(out), Arg::int(width), Arg::int(height)];
            twin.launch(blocks, transpose::BLOCK, &arguments)
        })?
        .unchecked(unchecked_transpose::resources(&bench.arch), |out| {
            // SAFETY: the checked kernel has run with the same arguments.
            Ok(unsafe { unchecked_transpose::launch(stream, Grid::blocks(blocks), &input, out, width, height) }?)
        })
        .run(Tolerance::EXACT, |i| random.double(i % height * width + i / height))
}
