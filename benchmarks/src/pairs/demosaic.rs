//! RGBA from a Bayer mosaic by the filters of Malvar, He and Cutler, with an enum and signed coordinates.

use crate::harness::{Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

enum Site {
    Red,
    GreenInRedRow,
    GreenInBlueRow,
    Blue,
}

impl Site {
    fn at(x: usize, y: usize) -> Self {
        match (x % 2, y % 2) {
            (0, 0) => Self::Red,
            (_, 0) => Self::GreenInRedRow,
            (0, _) => Self::GreenInBlueRow,
            _ => Self::Blue,
        }
    }
}

/// Reflects about the first and the last pixel, which keeps the colour of a site.
fn mirror(at: i32, size: i32) -> usize {
    (if at >= size { 2 * size - 2 - at } else { at.abs() }) as usize
}

#[kernel(block = [32, 8])]
fn demosaic(raw: View2d<u8>, mut out: Output2d<u32>) {
    let [x, y] = out.index();
    let Some(out) = out.get_mut() else { return };
    let (width, height) = (raw.width() as i32, raw.height() as i32);
    let at = |dx: i32, dy: i32| i32::from(raw[[mirror(x as i32 + dx, width), mirror(y as i32 + dy, height)]]);
    let (centre, corners) = (at(0, 0), at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1));
    let [near_x, far_x] = [1, 2].map(|d| at(-d, 0) + at(d, 0));
    let [near_y, far_y] = [1, 2].map(|d| at(0, -d) + at(0, d));
    // In sixteenths.
    let own = 16 * centre;
    let green = 8 * centre + 4 * (near_x + near_y) - 2 * (far_x + far_y);
    let opposite = 12 * centre + 4 * corners - 3 * (far_x + far_y);
    let beside = 10 * centre + 8 * near_x - 2 * (far_x + corners) + far_y;
    let above = 10 * centre + 8 * near_y - 2 * (far_y + corners) + far_x;
    let colour = match Site::at(x, y) {
        Site::Red => [own, green, opposite],
        Site::GreenInRedRow => [beside, own, above],
        Site::GreenInBlueRow => [above, own, beside],
        Site::Blue => [opposite, green, own],
    };
    let [r, g, b] = colour.map(|value| ((value + 8) >> 4).clamp(0, 255) as u8);
    *out = u32::from_le_bytes([r, g, b, u8::MAX]);
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    // A quarter of each filter, by the distances from its centre.
    const OWN: [[f64; 3]; 3] = [[8.0, 0.0, 0.0], [0.0; 3], [0.0; 3]];
    const GREEN: [[f64; 3]; 3] = [[4.0, 2.0, -1.0], [2.0, 0.0, 0.0], [-1.0, 0.0, 0.0]];
    const OPPOSITE: [[f64; 3]; 3] = [[6.0, 0.0, -1.5], [0.0, 2.0, 0.0], [-1.5, 0.0, 0.0]];
    const BESIDE: [[f64; 3]; 3] = [[5.0, 4.0, -1.0], [0.0, -1.0, 0.0], [0.5, 0.0, 0.0]];
    const ABOVE: [[f64; 3]; 3] = [[5.0, 0.0, 0.5], [4.0, -1.0, 0.0], [-1.0, 0.0, 0.0]];
    let ([width, height], pixel) = (bench.size([37usize, 11], [12288, 8192]), |i| Random::new(1).word(i) as u8);
    let (n, blocks) = (width * height, [width.div_ceil(32), height.div_ceil(8), 1]);
    let raw = bench.input(n, pixel)?;
    bench
        .race(format!("{width} × {height} u8"), Work::Bytes(5 * n), n)
        .ours(demosaic::resources(&bench.arch), |out| {
            Ok(demosaic::launch(&bench.stream, Grid::blocks(blocks), raw.rows(width)?, out.rows_mut(width)?)?)
        })
        .pair_twin("demosaic", blocks, demosaic::BLOCK, |out| arguments![&raw, out, width, height])?
        .run(Tolerance::EXACT, |i| {
            let (x, y) = (i % width, i / width);
            let reflect = |at: usize, size: usize| size - 1 - at.abs_diff(2).abs_diff(size - 1);
            let apply = |filter: [[f64; 3]; 3]| {
                let term = |k: usize| {
                    let value = pixel(reflect(y + k / 5, height) * width + reflect(x + k % 5, width));
                    filter[(k / 5).abs_diff(2)][(k % 5).abs_diff(2)] * f64::from(value)
                };
                ((0..25).map(term).sum::<f64>() / 8.0).round().clamp(0.0, 255.0)
            };
            let filters = [[OWN, GREEN, OPPOSITE], [BESIDE, OWN, ABOVE], [ABOVE, OWN, BESIDE], [OPPOSITE, GREEN, OWN]];
            let [r, g, b] = filters[y % 2 * 2 + x % 2].map(apply);
            r + 256.0 * (g + 256.0 * (b + 256.0 * 255.0))
        })
}
