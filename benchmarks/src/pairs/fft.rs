//! A batch of radix-2 Fourier transforms, one for each block, in shared memory and with a complex type.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::f64::consts::TAU;
use std::ops::{Add, Mul, Sub};
use warploom::prelude::*;

const POINTS: usize = 512;
const STAGES: u32 = POINTS.ilog2();

#[derive(Clone, Copy, Pod)]
#[repr(C, align(8))]
struct Complex {
    re: f32,
    im: f32,
}

impl Add for Complex {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Sub for Complex {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl Mul for Complex {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { re: self.re * other.re - self.im * other.im, im: self.re * other.im + self.im * other.re }
    }
}

#[kernel(block = POINTS / 2)]
fn fft(signals: View2d<Complex>, twiddles: &[Complex], spectra: &[Slot<f32>]) {
    #[shared]
    let points: [Complex; POINTS];

    let (t, signal) = (thread::index().x, signals.row(block::index().x));
    for k in block::stride(POINTS) {
        points[k.reverse_bits() >> (usize::BITS - STAGES)].set(signal[k]);
    }
    block::sync();
    for half in (0..STAGES).map(|stage| 1 << stage) {
        let (group, k) = (t / half, t % half);
        let (low, high) = (&points[2 * half * group + k], &points[2 * half * group + k + half]);
        let (even, odd) = (low.get(), high.get() * twiddles[k * (POINTS / 2 / half)]);
        low.set(even + odd);
        high.set(even - odd);
        block::sync();
    }
    let spectrum = &Slot::cast_slice::<Complex>(spectra)[block::index().x * POINTS..][..POINTS];
    for k in block::stride(POINTS) {
        spectrum[k].set(points[k].get());
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (count, random) = (bench.size(3usize, 1 << 16), Random::new(1));
    let roots: Vec<(f64, f64)> = (0..POINTS).map(|k| (-TAU * k as f64 / POINTS as f64).sin_cos()).collect();
    let twiddles = Vec::from_iter(roots[..POINTS / 2].iter().map(|&(im, re)| Complex { re: re as f32, im: im as f32 }));
    let (n, twiddles, blocks) = (count * POINTS, bench.gpu.upload(&twiddles)?, [count, 1, 1]);
    let signals = bench.input(n, move |i| Complex { re: random.float(2 * i), im: random.float(2 * i + 1) })?;
    bench
        .race(format!("{} × {POINTS} complex f32", Count(count)), Work::Bytes(16 * n), 2 * n)
        .ours(fft::resources(&bench.arch), |out| {
            Ok(fft::launch(&bench.stream, Grid::blocks(blocks), signals.rows(POINTS)?, &twiddles, out)?)
        })
        .pair_twin("fft", blocks, fft::BLOCK, |out| arguments![&signals, &twiddles, out])?
        // The outputs reach about 70.
        .run(Tolerance::absolute(3e-5), |i| {
            let (first, frequency) = (i / 2 / POINTS * POINTS, i / 2 % POINTS);
            let term = |k: usize| {
                let [re, im] = [0, 1].map(|part| random.double(2 * (first + k) + part));
                let (sin, cos) = roots[k * frequency % POINTS];
                [re * cos - im * sin, re * sin + im * cos][i % 2]
            };
            (0..POINTS).map(term).sum()
        })
}
