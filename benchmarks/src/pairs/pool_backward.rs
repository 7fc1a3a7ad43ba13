//! The gradient of max pooling. Each input gathers from the overlapping windows that chose it, which are a `Range`.

use crate::harness::{Argument, Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::ops::Range;
use warploom::prelude::*;

/// Planes and windows are square.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Pooling {
    side: u32,
    window: u32,
    stride: u32,
    pooled: u32,
}

impl Pooling {
    fn windows_over(&self, at: u32) -> Range<u32> {
        let first = at.checked_sub(self.window).map_or(0, |before| before / self.stride + 1);
        first..self.pooled.min(at / self.stride + 1)
    }
}

/// `chosen` holds the place in its plane of each window's maximum.
#[kernel(block = 256)]
fn pool_backward(upstream: View2d<f32>, chosen: View2d<u32>, mut gradients: Output2d<f32>, pooling: Pooling) {
    let [place, plane] = gradients.index();
    let Some(gradient) = gradients.get_mut() else { return };
    let (place, upstream, chosen) = (place as u32, upstream.row(plane), chosen.row(plane));
    let mut sum = 0.0;
    for y in pooling.windows_over(place / pooling.side) {
        for x in pooling.windows_over(place % pooling.side) {
            let window = (y * pooling.pooled + x) as usize;
            if chosen[window] == place {
                sum += upstream[window];
            }
        }
    }
    *gradient = sum;
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([planes, side], random) = (bench.size([2usize, 17], [4096, 113]), Random::new(1));
    let pooled = (side - 3) / 2 + 1;
    let pooling = Pooling { side: side as u32, window: 3, stride: 2, pooled: pooled as u32 };
    let (area, windows) = (side * side, pooled * pooled);
    let choice = move |i: usize| {
        let pick = Random::new(2).word(i) as usize % 9;
        ((i % windows / pooled * 2 + pick / 3) * side + i % pooled * 2 + pick % 3) as u32
    };
    let (upstream, chosen) = (bench.floats(random, planes * windows)?, bench.input(planes * windows, choice)?);
    let blocks = [area.div_ceil(256), planes, 1];
    bench
        .race(
            format!("{} planes of {side} × {side}", Count(planes)),
            Work::Bytes(planes * (4 * area + 8 * windows)),
            planes * area,
        )
        .ours(pool_backward::resources(&bench.arch), |out| {
            Ok(pool_backward::launch(
                &bench.stream,
                Grid::blocks(blocks),
                upstream.rows(windows)?,
                chosen.rows(windows)?,
                out.rows_mut(area)?,
                pooling,
            )?)
        })
        .pair_twin("pool_backward", blocks, pool_backward::BLOCK, |out| {
            arguments![&upstream, &chosen, out, Argument::bytes_of(pooling)]
        })?
        .run(Tolerance::absolute(1e-6), |i| {
            let plane = i / area * windows..(i / area + 1) * windows;
            plane.filter(|&window| choice(window) as usize == i % area).map(|window| random.double(window)).sum()
        })
}
