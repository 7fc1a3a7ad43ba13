//! One step of heat diffusion on a cube, in `f64`: a seven-point stencil. A thread climbs a short column of cells,
//! keeping the cells below and above in registers.

use crate::harness::{Argument as Arg, Bench, Outcome, Random, Tolerance, Work};
use crate::unchecked::unchecked_stencil;
use anyhow::Result;
use warploom::prelude::*;

pub(crate) const COLUMN: usize = 16;

/// Steps a cube of `n` cells per side. Its faces keep their values.
#[kernel(block = [64, 4])]
pub fn stencil(rate: f64, input: &[f64], output: &[Slot<f64>], n: usize) {
    let (x, y) = (thread::global_index().x, thread::global_index().y);
    if x >= n || y >= n {
        return;
    }
    let (first, plane) = (block::index().z * COLUMN, n * n);
    let on_side = x == 0 || y == 0 || x == n - 1 || y == n - 1;
    let mut i = first * plane + y * n + x;
    let mut below = if first > 0 { input[i - plane] } else { 0.0 };
    let mut here = input[i];
    for z in first..n.min(first + COLUMN) {
        let above = if z < n - 1 { input[i + plane] } else { 0.0 };
        let mut next = here;
        if !on_side && z > 0 && z < n - 1 {
            let around = input[i - 1] + input[i + 1] + input[i - n] + input[i + n] + below + above;
            next += rate * (around - 6.0 * here);
        }
        output[i].set(next);
        (below, here) = (here, above);
        i += plane;
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (n, rate, random) = (bench.size(19usize, 512), 0.1, Random::new(1));
    // The division fills the whole mantissa.
    let cell = move |i| random.double(i) / 3.0;
    let (stream, input) = (&bench.stream, bench.input(n.pow(3), cell)?);
    let blocks = [n.div_ceil(stencil::BLOCK.x), n.div_ceil(stencil::BLOCK.y), n.div_ceil(COLUMN)];
    bench
        .race(format!("{n}³ f64"), Work::Bytes(16 * input.len()), input.len())
        .ours(stencil::resources(&bench.arch), |out| {
            Ok(stencil::launch(stream, Grid::blocks(blocks), rate, &input, out, n)?)
        })
        .twin("stencil", &[], |twin, out| {
            let arguments = [Arg::double(rate), Arg::pointer(&input), Arg::pointer(out), Arg::int(n)];
            twin.launch(blocks, stencil::BLOCK, &arguments)
        })?
        .unchecked(unchecked_stencil::resources(&bench.arch), |out| {
            // SAFETY: the checked kernel has run with the same arguments.
            Ok(unsafe { unchecked_stencil::launch(stream, Grid::blocks(blocks), rate, &input, out, n) }?)
        })
        .run(Tolerance::absolute(1e-15), |i| {
            let strides = [1, n, n * n];
            if strides.iter().any(|stride| [0, n - 1].contains(&(i / stride % n))) {
                return cell(i);
            }
            cell(i) + rate * strides.iter().map(|step| cell(i - step) + cell(i + step) - 2.0 * cell(i)).sum::<f64>()
        })
}
