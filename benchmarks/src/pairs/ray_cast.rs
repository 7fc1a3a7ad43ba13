//! The nearest sphere behind each pixel, with `filter_map` and `min_by` over the whole list.

use crate::harness::{Argument, Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::array::from_fn;
use warploom::prelude::*;

fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

struct Ray {
    origin: [f32; 3],
    direction: [f32; 3],
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Camera {
    position: [f32; 3],
    /// The width of a pixel, one unit ahead.
    pitch: f32,
}

impl Camera {
    fn ray(&self, right: f32, down: f32) -> Ray {
        let towards = [right * self.pitch, down * self.pitch, 1.0];
        let length = dot(towards, towards).sqrt();
        Ray { origin: self.position, direction: towards.map(|c| c / length) }
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Sphere {
    centre: [f32; 3],
    radius: f32,
}

impl Sphere {
    /// How far along `ray` it enters the sphere.
    fn hit(&self, ray: &Ray) -> Option<f32> {
        let offset = from_fn(|k| self.centre[k] - ray.origin[k]);
        let along = dot(offset, ray.direction);
        let discriminant = along * along - dot(offset, offset) + self.radius * self.radius;
        if discriminant < 0.0 {
            return None;
        }
        Some(along - discriminant.sqrt()).filter(|&distance| distance > 0.0)
    }
}

#[kernel(block = [16, 16])]
fn ray_cast(camera: Camera, spheres: &[Sphere], mut picture: Output2d<i32>) {
    let [x, y] = picture.index();
    let ray = camera.ray(x as f32 - 0.5 * picture.width() as f32, y as f32 - 0.5 * picture.height() as f32);
    let Some(pixel) = picture.get_mut() else { return };
    let nearest = spheres
        .iter()
        .enumerate()
        .filter_map(|(k, sphere)| Some((k, sphere.hit(&ray)?)))
        .min_by(|a, b| a.1.total_cmp(&b.1));
    *pixel = nearest.map_or(-1, |(k, _)| k as i32);
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [width, height, count] = bench.size([37usize, 21, 45], [2048, 2048, 256]);
    let sphere = |k: usize| Sphere {
        centre: from_fn(|axis| Random::new(1).between(-3.0, 3.0).float(3 * k + axis)),
        radius: Random::new(2).between(0.2, 0.5).float(k),
    };
    let camera = Camera { position: [0.25, -0.5, -6.0], pitch: 1.0 / width as f32 };
    let (spheres, blocks) = (bench.input(count, sphere)?, [width.div_ceil(16), height.div_ceil(16), 1]);
    bench
        .race(format!("{width} × {height}, {count} spheres"), Work::Flops(17 * count * width * height), width * height)
        // Rounding decides whether a ray that grazes a sphere hits it.
        .outliers(2e-3)
        .ours(ray_cast::resources(&bench.arch), |out| {
            Ok(ray_cast::launch(&bench.stream, Grid::blocks(blocks), camera, &spheres, out.rows_mut(width)?)?)
        })
        .pair_twin("ray_cast", blocks, ray_cast::BLOCK, |out| {
            arguments![Argument::bytes_of(camera), &spheres, out, count, width, height]
        })?
        .run(Tolerance::EXACT, |i| {
            let across = |at: usize, size: usize| (at as f64 - size as f64 / 2.0) * f64::from(camera.pitch);
            let ray = [across(i % width, width), across(i / width, height), 1.0];
            let dot = |a: [f64; 3], b: [f64; 3]| (0..3).map(|k| a[k] * b[k]).sum::<f64>();
            let (mut nearest, mut least) = (-1.0, f64::INFINITY);
            for k in 0..count {
                let Sphere { centre, radius } = sphere(k);
                let from = from_fn(|axis| f64::from(camera.position[axis]) - f64::from(centre[axis]));
                let (a, b, c) = (dot(ray, ray), 2.0 * dot(ray, from), dot(from, from) - f64::from(radius).powi(2));
                // A miss gives a NaN, which fails both tests.
                let root = (-b - (b * b - 4.0 * a * c).sqrt()) / (2.0 * a);
                if root > 0.0 && root < least {
                    (nearest, least) = (k as f64, root);
                }
            }
            nearest
        })
}
