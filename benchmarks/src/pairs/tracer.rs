//! A path tracer of spheres in a hierarchy of boxes, with enums, traits and a stack in an array.

#[allow(dead_code, unreachable_pub)]
#[path = "../../../examples/tracer/scene/src/lib.rs"]
mod scene;
#[path = "../../../examples/tracer/render/src/trace.rs"]
mod trace;

use self::scene::{Camera, Hittable, Kind, Material, Node, Ray, Rng, Scene, SceneArgs, Sphere, V3, World, v3};
use crate::harness::{Bench, Element, Outcome, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

impl Element for [f32; 3] {
    const LANES: usize = 3;

    #[inline]
    fn lane(self, lane: usize) -> f64 {
        self[lane].into()
    }
}

#[kernel(block = 128, fma = false)]
fn tracer(scene: Scene, camera: Camera, mut image: Output<[f32; 3]>) {
    if let (i, Some(pixel)) = (image.index(), image.get_mut()) {
        let V3 { x, y, z } = trace::pixel(&scene, &camera, i);
        *pixel = [x, y, z];
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ((count, side), samples, gpu) = (bench.size((200, 8), (10_000, 1024)), 8, &bench.gpu);
    let camera = Camera { width: side as u32, height: side as u32, samples: samples as u32, jitter: true };
    let (world, n) = (World::random(count), side * side);
    let (spheres, materials) = (gpu.upload(&world.spheres)?, gpu.upload(&world.materials)?);
    let (nodes, blocks) = (gpu.upload(&world.nodes)?, [usize::div_ceil(n, 128), 1, 1]);
    let scene = SceneArgs { spheres: &spheres, materials: &materials, nodes: &nodes };
    let their_spheres = gpu.upload(&Vec::from_iter(world.spheres.iter().map(twin_sphere)))?;
    let their_materials = gpu.upload(&Vec::from_iter(world.materials.iter().map(twin_material)))?;
    let their_nodes = gpu.upload(&Vec::from_iter(world.nodes.iter().map(twin_node)))?;
    bench
        .race(format!("{side}² × {samples} rays, {count} spheres"), Work::Bytes(12 * n), n)
        // Our kernel rounds as the CPU does, except perhaps in `powi`.
        .outliers(1e-3)
        .ours(tracer::resources(&bench.arch), |image| {
            Ok(tracer::launch(&bench.stream, Grid::blocks(blocks), scene, camera, image)?)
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
