//! One step of a D2Q9 lattice Boltzmann fluid on a torus: stream, then collide or bounce off a wall.

use crate::harness::{Argument, Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::array::from_fn;
use warploom::prelude::*;

/// Population `q` moves by `q % 3 - 1` columns and `q / 3 - 1` rows, so its opposite is `8 - q`.
const WEIGHTS: [f32; 9] =
    [1.0 / 36.0, 1.0 / 9.0, 1.0 / 36.0, 1.0 / 9.0, 4.0 / 9.0, 1.0 / 9.0, 1.0 / 36.0, 1.0 / 9.0, 1.0 / 36.0];

fn velocity(q: usize) -> [f32; 2] {
    [(q % 3) as f32 - 1.0, (q / 3) as f32 - 1.0]
}

/// Where the populations that move by -1, 0 and 1 come from.
fn sources(at: usize, size: usize) -> [usize; 3] {
    [if at + 1 == size { 0 } else { at + 1 }, at, at.checked_sub(1).unwrap_or(size - 1)]
}

fn collide(f: &mut [f32; 9], omega: f32) {
    let density: f32 = f.iter().sum();
    let momentum = |axis: usize| f.iter().enumerate().map(|(q, f)| f * velocity(q)[axis]).sum::<f32>();
    let (ux, uy) = (momentum(0) / density, momentum(1) / density);
    for (q, (f, weight)) in f.iter_mut().zip(WEIGHTS).enumerate() {
        let [cx, cy] = velocity(q);
        let along = cx * ux + cy * uy;
        let equilibrium = weight * density * (1.0 + 3.0 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy));
        *f += omega * (equilibrium - *f);
    }
}

/// The nine populations are planes, one below the other.
#[kernel(block = [64, 4])]
fn lattice_boltzmann(before: View2d<f32>, walls: View2d<u8>, after: View2d<Slot<f32>>, omega: f32) {
    let (x, y, height) = (thread::global_index().x, thread::global_index().y, walls.height());
    let Some(&wall) = walls.get([x, y]) else { return };
    let (columns, rows) = (sources(x, walls.width()), sources(y, height));
    let mut f: [f32; 9] = from_fn(|q| before[[columns[q % 3], q * height + rows[q / 3]]]);
    if wall == 0 {
        collide(&mut f, omega);
    } else {
        f.reverse();
    }
    for (q, f) in f.into_iter().enumerate() {
        after[[x, q * height + y]].set(f);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([width, height], omega) = (bench.size([67usize, 5], [4096, 3072]), 1.25);
    let (n, blocks) = (width * height, [width.div_ceil(64), height.div_ceil(4), 1]);
    let population = move |i: usize| WEIGHTS[i / n] * Random::new(1).between(0.8, 1.2).float(i);
    let wall = |cell: usize| u8::from(Random::new(2).word(cell / 4).is_multiple_of(16));
    let (before, walls) = (bench.input(9 * n, population)?, bench.input(n, wall)?);
    bench
        .race(format!("{width} × {height} cells"), Work::Bytes(73 * n), 9 * n)
        .ours(lattice_boltzmann::resources(&bench.arch), |after| {
            let (before, walls, after) = (before.rows(width)?, walls.rows(width)?, after.rows_mut(width)?);
            Ok(lattice_boltzmann::launch(&bench.stream, Grid::blocks(blocks), before, walls, after, omega)?)
        })
        .pair_twin("lattice_boltzmann", blocks, lattice_boltzmann::BLOCK, |after| {
            arguments![&before, &walls, after, Argument::float(omega), width, height]
        })?
        .run(Tolerance::absolute(1e-6), |i| {
            let (q, x, y) = (i / n, i % width, i % n / width);
            let source = |q: usize| (y + height + 1 - q / 3) % height * width + (x + width + 1 - q % 3) % width;
            let f: [f64; 9] = from_fn(|q| population(q * n + source(q)).into());
            if wall(i % n) == 1 {
                return f[8 - q];
            }
            let density: f64 = f.iter().sum();
            let ux = (f[2] + f[5] + f[8] - f[0] - f[3] - f[6]) / density;
            let uy = (f[6] + f[7] + f[8] - f[0] - f[1] - f[2]) / density;
            let along = [-ux, 0.0, ux][q % 3] + [-uy, 0.0, uy][q / 3];
            let weight = [q % 3, q / 3].map(|step| if step == 1 { 2.0 / 3.0 } else { 1.0 / 6.0 });
            let shape = 1.0 + 3.0 * along + 4.5 * along.powi(2) - 1.5 * ux.hypot(uy).powi(2);
            (1.0 - f64::from(omega)) * f[q] + f64::from(omega) * weight[0] * weight[1] * density * shape
        })
}
