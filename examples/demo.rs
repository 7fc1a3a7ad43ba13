//! Draws a Julia set on the device, blurs it, writes a PNG, and shows what each kernel costs.

#[path = "blur/gaussian.rs"]
mod gaussian;

use gaussian::{Pixel, blur};
use warploom::{Arch, Resources, prelude::*};

const SIZE: [usize; 2] = [640, 400];

/// Without fused multiply-adds the GPU gives the CPU's very bits, which a chaotic iteration needs.
#[kernel(block = [32, 8], fma = false, max_registers = 32)]
fn draw(size: [usize; 2], pixels: &[Slot<Pixel>]) {
    let at = thread::global_index();
    if at.x < size[0] && at.y < size[1] {
        pixels[at.y * size[0] + at.x].set(julia(size, at.x, at.y));
    }
}

fn julia([width, height]: [usize; 2], x: usize, y: usize) -> Pixel {
    const STEPS: usize = 96;
    let scale = 3.2 / width as f32;
    let start = ((x as f32 - width as f32 / 2.0) * scale, (y as f32 - height as f32 / 2.0) * scale);
    let orbit = std::iter::successors(Some(start), |&(re, im)| Some((re * re - im * im - 0.8, 2.0 * re * im + 0.156)));
    let t = orbit.take(STEPS).take_while(|(re, im)| re * re + im * im < 4.0).count() as f32 / STEPS as f32;
    Pixel([t * t, t, t.sqrt() * (1.0 - 0.6 * t * t), 1.0].map(|channel| (channel * 255.0) as u8))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = Device::open()?;
    println!("device: {}", gpu.properties().name);

    let mut picture = gpu.zeros(SIZE[0] * SIZE[1])?;
    draw::launch(&gpu, Grid::cover(SIZE), SIZE, &mut picture)?;
    for (i, pixel) in picture.to_vec()?.iter().enumerate() {
        assert_eq!(pixel.0, julia(SIZE, i % SIZE[0], i / SIZE[0]).0, "pixel {i} differs from the CPU's");
    }
    let path = std::env::args_os().nth(1).map_or("demo.png".into(), std::path::PathBuf::from);
    gaussian::apply(&gpu, SIZE, &picture)?.save(&path)?;
    println!("wrote {}, which agrees with the CPU\n", path.display());

    println!("kernel  arch    threads  registers  shared  constant  local  occupancy");
    show("draw", draw::resources);
    show("blur", blur::resources);
    Ok(())
}

fn show(name: &str, resources: fn(&str) -> Option<Resources>) {
    for used in Arch::ALL.iter().filter_map(|arch| resources(arch.name())) {
        let Resources { arch, threads, registers, shared, constant, local, .. } = used;
        let occupancy = 100.0 * used.occupancy().fraction;
        println!(
            "{name:6}  {arch:6}  {threads:7}  {registers:9}  {shared:6}  {constant:8}  {local:5}  {occupancy:8.0}%"
        );
    }
}
