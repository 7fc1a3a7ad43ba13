//! Rotates an image through a texture, whose unit does the filtering and handles the edges.

use std::error::Error;
use warploom::{AddressMode, Sampler, TextureView, prelude::*};

const SIZE: [usize; 2] = [240, 160];

type Pixel = [u8; 4];

/// The place in the original that lands on the centre of `pixel`, in a rotation about the middle.
fn source(pixel: [usize; 2], size: [usize; 2], [sin, cos]: [f32; 2]) -> [f32; 2] {
    let middle = size.map(|length| length as f32 / 2.0);
    let [x, y] = [0, 1].map(|axis| pixel[axis] as f32 + 0.5 - middle[axis]);
    [middle[0] + x * cos + y * sin, middle[1] - x * sin + y * cos]
}

/// Sampling gives each channel as an `f32` from 0 to 1.
#[kernel(block = [16, 16])]
fn rotate(image: TextureView<Pixel, 2>, rotation: [f32; 2], mut rotated: Output2d<Pixel>) {
    for (pixel, out) in rotated.iter_mut() {
        *out = image.sample(source(pixel, image.size(), rotation)).map(|channel| (channel * 255.0 + 0.5) as u8);
    }
}

/// What the texture unit does: it blends the four texels around a place, with zero beyond the edges.
fn blend(image: &[Pixel], place: [f32; 2], channel: usize) -> f32 {
    let texel = |x: f32, y: f32| {
        let inside = (0.0..SIZE[0] as f32).contains(&x) && (0.0..SIZE[1] as f32).contains(&y);
        if inside { image[y as usize * SIZE[0] + x as usize][channel].into() } else { 0.0 }
    };
    let [x, y] = place.map(|at| at - 0.5);
    let (left, top) = (x.floor(), y.floor());
    let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
    let row = |y| mix(texel(left, y), texel(left + 1.0, y), x - left);
    mix(row(top), row(top + 1.0), y - top)
}

fn main() -> Result<(), Box<dyn Error>> {
    let gpu = Device::open()?;
    let [width, height] = SIZE;
    let pixels = || (0..height).flat_map(|y| (0..width).map(move |x| [x, y]));
    let image: Vec<Pixel> =
        pixels().map(|[x, y]| [x as u8, ((x / 20 + y / 20) % 2 * 200) as u8, y as u8, 255]).collect();
    let rotation = 25f32.to_radians().sin_cos().into();

    let texture = gpu.texture(&image, SIZE, Sampler::linear().address(AddressMode::Border))?;
    let mut rotated = gpu.zeros(image.len())?;
    rotate::launch(&gpu, Grid::cover(SIZE), &texture, rotation, rotated.rows_mut(width)?)?;
    let rotated = rotated.to_vec()?;

    // The unit's weights come in steps of 1/256, which is up to one level for each axis.
    for (pixel, found) in pixels().zip(&rotated) {
        let expected = [0, 1, 2, 3].map(|channel| blend(&image, source(pixel, SIZE, rotation), channel));
        let close = found.iter().zip(expected).all(|(&found, expected)| (f32::from(found) - expected).abs() <= 2.5);
        assert!(close, "{pixel:?} is {found:?}, not {expected:?}");
    }
    image::save_buffer("rotated.png", rotated.as_flattened(), width as u32, height as u32, image::ColorType::Rgba8)?;
    println!("rotated {width}×{height} pixels on {} into rotated.png, as on the CPU", gpu.properties().name);
    Ok(())
}
