//! A Gaussian blur: a shared tile with a halo, and weights in constant memory.

use warploom::prelude::*;

/// Red, green, blue and alpha, in one 4-byte access.
#[derive(Clone, Copy, Pod)]
#[repr(C, align(4))]
pub(crate) struct Pixel(pub(crate) [u8; 4]);

const RADIUS: usize = 3;
const TAPS: usize = 2 * RADIUS + 1;
const TILE: usize = 16;
/// A tile, and the halo of pixels around it that its own depend on.
const SIDE: usize = TILE + 2 * RADIUS;

type Weights = [[f32; TAPS]; TAPS];

/// All of a warp's threads read the same weight at once, which is what constant memory is fast at.
#[constant]
static WEIGHTS: Weights = [[0.0; TAPS]; TAPS];

#[kernel(block = [TILE, TILE], max_shared = SIDE * SIDE * 4)]
pub(crate) fn blur(size: [usize; 2], source: &[Pixel], target: &[Slot<Pixel>]) {
    #[shared]
    let tile: [[Pixel; SIDE]; SIDE];

    // The tile has more pixels than the block has threads, so some fetch two.
    let corner = [block::index().x * TILE, block::index().y * TILE];
    for i in (thread::linear_index()..SIDE * SIDE).step_by(TILE * TILE) {
        let (x, y) = (i % SIDE, i / SIDE);
        tile[y][x].set(source[clamped(size, corner[0] + x, corner[1] + y)]);
    }
    block::sync();

    let (inner, outer, [width, height]) = (thread::index(), thread::global_index(), size);
    if outer.x < width && outer.y < height {
        target[outer.y * width + outer.x].set(weighted(&WEIGHTS, |dx, dy| tile[inner.y + dy][inner.x + dx].get()));
    }
}

/// The index of the pixel `RADIUS` above and left of (`x`, `y`), or of the nearest one in the image.
fn clamped([width, height]: [usize; 2], x: usize, y: usize) -> usize {
    y.saturating_sub(RADIUS).min(height - 1) * width + x.saturating_sub(RADIUS).min(width - 1)
}

/// An ordinary function, which the GPU and the CPU both run.
fn weighted(weights: &Weights, pixel: impl Fn(usize, usize) -> Pixel) -> Pixel {
    let mut sum = [0.5; 4];
    for (dy, row) in weights.iter().enumerate() {
        for (dx, weight) in row.iter().enumerate() {
            sum.iter_mut().zip(pixel(dx, dy).0).for_each(|(sum, channel)| *sum += weight * f32::from(channel));
        }
    }
    Pixel(sum.map(|channel| channel as u8))
}

/// Blurs `source` on the device, and checks the result against the CPU's.
pub(crate) fn apply(gpu: &Device, size: [usize; 2], source: &Span<Pixel>) -> warploom::Result<image::RgbaImage> {
    let bell: [f32; TAPS] = std::array::from_fn(|i| (-(i.abs_diff(RADIUS).pow(2) as f32) / 4.5).exp());
    let total = bell.iter().sum::<f32>().powi(2);
    let weights = bell.map(|row| bell.map(|column| row * column / total));
    WEIGHTS.write(gpu, &weights)?;

    let mut target = gpu.zeros(source.len())?;
    blur::launch(gpu, Grid::cover(size), size, source, &mut target)?;

    let (source, target, [width, height]) = (source.to_vec()?, target.to_vec()?, size);
    // At most some 50,000 pixels, spread over the image. A fused multiply-add may round the other way.
    for (i, found) in target.iter().enumerate().step_by(target.len() / 50_000 + 1) {
        let expected = weighted(&weights, |dx, dy| source[clamped(size, i % width + dx, i / width + dy)]);
        assert!(found.0.iter().zip(expected.0).all(|(a, b)| a.abs_diff(b) <= 1), "pixel {i} differs from the CPU's");
    }
    Ok(image::RgbaImage::from_fn(width as u32, height as u32, |x, y| target[y as usize * width + x as usize].0.into()))
}
