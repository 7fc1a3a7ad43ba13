//! Renders a scene from a library that was written for the CPU, and checks the picture against the CPU's.
//!
//! The library's one change is `Param` among the derives of `Scene`.

#![forbid(unsafe_code)]

mod trace;

use scene::{Camera, Hittable, Ray, Rng, Scene, SceneArgs, V3, World, v3};
use std::error::Error;
use warploom::prelude::*;

/// Each bounce magnifies a difference in rounding, so `fma = false` keeps the CPU's. The kernel mostly waits for
/// memory, so a few spills are worth the warps that fewer registers make room for.
#[kernel(block = 128, fma = false, max_registers = 40, max_spill = 256)]
fn render(scene: Scene, camera: Camera, mut image: Output<V3>) {
    if let (index, Some(pixel)) = (image.index(), image.get_mut()) {
        *pixel = trace::pixel(&scene, &camera, index);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let gpu = Device::open()?;
    let (side, spheres) = if gpu.is_simulator() { (32, 200) } else { (1024, 10_000) };
    let (world, camera) = (World::random(spheres), Camera { width: side, height: side, samples: 8, jitter: true });
    let pixels = (side * side) as usize;

    let (spheres, materials) = (gpu.upload(&world.spheres)?, gpu.upload(&world.materials)?);
    let scene = SceneArgs { spheres: &spheres, materials: &materials, nodes: &gpu.upload(&world.nodes)? };
    let mut image = gpu.filled(V3::default(), pixels)?;
    render::preload(&gpu)?;
    let time = gpu.time(|| render::launch(&gpu, Grid::cover(pixels), scene, camera, &mut image))?;
    let picture = to_bytes(&image.to_vec()?);
    image::save_buffer("tracer.png", &picture, side, side, image::ColorType::Rgb8)?;
    println!("rendered {side} × {side} pixels into tracer.png in {time:.1?} on {gpu}");

    let expected = to_bytes(&on_cpu(world.scene(), &camera));
    let furthest = picture.iter().zip(&expected).map(|(ours, theirs)| ours.abs_diff(*theirs)).max();
    assert!(furthest <= Some(1), "the picture differs from the CPU's by up to {furthest:?} levels");
    println!("it is within one level of the CPU's in every channel");
    Ok(())
}

/// The library's own picture, with a thread for each band of rows.
fn on_cpu(scene: Scene, camera: &Camera) -> Vec<V3> {
    let mut image = vec![V3::default(); (camera.width * camera.height) as usize];
    let band = image.len().div_ceil(64);
    std::thread::scope(|threads| {
        for (pixels, start) in image.chunks_mut(band).zip((0..).step_by(band)) {
            threads
                .spawn(move || pixels.iter_mut().zip(start..).for_each(|(pixel, i)| *pixel = scene.pixel(camera, i)));
        }
    });
    image
}

/// With a gamma of 2.
fn to_bytes(image: &[V3]) -> Vec<u8> {
    image.iter().flat_map(|colour| [colour.x, colour.y, colour.z]).map(|light| (255.0 * light.sqrt()) as u8).collect()
}
