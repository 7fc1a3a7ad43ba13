//! Gravity between all pairs of bodies, tile by tile through shared memory. There are many separate systems, so that
//! the input is larger than the cache.

use crate::harness::{Argument as Arg, Bench, Count, Outcome, Random, Tolerance, Work};
use anyhow::Result;
use warploom::prelude::*;

const THREADS: usize = 256;
const SOFTENING: f32 = 0.01;

/// Writes each body's acceleration. A body is its position and mass, and a system is `tiles` blocks' bodies.
#[kernel(block = THREADS)]
pub fn nbody(bodies: &[Float4], accelerations: &[Slot<Float4>], tiles: usize) {
    #[shared]
    let others: [Float4; THREADS];

    let (t, i) = (thread::index().x, thread::global_index().x);
    let first = block::index().y * tiles * THREADS;
    let me = bodies[first + i];
    let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
    for tile in 0..tiles {
        others[t].set(bodies[first + tile * THREADS + t]);
        block::sync();
        #[unroll(32)]
        for other in others {
            let other = other.get();
            let (dx, dy, dz) = (other[0] - me[0], other[1] - me[1], other[2] - me[2]);
            let inverse = fast::rsqrt(SOFTENING + dx * dx + dy * dy + dz * dz);
            let pull = other[3] * inverse * inverse * inverse;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        block::sync();
    }
    accelerations[first + i].set(Float4::from([ax, ay, az, 0.0]));
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ((systems, tiles), random) = (bench.size((2, 2), (16_384, 4)), Random::new(1).between(0.0, 1.0));
    let each = tiles * THREADS;
    let (bodies, blocks) = (bench.float_vectors(random, 4 * systems * each)?, [tiles, systems, 1]);
    bench
        .race(format!("{} systems of {each}", Count(systems)), Work::Flops(19 * each * bodies.len()), bodies.len())
        .ours(nbody::resources(&bench.arch), |out| {
            Ok(nbody::launch(&bench.stream, Grid::blocks(blocks), &bodies, out, tiles)?)
        })
        .twin("nbody", &[], |twin, out| {
            twin.launch(blocks, nbody::BLOCK, &[Arg::pointer(&bodies), Arg::pointer(out), Arg::int(tiles)])
        })?
        .run(Tolerance::absolute(5e-6 * each as f64), |i| {
            let (me, axis) = (i / 4, i % 4);
            let pull = |other: usize| {
                let apart = |axis: usize| random.double(4 * other + axis) - random.double(4 * me + axis);
                let [dx, dy, dz] = [apart(0), apart(1), apart(2)];
                let squared = f64::from(SOFTENING) + dx * dx + dy * dy + dz * dz;
                [dx, dy, dz][axis] * random.double(4 * other + 3) / (squared * squared.sqrt())
            };
            if axis == 3 { 0.0 } else { (me - me % each..).take(each).map(pull).sum() }
        })
}
