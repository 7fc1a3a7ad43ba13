//! Marches rays through a signed distance field of blended shapes, with a vector type that has operators.

use crate::harness::{Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::ops::{Add, Mul, Sub};
use warploom::prelude::*;

const STEPS: u32 = 64;
const SPHERE: u32 = 0;
const CUBE: u32 = 1;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

impl Vec3 {
    const fn new(x: f32, y: f32, z: f32) -> Self {
        Self { x, y, z }
    }

    fn map(self, change: impl Fn(f32) -> f32) -> Self {
        Self::new(change(self.x), change(self.y), change(self.z))
    }

    fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    fn normalised(self) -> Self {
        self * self.length().recip()
    }
}

impl Add for Vec3 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl Sub for Vec3 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl Mul<f32> for Vec3 {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        self.map(|value| value * factor)
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Shape {
    centre: Vec3,
    size: f32,
    /// `SPHERE`, `CUBE`, or anything else for a ring.
    kind: u32,
}

impl Shape {
    fn distance(&self, point: Vec3) -> f32 {
        let p = point - self.centre;
        match self.kind {
            SPHERE => p.length() - self.size,
            CUBE => p.map(|along| (along.abs() - self.size).max(0.0)).length() - 0.1,
            _ => {
                let radial = (p.x * p.x + p.y * p.y).sqrt() - self.size;
                (radial * radial + p.z * p.z).sqrt() - 0.15
            }
        }
    }
}

fn smooth_min(a: f32, b: f32) -> f32 {
    let overlap = (0.25 - (a - b).abs()).max(0.0);
    a.min(b) - overlap * overlap
}

/// The shapes, and a floor.
fn field(shapes: &[Shape], point: Vec3) -> f32 {
    shapes.iter().map(|shape| shape.distance(point)).fold(point.y + 1.5, smooth_min)
}

/// Where a ray from the origin meets a surface.
fn march(shapes: &[Shape], direction: Vec3) -> Option<Vec3> {
    let (mut travelled, mut steps) = (0.0, 0);
    while steps < STEPS && travelled < 20.0 {
        let point = direction * travelled;
        let distance = field(shapes, point);
        if distance < 1e-3 {
            return Some(point);
        }
        travelled += distance;
        steps += 1;
    }
    None
}

#[kernel(block = [16, 8])]
fn sdf_march(shapes: &[Shape], mut image: Output2d<f32>) {
    let ([x, y], width, height) = (image.index(), image.width() as f32, image.height() as f32);
    let Some(pixel) = image.get_mut() else { return };
    let direction = Vec3::new(x as f32 - 0.5 * width, 0.5 * height - y as f32, height).normalised();
    *pixel = march(shapes, direction).map_or(0.0, |point| {
        let steps = [Vec3::new(0.01, 0.0, 0.0), Vec3::new(0.0, 0.01, 0.0), Vec3::new(0.0, 0.0, 0.01)];
        let [x, y, z] = steps.map(|step| field(shapes, point + step) - field(shapes, point - step));
        0.1 + 0.9 * Vec3::new(x, y, z).normalised().dot(Vec3::new(0.48, 0.64, -0.6)).max(0.0)
    });
}

/// [`field`] in `f64`.
fn exact_field(shapes: &[Shape], point: [f64; 3]) -> f64 {
    shapes.iter().fold(point[1] + 1.5, |nearest, &Shape { centre, size, kind }| {
        let (centre, size) = ([centre.x, centre.y, centre.z], f64::from(size));
        let p = [0, 1, 2].map(|axis| point[axis] - f64::from(centre[axis]));
        let distance = match kind {
            SPHERE => norm(p) - size,
            CUBE => norm(p.map(|along| along - along.clamp(-size, size))) - 0.1,
            _ => norm([norm([p[0], p[1], 0.0]) - size, p[2], 0.0]) - 0.15,
        };
        let mix = (0.5 + 2.0 * (distance - nearest)).clamp(0.0, 1.0);
        mix * nearest + (1.0 - mix) * distance - 0.25 * mix * (1.0 - mix)
    })
}

fn norm(v: [f64; 3]) -> f64 {
    v.iter().map(|along| along * along).sum::<f64>().sqrt()
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [width, height, count] = bench.size([21usize, 13, 5], [1920, 1080, 12]);
    let shape = |i: usize| {
        let draw = |seed, low, high| Random::new(seed).between(low, high).float(i);
        let centre = Vec3::new(draw(1, -3.0, 3.0), draw(2, -1.2, 1.5), draw(3, 4.0, 7.0));
        Shape { centre, size: draw(4, 0.3, 0.7), kind: i as u32 % 3 }
    };
    let (shapes, scene) = (bench.input(count, shape)?, (0..count).map(shape).collect::<Vec<_>>());
    let (n, blocks) = (width * height, [width.div_ceil(16), height.div_ceil(8), 1]);
    bench
        .race(format!("{width} × {height}, {count} shapes"), Work::Flops(500 * count * n), n)
        // Rounding decides the step at which a ray stops, and whether one that grazes a surface hits it.
        .outliers(3e-3)
        .ours(sdf_march::resources(&bench.arch), |out| {
            Ok(sdf_march::launch(&bench.stream, Grid::blocks(blocks), &shapes, out.rows_mut(width)?)?)
        })
        .pair_twin("sdf_march", blocks, sdf_march::BLOCK, |out| arguments![&shapes, out, count, width, height])?
        .run(Tolerance::absolute(1e-3), |i| {
            let [x, y, width, height] = [i % width, i / width, width, height].map(|value| value as f64);
            let (ray, mut travelled) = ([x - width / 2.0, height / 2.0 - y, height], 0.0);
            for _ in 0..STEPS {
                let point = ray.map(|along| along / norm(ray) * travelled);
                let distance = exact_field(&scene, point);
                if distance < 1e-3 {
                    let moved =
                        |axis, by| exact_field(&scene, [0, 1, 2].map(|k| point[k] + if k == axis { by } else { 0.0 }));
                    let slope = [0, 1, 2].map(|axis| moved(axis, 0.01) - moved(axis, -0.01));
                    return 0.1 + 0.9 * ((0.48 * slope[0] + 0.64 * slope[1] - 0.6 * slope[2]) / norm(slope)).max(0.0);
                }
                travelled += distance;
                if travelled >= 20.0 {
                    break;
                }
            }
            0.0
        })
}
