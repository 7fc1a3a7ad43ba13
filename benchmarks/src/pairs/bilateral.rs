//! A bilateral filter, with `i32` coordinates and inclusive ranges. Pixels outside the image are left out.

use crate::harness::{Argument, Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Filter {
    radius: i32,
    /// 1 / 2σ², for distance and for difference in value.
    spatial: f32,
    tonal: f32,
}

impl Filter {
    fn weight(&self, dx: i32, dy: i32, difference: f32) -> f32 {
        (-((dx * dx + dy * dy) as f32 * self.spatial + difference * difference * self.tonal)).exp()
    }
}

#[kernel(block = [32, 8])]
fn bilateral(filter: Filter, image: View2d<f32>, mut out: Output2d<f32>) {
    let [x, y] = out.index();
    let Some(out) = out.get_mut() else { return };
    let (width, height, centre) = (image.width() as i32, image.height() as i32, image[[x, y]]);
    let (mut total, mut weights) = (0.0, 0.0);
    for dy in -filter.radius..=filter.radius {
        for dx in -filter.radius..=filter.radius {
            let (column, row) = (x as i32 + dx, y as i32 + dy);
            if column < 0 || column >= width || row < 0 || row >= height {
                continue;
            }
            let value = image[[column as usize, row as usize]];
            let weight = filter.weight(dx, dy, value - centre);
            total += weight * value;
            weights += weight;
        }
    }
    *out = total / weights;
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [width, height, radius] = bench.size([37usize, 11, 2], [4096, 4096, 4]);
    let filter = Filter { radius: radius as i32, spatial: 0.08, tonal: 12.5 };
    let (random, n, side) = (Random::new(1).between(0.0, 1.0), width * height, 2 * radius + 1);
    let (image, blocks) = (bench.floats(random, n)?, [width.div_ceil(32), height.div_ceil(8), 1]);
    bench
        .race(format!("{width} × {height} f32, {side} × {side}"), Work::Flops(9 * side * side * n), n)
        .ours(bilateral::resources(&bench.arch), |out| {
            let grid = Grid::blocks(blocks);
            Ok(bilateral::launch(&bench.stream, grid, filter, image.rows(width)?, out.rows_mut(width)?)?)
        })
        .pair_twin("bilateral", blocks, bilateral::BLOCK, |out| {
            arguments![Argument::bytes_of(filter), &image, out, width, height]
        })?
        .run(Tolerance::absolute(1e-5), |i| {
            let near = |at: usize, size: usize| at.saturating_sub(radius)..size.min(at + radius + 1);
            let (x, y, mut total, mut weights) = (i % width, i / width, 0.0, 0.0);
            for row in near(y, height) {
                for column in near(x, width) {
                    let value = random.double(row * width + column);
                    let apart = (row.abs_diff(y).pow(2) + column.abs_diff(x).pow(2)) as f64;
                    let weight = (-apart * f64::from(filter.spatial)).exp()
                        * (-(value - random.double(i)).powi(2) * f64::from(filter.tonal)).exp();
                    (total, weights) = (total + weight * value, weights + weight);
                }
            }
            total / weights
        })
}
