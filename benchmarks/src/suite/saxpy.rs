//! `a·x + y`, four floats per thread.

use crate::harness::{Argument as Arg, Bench, Count, Outcome, Random, Tolerance, Work};
use crate::unchecked::unchecked_saxpy;
use anyhow::Result;
use warploom::prelude::*;

/// Sets `out` to `a·x + y`.
#[kernel(block = 256)]
pub fn saxpy(a: f32, x: &[Float4], y: &[Float4], out: &[Slot<Float4>]) {
    let i = thread::global_index().x;
    if i < out.len() {
        out[i].set(x[i] * a + y[i]);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (n, a, random_x, random_y) = (bench.size(1100, 1 << 28), 1.5, Random::new(1), Random::new(2));
    let (x, y) = (bench.float_vectors(random_x, n)?, bench.float_vectors(random_y, n)?);
    let (stream, blocks) = (&bench.stream, [x.len().div_ceil(256), 1, 1]);
    bench
        .race(format!("{} f32", Count(n)), Work::Bytes(12 * n), x.len())
        .ours(saxpy::resources(&bench.arch), |out| Ok(saxpy::launch(stream, Grid::blocks(blocks), a, &x, &y, out)?))
        .twin("saxpy", &[], |twin, out| {
            let arguments = [Arg::float(a), Arg::pointer(&x), Arg::pointer(&y), Arg::pointer(out), Arg::int(x.len())];
            twin.launch(blocks, saxpy::BLOCK, &arguments)
        })?
        .unchecked(unchecked_saxpy::resources(&bench.arch), |out| {
            // SAFETY: the checked kernel has run with the same arguments.
            Ok(unsafe { unchecked_saxpy::launch(stream, Grid::blocks(blocks), a, &x, &y, out) }?)
        })
        .run(Tolerance::absolute(3e-7), |i| f64::from(a) * random_x.double(i) + random_y.double(i))
}
