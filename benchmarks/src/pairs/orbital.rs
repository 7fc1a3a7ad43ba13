//! A molecular orbital on a 3D grid, as a sum over contracted Gaussian functions whose angular part is a `match`.

use crate::harness::{Argument, Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Primitive {
    exponent: f32,
    weight: f32,
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Function {
    centre: [f32; 3],
    harmonic: u32,
    first: u32,
    count: u32,
}

impl Function {
    fn at(&self, point: [f32; 3], primitives: &[Primitive]) -> f32 {
        let [x, y, z] = std::array::from_fn(|axis| point[axis] - self.centre[axis]);
        let squared = x * x + y * y + z * z;
        let primitives = &primitives[self.first as usize..][..self.count as usize];
        let radial: f32 = primitives.iter().map(|p| p.weight * (-p.exponent * squared).exp()).sum();
        let angular = match self.harmonic {
            0 => 1.0,
            1 => x,
            2 => y,
            3 => z,
            4 => x * y,
            _ => x * x - y * y,
        };
        radial * angular
    }
}

#[kernel(block = 256)]
fn orbital(basis: &[Function], primitives: &[Primitive], mut values: Output<f32>, side: usize, spacing: f32) {
    for (i, value) in values.iter_mut() {
        let point = [i % side, i / side % side, i / (side * side)].map(|at| at as f32 * spacing);
        *value = basis.iter().map(|function| function.at(point, primitives)).sum();
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [side, count] = bench.size([7usize, 8], [128, 96]);
    let (n, spacing) = (side.pow(3), 8.0 / side as f32);
    let function = |f: usize| Function {
        centre: [1, 2, 3].map(|seed| Random::new(seed).between(2.0, 6.0).float(f / 6)),
        harmonic: f as u32 % 6,
        first: 6 * f as u32,
        count: 1 + Random::new(4).word(f) % 6,
    };
    let primitive =
        |p| Primitive { exponent: Random::new(5).between(0.3, 3.0).float(p), weight: Random::new(6).float(p) };
    let (basis, primitives, blocks) =
        (bench.input(count, function)?, bench.input(6 * count, primitive)?, [n.div_ceil(256), 1, 1]);
    bench
        .race(format!("{} points, {count} functions", Count(n)), Work::Flops(25 * n * count), n)
        .ours(orbital::resources(&bench.arch), |out| {
            Ok(orbital::launch(&bench.stream, Grid::blocks(blocks), &basis, &primitives, out, side, spacing)?)
        })
        .pair_twin("orbital", blocks, orbital::BLOCK, |out| {
            arguments![&basis, &primitives, out, count, side, Argument::float(spacing)]
        })?
        .run(Tolerance::absolute(2e-5), |i| {
            let term = |Function { centre, harmonic, first, count }| {
                let [x, y, z] = [0, 1, 2].map(|axis| {
                    (i / side.pow(axis as u32) % side) as f64 * f64::from(spacing) - f64::from(centre[axis])
                });
                let gaussian =
                    |p: Primitive| f64::from(p.weight) * (-f64::from(p.exponent) * (x * x + y * y + z * z)).exp();
                let radial: f64 = (first..first + count).map(|p| gaussian(primitive(p as usize))).sum();
                radial * [1.0, x, y, z, x * y, x * x - y * y][harmonic as usize]
            };
            (0..count).map(function).map(term).sum()
        })
}
