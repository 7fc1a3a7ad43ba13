//! The softmax of each row, at the speed of a copy: a block keeps its row in registers, so memory is read once.

use crate::harness::{Bench, Outcome, Random, Tolerance, Work};
use crate::suite::softmax as general;
use anyhow::{Result, ensure};
use std::array::from_fn;
use warploom::prelude::*;

const THREADS: usize = 512;
const VECTORS: usize = 2;

/// Writes the softmax of each row of `width` vectors, which must be no more than a block holds.
#[kernel(block = THREADS, max_local = 0)]
pub fn softmax_in_registers<const THREADS: usize, const VECTORS: usize>(
    input: &[f32],
    output: &[Slot<f32>],
    width: usize,
) {
    let row = block::index().x * width..(block::index().x + 1) * width;
    let input = &cast_slice::<Float4>(input)[row.clone()];
    let output = &Slot::cast_slice::<Float4>(output)[row];
    let at = |vector: usize| vector * THREADS + thread::index().x;

    let items: [[f32; 4]; VECTORS] =
        from_fn(|vector| input.get(at(vector)).map_or([f32::NEG_INFINITY; 4], |&v| v.into()));
    let max = block::max(items.as_flattened().iter().copied().fold(f32::NEG_INFINITY, f32::max));
    let items = items.map(|vector| vector.map(|item| (item - max).exp()));
    let scale = 1.0 / block::sum(items.as_flattened().iter().sum::<f32>());
    #[unroll]
    for (vector, items) in items.into_iter().enumerate() {
        if let Some(out) = output.get(at(vector)) {
            out.set(items.map(|item| item * scale).into());
        }
    }
}

/// Queues setting each row of `output` to the softmax of that row of `input`.
///
/// Rows that are not aligned vectors, or that are longer than 4,096, go to a kernel that reads them three times.
pub fn softmax(stream: &Stream, input: &Span<f32>, output: &mut Span<f32>, width: usize) -> Result<()> {
    tuned::<THREADS, VECTORS>(stream, input, output, width)
}

fn tuned<const THREADS: usize, const VECTORS: usize>(
    stream: &Stream,
    input: &Span<f32>,
    output: &mut Span<f32>,
    width: usize,
) -> Result<()> {
    ensure!(input.len() == output.len(), "`input` and `output` must be equally long");
    ensure!(width > 0 && input.len().is_multiple_of(width), "`input` must be whole rows, each of at least one element");
    let rows = Grid::blocks(input.len() / width);
    let aligned = (input.address() | output.address()).is_multiple_of(16) && width.is_multiple_of(4);
    if aligned && width / 4 <= THREADS * VECTORS {
        Ok(softmax_in_registers::launch::<THREADS, VECTORS>(stream, rows, input, output, width / 4)?)
    } else {
        Ok(general::softmax::launch(stream, rows, input, output, width)?)
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ((rows, width), random) = (bench.size((3, 300), (65_536, 4096)), Random::new(1).between(-8.0, 8.0));
    let (stream, input) = (&bench.stream, bench.floats(random, rows * width)?);
    bench
        .race(format!("{rows} × {width} f32"), Work::Bytes(8 * input.len()), input.len())
        .ours(softmax_in_registers::resources::<THREADS, VECTORS>(&bench.arch), |out| {
            softmax(stream, &input, out, width)
        })
        .witness(|out| Ok(general::softmax::launch(stream, Grid::blocks(rows), &input, out, width)?))
        .copy(&input)
        .run(Tolerance::relative(3e-6), |i| general::reference(random, width, i))
}
