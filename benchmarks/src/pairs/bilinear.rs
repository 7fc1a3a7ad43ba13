//! An affine warp of an image, with bilinear sampling and black outside.

use crate::harness::{Argument, Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Affine {
    rows: [[f32; 3]; 2],
}

impl Affine {
    fn apply(&self, x: f32, y: f32) -> [f32; 2] {
        self.rows.map(|[a, b, c]| a * x + b * y + c)
    }
}

fn lerp(a: f32, b: f32, t: f32) -> f32 {
    a + t * (b - a)
}

fn sample(image: View2d<f32>, [u, v]: [f32; 2]) -> Option<f32> {
    if u < 0.0 || v < 0.0 {
        return None;
    }
    let (x, y) = (u as usize, v as usize);
    let top = lerp(*image.get([x, y])?, *image.get([x + 1, y])?, u.fract());
    let bottom = lerp(*image.get([x, y + 1])?, *image.get([x + 1, y + 1])?, u.fract());
    Some(lerp(top, bottom, v.fract()))
}

#[kernel(block = [32, 8])]
fn bilinear(image: View2d<f32>, to_source: Affine, mut out: Output2d<f32>) {
    let [x, y] = out.index();
    if let Some(pixel) = out.get_mut() {
        *pixel = sample(image, to_source.apply(x as f32, y as f32)).unwrap_or(0.0);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([width, height], pixels) = (bench.size([37usize, 21], [12288, 8192]), Random::new(1).between(0.0, 1.0));
    // A turn and a zoom about the centre. In 256ths, every coordinate is exact, so all agree on what is outside.
    let ([cos, sin], [x, y]) = ([219.0 / 256.0, 61.0 / 256.0], [width, height].map(|side| (side / 2) as f32));
    let to_source = Affine { rows: [[cos, -sin, x - cos * x + sin * y], [sin, cos, y - sin * x - cos * y]] };
    let (n, blocks) = (width * height, [width.div_ceil(32), height.div_ceil(8), 1]);
    let image = bench.floats(pixels, n)?;
    bench
        .race(format!("{width} × {height} f32"), Work::Bytes(7 * n), n)
        .ours(bilinear::resources(&bench.arch), |out| {
            let (image, out) = (image.rows(width)?, out.rows_mut(width)?);
            Ok(bilinear::launch(&bench.stream, Grid::blocks(blocks), image, to_source, out)?)
        })
        .pair_twin("bilinear", blocks, bilinear::BLOCK, |out| {
            arguments![&image, Argument::bytes_of(to_source), out, width, height]
        })?
        .run(Tolerance::absolute(5e-7), |i| {
            let rows = to_source.rows.map(|row| row.map(f64::from));
            let [u, v] = rows.map(|[a, b, c]| a * (i % width) as f64 + b * (i / width) as f64 + c);
            if !(0.0..(width - 1) as f64).contains(&u) || !(0.0..(height - 1) as f64).contains(&v) {
                return 0.0;
            }
            let tent = |at: usize, centre: f64| 1.0 - (at as f64 - centre).abs();
            let corners = (0..4).map(|k| (u as usize + k % 2, v as usize + k / 2));
            corners.map(|(x, y)| tent(x, u) * tent(y, v) * pixels.double(y * width + x)).sum()
        })
}
