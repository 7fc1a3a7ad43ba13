//! One Verlet step of a cloth with twelve springs per particle. A particle is a position and an inverse mass.

use crate::harness::{Argument, Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::f32::consts::SQRT_2;
use std::ops::{Add, Mul, Sub};
use warploom::prelude::*;

/// The other end and the length at rest, against stretching, shearing and bending.
const SPRINGS: [(isize, isize, f32); 12] = [
    (-1, 0, 1.0),
    (1, 0, 1.0),
    (0, -1, 1.0),
    (0, 1, 1.0),
    (-1, -1, SQRT_2),
    (1, -1, SQRT_2),
    (-1, 1, SQRT_2),
    (1, 1, SQRT_2),
    (-2, 0, 2.0),
    (2, 0, 2.0),
    (0, -2, 2.0),
    (0, 2, 2.0),
];

#[derive(Clone, Copy, Default)]
struct Vec3(f32, f32, f32);

impl Vec3 {
    fn position(particle: Float4) -> Self {
        Self(particle[0], particle[1], particle[2])
    }

    fn length(self) -> f32 {
        (self.0 * self.0 + self.1 * self.1 + self.2 * self.2).sqrt()
    }
}

impl Add for Vec3 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }
}

impl Sub for Vec3 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1, self.2 - other.2)
    }
}

impl Mul<f32> for Vec3 {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self(self.0 * factor, self.1 * factor, self.2 * factor)
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Physics {
    stiffness: f32,
    damping: f32,
    gravity: f32,
    step: f32,
}

#[kernel(block = [32, 8])]
fn cloth(physics: Physics, current: View2d<Float4>, previous: View2d<Float4>, mut next: Output2d<Float4>) {
    let [x, y] = next.index();
    let Some(next) = next.get_mut() else { return };
    let particle = current[[x, y]];
    let (position, inverse_mass) = (Vec3::position(particle), particle[3]);
    let pull = |(dx, dy, rest): (isize, isize, f32)| {
        let other = current.get([x.checked_add_signed(dx)?, y.checked_add_signed(dy)?])?;
        let spring = Vec3::position(*other) - position;
        Some(spring * (physics.stiffness * (1.0 - rest / spring.length())))
    };
    let force = SPRINGS.into_iter().filter_map(pull).fold(Vec3::default(), Vec3::add);
    let acceleration = force * inverse_mass - Vec3(0.0, 0.0, physics.gravity);
    let drift = (position - Vec3::position(previous[[x, y]])) * physics.damping;
    let moved = position + (drift + acceleration * physics.step.powi(2));
    *next = Float4::new([moved.0, moved.1, moved.2, inverse_mass]);
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [width, height] = bench.size([35usize, 9], [4096, 4096]);
    let physics = Physics { stiffness: 400.0, damping: 0.99, gravity: 9.81, step: 0.02 };
    let [now, before] = [1, 2].map(|seed| {
        move |i: usize| {
            let jitter = |axis: usize| Random::new(seed).between(-0.2, 0.2).float(3 * i + axis);
            let inverse_mass = Random::new(3).between(0.5, 1.0).float(i);
            Float4::new([(i % width) as f32 + jitter(0), (i / width) as f32 + jitter(1), jitter(2), inverse_mass])
        }
    });
    let (n, blocks) = (width * height, [width.div_ceil(32), height.div_ceil(8), 1]);
    let (current, previous) = (bench.input(n, now)?, bench.input(n, before)?);
    bench
        .race(format!("{width} × {height} particles"), Work::Bytes(48 * n), n)
        .ours(cloth::resources(&bench.arch), |out| {
            let (current, previous, out) = (current.rows(width)?, previous.rows(width)?, out.rows_mut(width)?);
            Ok(cloth::launch(&bench.stream, Grid::blocks(blocks), physics, current, previous, out)?)
        })
        .pair_twin("cloth", blocks, cloth::BLOCK, |out| {
            arguments![Argument::bytes_of(physics), &current, &previous, out, width, height]
        })?
        .run(Tolerance { absolute: 5e-6, relative: 1.2e-7 }, |number| {
            let (i, axis, exact) = (number / 4, number % 4, |particle: Float4| particle.to_array().map(f64::from));
            let (x, y, here) = (i % width, i / width, exact(now(i)));
            if axis == 3 {
                return here[3];
            }
            let mut acceleration = if axis == 2 { -f64::from(physics.gravity) } else { 0.0 };
            for row in y.saturating_sub(2)..height.min(y + 3) {
                for column in x.saturating_sub(2)..width.min(x + 3) {
                    let squared = row.abs_diff(y).pow(2) + column.abs_diff(x).pow(2);
                    if matches!(squared, 1 | 2 | 4) {
                        let there = exact(now(row * width + column));
                        let length = (0..3).map(|k| (there[k] - here[k]).powi(2)).sum::<f64>().sqrt();
                        let tension = f64::from(physics.stiffness) * (length - (squared as f64).sqrt());
                        acceleration += here[3] * tension * (there[axis] - here[axis]) / length;
                    }
                }
            }
            let drift = f64::from(physics.damping) * (here[axis] - exact(before(i))[axis]);
            here[axis] + drift + acceleration * f64::from(physics.step).powi(2)
        })
}
