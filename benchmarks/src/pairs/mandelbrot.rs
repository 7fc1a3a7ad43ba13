//! Escape times of the Mandelbrot set in `f64`, with `successors` and `take_while`.

use crate::harness::{Argument, Bench, Outcome, Tolerance, Work, arguments};
use anyhow::Result;
use std::iter::successors;
use warploom::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Viewport {
    left: f64,
    top: f64,
    pixel: f64,
}

impl Viewport {
    fn point(&self, [x, y]: [usize; 2]) -> (f64, f64) {
        (self.left + self.pixel * x as f64, self.top - self.pixel * y as f64)
    }
}

#[kernel(block = [16, 16])]
fn mandelbrot(viewport: Viewport, limit: usize, mut times: Output2d<u32>) {
    for (position, time) in times.iter_mut() {
        let c = viewport.point(position);
        let orbit = successors(Some(c), |&(re, im)| Some((re * re - im * im + c.0, 2.0 * re * im + c.1)));
        *time = orbit.take(limit).take_while(|(re, im)| re * re + im * im <= 4.0).count() as u32;
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [width, height, limit] = bench.size([40usize, 27, 30], [5120, 4096, 256]);
    // Every point is exact. Otherwise rounding would decide whether a whole row is on the real axis.
    let viewport = Viewport { left: -2.0, top: 1.0, pixel: 2.5 / width as f64 };
    let (n, blocks) = (width * height, [width.div_ceil(16), height.div_ceil(16), 1]);
    bench
        .race(format!("{width} × {height}, up to {limit} steps"), Work::Bytes(4 * n), n)
        // Rounding decides when a chaotic orbit escapes.
        .outliers(1e-4)
        .ours(mandelbrot::resources(&bench.arch), |out| {
            Ok(mandelbrot::launch(&bench.stream, Grid::blocks(blocks), viewport, limit, out.rows_mut(width)?)?)
        })
        .pair_twin("mandelbrot", blocks, mandelbrot::BLOCK, |out| {
            arguments![Argument::bytes_of(viewport), limit, out, width, height]
        })?
        .run(Tolerance::EXACT, |i| {
            let Viewport { left, top, pixel } = viewport;
            let (x, y) = (left + pixel * (i % width) as f64, top - pixel * (i / width) as f64);
            let (mut re, mut im) = (0.0, 0.0);
            let escape = (0..limit).find(|_| {
                (re, im) = ((re + im) * (re - im) + x, 2.0 * re * im + y);
                re * re + im * im > 4.0
            });
            escape.unwrap_or(limit) as f64
        })
}
