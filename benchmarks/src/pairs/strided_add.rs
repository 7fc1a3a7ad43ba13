//! The sum of two strided, broadcast tensors of up to six axes, as a tensor library does it.

use crate::harness::{Argument, Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[derive(Clone, Copy)]
struct Layout {
    rank: usize,
    shape: [usize; 6],
    strides: [[usize; 6]; 2],
}

impl Layout {
    fn offsets(&self, mut index: usize) -> [usize; 2] {
        let mut offsets = [0; 2];
        for axis in (0..self.rank).rev() {
            let at = index % self.shape[axis];
            index /= self.shape[axis];
            for (offset, strides) in offsets.iter_mut().zip(&self.strides) {
                *offset += at * strides[axis];
            }
        }
        offsets
    }
}

#[kernel(block = 256)]
fn strided_add(layout: Layout, a: &[f32], b: &[f32], mut out: Output<f32>) {
    let i = out.index();
    if let Some(out) = out.get_mut() {
        let [at_a, at_b] = layout.offsets(i);
        *out = a[at_a] + b[at_b];
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [batch, heads, rows, width]: [usize; 4] = bench.size([2, 3, 5, 12], [48, 12, 1000, 96]);
    let (n, shape) = (batch * heads * rows * width, [batch, heads, rows, width, 1, 1]);
    let strides = [[rows * heads * width, width, heads * width, 1, 0, 0], [0, width, 0, 1, 0, 0]];
    let (layout, [random_a, random_b]) = (Layout { rank: 4, shape, strides }, [1, 2].map(Random::new));
    let their_layout = [shape, strides[0], strides[1]].map(|sizes| sizes.map(|size| size as u32));
    let (a, b, blocks) = (bench.floats(random_a, n)?, bench.floats(random_b, heads * width)?, [n.div_ceil(256), 1, 1]);
    bench
        .race(format!("{batch} × {heads} × {rows} × {width} f32"), Work::Bytes(8 * n), n)
        .ours(strided_add::resources(&bench.arch), |out| {
            Ok(strided_add::launch(&bench.stream, Grid::blocks(blocks), layout, &a, &b, out)?)
        })
        .pair_twin("strided_add", blocks, strided_add::BLOCK, |out| {
            arguments![layout.rank, Argument::bytes_of(their_layout), &a, &b, out, n]
        })?
        .run(Tolerance::EXACT, |i| {
            let (item, head, row) = (i / (heads * rows * width), i / (rows * width) % heads, i / width % rows);
            let at_b = head * width + i % width;
            (random_a.float((item * rows + row) * heads * width + at_b) + random_b.float(at_b)).into()
        })
}
