//! The matrix Q of non-Cartesian MRI reconstruction: at each voxel, a sum of one complex wave per sample of k-space.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::{array::from_fn, f32::consts::TAU};
use warploom::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Sample {
    kx: f32,
    ky: f32,
    kz: f32,
    magnitude: f32,
}

#[kernel(block = 256)]
fn mri_q(samples: &[Sample], voxels: &[[f32; 3]], mut q: Output<f32, 2>) {
    let Some(&[x, y, z]) = voxels.get(thread::global_index().x) else { return };
    let (real, imaginary) = samples.iter().fold((0.0, 0.0), |(real, imaginary), sample| {
        let (sin, cos) = (TAU * (sample.kx * x + sample.ky * y + sample.kz * z)).sin_cos();
        (real + sample.magnitude * cos, imaginary + sample.magnitude * sin)
    });
    q.chunk_mut().copy_from_slice(&[real, imaginary]);
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [n, count] = bench.size([300usize, 19], [1 << 18, 2048]);
    let sample = |s: usize| {
        let [kx, ky, kz] = from_fn(|axis| Random::new(1).between(-16.0, 16.0).float(3 * s + axis));
        Sample { kx, ky, kz, magnitude: Random::new(2).between(0.0, 1.0).float(s) }
    };
    let voxel = |i: usize| -> [f32; 3] { from_fn(|axis| Random::new(3).between(-0.5, 0.5).float(3 * i + axis)) };
    let (samples, voxels, blocks) = (bench.input(count, sample)?, bench.input(n, voxel)?, [n.div_ceil(256), 1, 1]);
    let on_host: Vec<Sample> = (0..count).map(sample).collect();
    bench
        .race(format!("{} voxels, {count} samples", Count(n)), Work::Flops(12 * n * count), 2 * n)
        .ours(mri_q::resources(&bench.arch), |out| {
            Ok(mri_q::launch(&bench.stream, Grid::blocks(blocks), &samples, &voxels, out)?)
        })
        .pair_twin("mri_q", blocks, mri_q::BLOCK, |out| arguments![&samples, &voxels, out, count, n])?
        // A phase of up to 150 radians is rounded to about 1e-5, and these errors add like a random walk.
        .run(Tolerance::absolute(4e-5 * (count as f64).sqrt()), |i| {
            let [x, y, z] = voxel(i / 2).map(f64::from);
            let wave = |sample: &Sample| {
                let turns = f64::from(sample.kx) * x + f64::from(sample.ky) * y + f64::from(sample.kz) * z;
                let phase = std::f64::consts::TAU * turns;
                f64::from(sample.magnitude) * if i.is_multiple_of(2) { phase.cos() } else { phase.sin() }
            };
            on_host.iter().map(wave).sum()
        })
}
