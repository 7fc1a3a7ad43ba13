//! Lennard-Jones forces and energies in a periodic box, from lists of neighbours that are stored by rank.

use crate::harness::{Argument, Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::array::from_fn;
use warploom::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct System {
    length: f32,
    inverse_length: f32,
    cutoff_squared: f32,
}

impl System {
    /// The force on `atom` from the nearest image of `other`, then its half of their energy.
    fn interaction(&self, atom: Float4, other: Float4) -> Option<Float4> {
        let apart: [f32; 3] = from_fn(|axis| {
            let d = atom[axis] - other[axis];
            d - self.length * (d * self.inverse_length).round_ties_even()
        });
        let squared: f32 = apart.iter().map(|d| d * d).sum();
        (squared < self.cutoff_squared).then(|| {
            let inverse = squared.recip();
            let sixth = inverse.powi(3);
            let [x, y, z] = apart.map(|d| 24.0 * inverse * sixth * (2.0 * sixth - 1.0) * d);
            Float4::new([x, y, z, 2.0 * sixth * (sixth - 1.0)])
        })
    }
}

#[kernel(block = 128)]
fn lennard_jones(atoms: &[Float4], neighbours: &[u32], system: System, mut forces: Output<Float4>) {
    let i = forces.index();
    let Some(force) = forces.get_mut() else { return };
    let atom = atoms[i];
    *force = neighbours[i..]
        .iter()
        .step_by(atoms.len())
        .filter_map(|&other| system.interaction(atom, atoms[other as usize]))
        .fold(Float4::splat(0.0), |total, part| total + part);
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (side, listed, spacing) = (bench.size(6usize, 112), 124, 1.125);
    let (n, length) = (side.pow(3), spacing * side as f32);
    let system = System { length, inverse_length: length.recip(), cutoff_squared: 6.25 };
    let site = move |i: usize| [i % side, i / side % side, i / side / side];
    // A shaken cubic lattice. In 64ths, every squared distance is exact, so all agree on what is within the cutoff.
    let atom = move |i: usize| {
        let shake = |axis: usize| (Random::new(1).word(3 * i + axis) % 16) as f32 / 64.0;
        let [x, y, z] = from_fn(|axis| spacing * site(i)[axis] as f32 + shake(axis));
        Float4::new([x, y, z, 0.0])
    };
    // The other sites of the 5 × 5 × 5 around an atom.
    let neighbour = move |at: usize| {
        let k = at / n + usize::from(at / n >= listed / 2);
        let [x, y, z] = from_fn(|axis| (site(at % n)[axis] + side + [k % 5, k / 5 % 5, k / 25][axis] - 2) % side);
        ((z * side + y) * side + x) as u32
    };
    let (atoms, neighbours) = (bench.input(n, atom)?, bench.input(listed * n, neighbour)?);
    let blocks = [n.div_ceil(128), 1, 1];
    bench
        .race(format!("{side}³ atoms, {listed} neighbours"), Work::Bytes((32 + 4 * listed) * n), n)
        .ours(lennard_jones::resources(&bench.arch), |out| {
            Ok(lennard_jones::launch(&bench.stream, Grid::blocks(blocks), &atoms, &neighbours, system, out)?)
        })
        .pair_twin("lennard_jones", blocks, lennard_jones::BLOCK, |out| {
            arguments![&atoms, &neighbours, Argument::bytes_of(system), out, n, listed]
        })?
        // Terms of up to 160 cancel.
        .run(Tolerance::absolute(5e-4), |number| {
            let (i, lane, length) = (number / 4, number % 4, f64::from(length));
            let here = atom(i);
            let term = |rank: usize| {
                let there = atom(neighbour(rank * n + i) as usize);
                let apart =
                    [0, 1, 2].map(|axis| (f64::from(here[axis] - there[axis]) + 1.5 * length) % length - 0.5 * length);
                let r = apart.iter().map(|d| d * d).sum::<f64>().sqrt();
                match apart.get(lane) {
                    _ if r >= 2.5 => 0.0,
                    Some(d) => (48.0 * r.powi(-13) - 24.0 * r.powi(-7)) * d / r,
                    None => 2.0 * (r.powi(-12) - r.powi(-6)),
                }
            };
            (0..listed).map(term).sum()
        })
}
