//! A path tracer of spheres in a hierarchy of boxes, with enums, traits and a stack in an array.

mod scene;

use self::scene::{Camera, Hittable, Kind, Material, Node, Ray, Rng, Scene, Sphere, V3, World, v3};
use crate::harness::{Bench, Element, Outcome, Tolerance, Work, arguments};
use anyhow::Result;
use std::mem::MaybeUninit;
use warploom::prelude::*;

/// Lets a buffer hold a type with padding and invalid bit patterns.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Raw<T: Copy>(MaybeUninit<T>);

// SAFETY: a `MaybeUninit` may hold any bits.
unsafe impl<T: Copy + 'static> Zeroable for Raw<T> {}
// SAFETY: as above, but `Pod` also forbids padding. Here a `T` that has some is only ever copied to the device.
unsafe impl<T: Copy + 'static> Pod for Raw<T> {}

impl<T: Copy> Raw<T> {
    fn new(t: T) -> Self {
        Raw(MaybeUninit::new(t))
    }
}

impl Element for Raw<V3> {
    const LANES: usize = 3;

    #[inline]
    fn lane(self, lane: usize) -> f64 {
        bytemuck::cast::<_, [f32; 3]>(self)[lane].into()
    }
}

fn wrap<T: Copy>(s: &[T]) -> &[Raw<T>] {
    // SAFETY: `Raw<T>` has the layout of `T`.
    unsafe { std::slice::from_raw_parts(s.as_ptr().cast(), s.len()) }
}

fn peel<T: Copy>(s: &[Raw<T>]) -> &[T] {
    // SAFETY: the kernel's inputs are copies of what `wrap` returned.
    unsafe { std::slice::from_raw_parts(s.as_ptr().cast(), s.len()) }
}

/// [`Scene::pixel`] without recursion.
fn pixel_loop(s: &Scene, c: &Camera, i: usize) -> V3 {
    let mut rng = Rng((i as u64) << 24);
    let (x, y) = ((i as u32 % c.width) as f32, (i as u32 / c.width) as f32);
    let mut sum = V3::default();
    for _ in 0..c.samples {
        let (u, v) = if c.jitter { (rng.next(), rng.next()) } else { (0.5, 0.5) };
        let mut ray = Ray {
            origin: V3::default(),
            dir: v3((x + u) / c.width as f32 - 0.5, 0.5 - (y + v) / c.height as f32, -1.0).unit(),
        };
        let mut tint = v3(1.0, 1.0, 1.0);
        for _ in 0..9 {
            let Some(hit) = s.hit(&ray, f32::MAX) else {
                sum = sum + tint * (v3(0.5, 0.7, 1.0) * (0.5 + 0.5 * ray.dir.y));
                break;
            };
            match s.materials[hit.material as usize].scatter(ray.dir, &hit, &mut rng) {
                Err(light) => {
                    sum = sum + tint * light;
                    break;
                }
                Ok((dir, t)) => {
                    tint = tint * t;
                    ray = Ray { origin: ray.origin + ray.dir * hit.t, dir }
                }
            }
        }
    }
    sum * (1.0 / c.samples as f32)
}

#[kernel(block = 128, fma = false)]
fn tracer(
    camera: Camera,
    spheres: &[Raw<Sphere>],
    materials: &[Raw<Material>],
    nodes: &[Raw<Node>],
    mut image: Output<Raw<V3>>,
) {
    let scene = Scene { spheres: peel(spheres), materials: peel(materials), nodes: peel(nodes) };
    if let (i, Some(p)) = (image.index(), image.get_mut()) {
        *p = Raw::new(pixel_loop(&scene, &camera, i));
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ((count, side), samples, gpu) = (bench.size((200, 8), (10_000, 1024)), 8, &bench.gpu);
    let camera = Camera { width: side as u32, height: side as u32, samples: samples as u32, jitter: true };
    let (world, n) = (World::random(count), side * side);
    let (spheres, materials) = (gpu.upload(wrap(&world.spheres))?, gpu.upload(wrap(&world.materials))?);
    let (nodes, blocks) = (gpu.upload(wrap(&world.nodes))?, [usize::div_ceil(n, 128), 1, 1]);
    let their_spheres = gpu.upload(&Vec::from_iter(world.spheres.iter().map(twin_sphere)))?;
    let their_materials = gpu.upload(&Vec::from_iter(world.materials.iter().map(twin_material)))?;
    let their_nodes = gpu.upload(&Vec::from_iter(world.nodes.iter().map(twin_node)))?;
    bench
        .race(format!("{side}² × {samples} rays, {count} spheres"), Work::Bytes(12 * n), n)
        // Our kernel rounds as the CPU does, except perhaps in `powi`.
        .outliers(1e-3)
        .ours(tracer::resources(&bench.arch), |image| {
            Ok(tracer::launch(&bench.stream, Grid::blocks(blocks), camera, &spheres, &materials, &nodes, image)?)
        })
        // The twin fuses multiply-adds. Each bounce magnifies the difference, until about 38% of pixels differ.
        .outliers(0.5)
        .pair_twin("tracer", blocks, tracer::BLOCK, |image| {
            arguments![side, side, samples, &their_spheres, &their_materials, &their_nodes, nodes.len(), image]
        })?
        .run(Tolerance::absolute(1e-3), |i| world.scene().pixel(&camera, i / 3).axis((i % 3) as u8).into())
}

/// The words of the twin's `Sph`.
fn twin_sphere(&Sphere { centre, radius, material, visible }: &Sphere) -> [u32; 5] {
    let [x, y, z, radius] = [centre.x, centre.y, centre.z, radius].map(f32::to_bits);
    [x, y, z, radius, u32::from(material) | u32::from(visible) << 16]
}

/// The words of the twin's `Mat`.
fn twin_material(material: &Material) -> [u32; 5] {
    let (kind, colour, factor) = match *material {
        Material::Diffuse(albedo) => (0, albedo, 0.0),
        Material::Metal { albedo, fuzz } => (1, albedo, fuzz),
        Material::Glass(index) => (2, V3::default(), index),
        Material::Light(emitted) => (3, emitted, 0.0),
    };
    [kind, colour.x.to_bits(), colour.y.to_bits(), colour.z.to_bits(), factor.to_bits()]
}

/// The words of the twin's `Node`.
fn twin_node(node: &Node) -> [[u32; 3]; 3] {
    let [low, high] = [node.low, node.high].map(|corner| [corner.x, corner.y, corner.z].map(f32::to_bits));
    match node.kind {
        Kind::Leaf(sphere) => [[0, sphere, 0], low, high],
        Kind::Inner { left, right } => [[1, left, right], low, high],
    }
}
