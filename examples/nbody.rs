//! Gravity between all pairs of bodies: tiles in shared memory, 16-byte vectors and the special-function units.

use warploom::prelude::*;

const TILE: usize = 128;
/// Added to each squared distance, so that a body's pull on itself is zero and not NaN.
const SOFTENING: f32 = 0.01;
const STEP: f32 = 0.01;

/// A body is its x, y, z and mass.
type Body = Float4;

/// The acceleration that `other` gives `body`. Both sides run this, each with its own `rsqrt`.
fn pull(body: Body, other: Body, rsqrt: impl Fn(f32) -> f32) -> Float4 {
    let [x, y, z, _] = (other - body).to_array();
    let closeness = rsqrt(x * x + y * y + z * z + SOFTENING);
    Float4::new([x, y, z, 0.0]) * (other[3] * closeness * closeness * closeness)
}

/// Each thread moves one body. Its block reads the others from global memory once, a tile at a time.
#[kernel(block = TILE, max_shared = TILE * 16, max_local = 0)]
fn advance(bodies: &[Body], mut velocities: Output<Float4>, mut moved: Output<Body>) {
    #[shared]
    let tile: [Body; TILE];

    // Threads past the end must stay for the barriers. They stand in bodies of no mass.
    let body_at = |i: usize| bodies.get(i).copied().unwrap_or_default();
    let (t, body) = (thread::index().x, body_at(moved.index()));
    let mut acceleration = Float4::default();
    for start in (0..bodies.len()).step_by(TILE) {
        tile[t].set(body_at(start + t));
        block::sync();
        #[unroll(8)]
        for other in tile {
            acceleration += pull(body, other.get(), fast::rsqrt);
        }
        block::sync();
    }
    if let (Some(velocity), Some(moved)) = (velocities.get_mut(), moved.get_mut()) {
        *velocity += acceleration * STEP;
        *moved = body + *velocity * STEP;
    }
}

fn advance_on_the_cpu(bodies: &[Body], velocities: &mut [Float4]) -> Vec<Body> {
    let moved = bodies.iter().zip(velocities).map(|(&body, velocity)| {
        let pulls = bodies.iter().map(|&other| pull(body, other, |x| x.sqrt().recip()));
        *velocity += pulls.fold(Float4::default(), |sum, pull| sum + pull) * STEP;
        body + *velocity * STEP
    });
    moved.collect()
}

fn main() -> warploom::Result<()> {
    let gpu = Device::open()?;
    let (n, steps) = (300, 4);
    let spiral =
        |i: f32| Body::new([(i * 2.4).cos() * i.sqrt() / 10.0, (i * 2.4).sin() * i.sqrt() / 10.0, i.sin(), 1.0]);
    let mut expected: Vec<Body> = (0..n).map(|i| spiral(i as f32)).collect();
    let mut expected_velocities = vec![Float4::default(); n];

    // Other blocks are still reading the old positions, so the new ones go elsewhere.
    let (mut bodies, mut moved, mut velocities) = (gpu.upload(&expected)?, gpu.zeros(n)?, gpu.zeros(n)?);
    for _ in 0..steps {
        advance::launch(&gpu, Grid::cover(n), &bodies, &mut velocities, &mut moved)?;
        std::mem::swap(&mut bodies, &mut moved);
        expected = advance_on_the_cpu(&expected, &mut expected_velocities);
    }

    for (found, expected) in bodies.to_vec()?.into_iter().zip(expected) {
        assert!((found - expected).iter().all(|error| error.abs() < 1e-4), "{found:?} is not {expected:?}");
    }
    println!("{steps} steps of {n} bodies on {} agree with the CPU", gpu.properties().name);
    Ok(())
}
