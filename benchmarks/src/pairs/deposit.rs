//! Cloud-in-cell deposition: each particle adds its charge to the eight nodes around it, with float atomics.

use crate::harness::{Argument, Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C, align(16))]
struct Particle {
    position: [f32; 3],
    charge: f32,
}

#[derive(Clone, Copy)]
struct Mesh {
    side: usize,
    cells_per_unit: f32,
}

impl Mesh {
    /// The two nodes around a coordinate, each with its weight.
    fn nodes(&self, coordinate: f32) -> [(usize, f32); 2] {
        let at = coordinate * self.cells_per_unit;
        let (node, beyond) = (at.floor() as usize, at - at.floor());
        [(node, 1.0 - beyond), (node + 1, beyond)]
    }

    fn index(&self, x: usize, y: usize, z: usize) -> usize {
        (z * self.side + y) * self.side + x
    }
}

#[kernel(block = 256)]
fn deposit(particles: &[Particle], mesh: Mesh, density: &[Slot<f32>]) {
    let Some(particle) = particles.get(thread::global_index().x) else { return };
    let [xs, ys, zs] = particle.position.map(|coordinate| mesh.nodes(coordinate));
    for (z, wz) in zs {
        for (y, wy) in ys {
            for (x, wx) in xs {
                density[mesh.index(x, y, z)].atomic().fetch_add(particle.charge * wz * wy * wx);
            }
        }
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (side, per_cell) = bench.size((7usize, 3), (128, 8));
    let (mesh, nodes, n) = (Mesh { side, cells_per_unit: 4.0 }, side.pow(3), per_cell * side.pow(3));
    let place = move |node: usize| [node % side, node / side % side, node / side / side];
    // The particles were sorted by node, and have since drifted by up to a cell.
    let particle = move |i: usize| {
        let drifted = |axis: usize| place(i / per_cell)[axis] as f32 + Random::new(1).float(3 * i + axis);
        let position = [0, 1, 2].map(|axis| drifted(axis).max(0.0).min(side as f32 - 1.125) / mesh.cells_per_unit);
        Particle { position, charge: Random::new(2).between(0.5, 1.5).float(i) }
    };
    let (particles, empty, blocks) = (bench.input(n, particle)?, bench.stream.zeros(nodes)?, [n.div_ceil(256), 1, 1]);
    bench
        .race(format!("{} particles, {side}³ nodes", Count(n)), Work::Bytes(16 * n + 8 * nodes), nodes)
        .updating(&empty)
        .ours(deposit::resources(&bench.arch), |density| {
            Ok(deposit::launch(&bench.stream, Grid::blocks(blocks), &particles, mesh, density)?)
        })
        .pair_twin("deposit", blocks, deposit::BLOCK, |density| {
            arguments![&particles, side, Argument::float(mesh.cells_per_unit), density, n]
        })?
        // About 64 positive terms, in any order.
        .run(Tolerance::relative(4e-6), |node| {
            let share = |Particle { position, charge }| {
                let apart = |axis: usize| f64::from(position[axis] * mesh.cells_per_unit) - place(node)[axis] as f64;
                f64::from(charge) * (0..3).map(|axis| (1.0 - apart(axis).abs()).max(0.0)).product::<f64>()
            };
            let [xs, ys, zs] = place(node).map(|at| at.saturating_sub(2)..side.min(at + 3));
            let rows = zs.flat_map(|z| ys.clone().map(move |y| (z * side + y) * side));
            let near = rows.flat_map(|row| (row + xs.start) * per_cell..(row + xs.end) * per_cell);
            near.map(particle).map(share).sum()
        })
}
