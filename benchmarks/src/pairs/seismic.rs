//! One step of an acoustic wave, to eighth order. A thread walks down a column and keeps nine of its values.

use crate::harness::{Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const RADIUS: usize = 4;
const WEIGHTS: [f32; RADIUS + 1] = [-205.0 / 72.0, 8.0 / 5.0, -1.0 / 5.0, 8.0 / 315.0, -1.0 / 560.0];

#[derive(Clone, Copy)]
struct Volume {
    width: usize,
    height: usize,
    depth: usize,
}

impl Volume {
    fn with_halo(self) -> Self {
        Self { width: self.width + 2 * RADIUS, height: self.height + 2 * RADIUS, depth: self.depth + 2 * RADIUS }
    }

    fn offset(self, x: usize, y: usize, z: usize) -> usize {
        (z * self.height + y) * self.width + x
    }

    fn cells(self) -> usize {
        self.width * self.height * self.depth
    }
}

/// Only `current` has a halo.
#[kernel(block = [32, 8])]
fn seismic(current: &[f32], previous: &[f32], courant: &[f32], next: &[Slot<f32>], volume: Volume) {
    let [x, y, _] = thread::global_index().into();
    if x >= volume.width || y >= volume.height {
        return;
    }
    let at = |x, y, z| current[volume.with_halo().offset(x, y, z)];
    let (cx, cy) = (x + RADIUS, y + RADIUS);
    let mut column = [0.0; 2 * RADIUS + 1];
    for (z, value) in column[1..].iter_mut().enumerate() {
        *value = at(cx, cy, z);
    }
    for z in 0..volume.depth {
        column.copy_within(1.., 0);
        column[2 * RADIUS] = at(cx, cy, z + 2 * RADIUS);
        let cz = z + RADIUS;
        let mut laplacian = 3.0 * WEIGHTS[0] * column[RADIUS];
        for r in 1..=RADIUS {
            let level = at(cx - r, cy, cz) + at(cx + r, cy, cz) + at(cx, cy - r, cz) + at(cx, cy + r, cz);
            laplacian += WEIGHTS[r] * (level + column[RADIUS - r] + column[RADIUS + r]);
        }
        let i = volume.offset(x, y, z);
        next[i].set(2.0 * column[RADIUS] - previous[i] + courant[i] * laplacian);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [width, height, depth] = bench.size([35, 9, 5], [512, 512, 256]);
    let volume = Volume { width, height, depth };
    let (now, before, speed) = (Random::new(1), Random::new(2), Random::new(3).between(0.05, 0.2));
    let (n, current) = (volume.cells(), bench.floats(now, volume.with_halo().cells())?);
    let (previous, courant) = (bench.floats(before, n)?, bench.floats(speed, n)?);
    let blocks = [width.div_ceil(32), height.div_ceil(8), 1];
    bench
        .race(format!("{width} × {height} × {depth}"), Work::Bytes(16 * n), n)
        .ours(seismic::resources(&bench.arch), |out| {
            Ok(seismic::launch(&bench.stream, Grid::blocks(blocks), &current, &previous, &courant, out, volume)?)
        })
        .pair_twin("seismic", blocks, seismic::BLOCK, |out| {
            arguments![&current, &previous, &courant, out, width, height, depth]
        })?
        .run(Tolerance::absolute(1e-5), |i| {
            let (row, plane) = (width + 8, (width + 8) * (height + 8));
            let centre = (i / (width * height) + 4) * plane + (i / width % height + 4) * row + i % width + 4;
            let along = |step: usize| -> f64 {
                (0..9usize).map(|k| f64::from(WEIGHTS[k.abs_diff(4)]) * now.double(centre + k * step - 4 * step)).sum()
            };
            2.0 * now.double(centre) - before.double(i) + speed.double(i) * (along(1) + along(row) + along(plane))
        })
}
