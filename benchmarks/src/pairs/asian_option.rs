//! Monte Carlo prices of Asian calls. A warp prices one, and each lane follows a path from an iterator of normals.

use crate::harness::{Argument, Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::f32::consts::TAU;
use warploom::WARP_SIZE;
use warploom::prelude::*;

const THREADS: usize = 128;

#[derive(Clone, Copy, Pod)]
#[repr(C, align(16))]
struct Contract {
    spot: f32,
    strike: f32,
    volatility: f32,
    years: f32,
}

/// Xorshift, and the Box-Muller transform.
struct Normals(u32);

impl Normals {
    fn uniform(&mut self) -> f32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        ((self.0 >> 8) + 1) as f32 / 16_777_216.0
    }
}

impl Iterator for Normals {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        let radius = (-2.0 * self.uniform().ln()).sqrt();
        Some(radius * (TAU * self.uniform()).cos())
    }
}

#[kernel(block = THREADS)]
fn asian_option(contracts: &[Contract], seeds: &[u32], rate: f32, steps: usize, prices: &[Slot<f32>]) {
    let path = thread::global_index().x;
    let Some(&Contract { spot, strike, volatility, years }) = contracts.get(path / WARP_SIZE) else { return };
    let dt = years / steps as f32;
    let (drift, spread) = ((rate - 0.5 * volatility.powi(2)) * dt, volatility * dt.sqrt());
    let fixings = Normals(seeds[path]).take(steps).scan(spot, |price, normal| {
        *price *= (drift + spread * normal).exp();
        Some(*price)
    });
    let payoffs = warp::sum((fixings.sum::<f32>() / steps as f32 - strike).max(0.0));
    if warp::lane() == 0 {
        prices[path / WARP_SIZE].set((-rate * years).exp() * payoffs / WARP_SIZE as f32);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ((n, steps), rate) = (bench.size((11usize, 7), (1 << 18, 24)), 0.03);
    let contract = |i: usize| {
        let draw = |seed, low, high| Random::new(seed).between(low, high).float(i);
        let (spot, strike) = (draw(1, 80.0, 120.0), draw(2, 70.0, 110.0));
        Contract { spot, strike, volatility: draw(3, 0.1, 0.4), years: draw(4, 0.25, 2.0) }
    };
    let (seed, paths) = (|path: usize| Random::new(5).word(path) | 1, n * WARP_SIZE);
    let (contracts, seeds) = (bench.input(n, contract)?, bench.input(paths, seed)?);
    let blocks = [paths.div_ceil(THREADS), 1, 1];
    bench
        .race(format!("{} paths of {steps} steps", Count(paths)), Work::Flops(12 * steps * paths), n)
        .ours(asian_option::resources(&bench.arch), |out| {
            Ok(asian_option::launch(&bench.stream, Grid::blocks(blocks), &contracts, &seeds, rate, steps, out)?)
        })
        .pair_twin("asian_option", blocks, asian_option::BLOCK, |out| {
            arguments![&contracts, &seeds, Argument::float(rate), steps, out, n]
        })?
        // Each step multiplies a price of about 100 by an `exp` that may be two ulps out.
        .run(Tolerance::absolute(2e-5 * steps as f64), |i| {
            let Contract { spot, strike, volatility, years } = contract(i);
            let [spot, strike, volatility, years, rate] = [spot, strike, volatility, years, rate].map(f64::from);
            let payoff = |path: usize| {
                let (mut random, mut brownian, mut total) = (Normals(seed(path)), 0.0, 0.0);
                for step in 1..=steps {
                    let [u, v] = [random.uniform(), random.uniform()].map(f64::from);
                    brownian += (-2.0 * u.ln() * years / steps as f64).sqrt() * (std::f64::consts::TAU * v).cos();
                    let time = years * step as f64 / steps as f64;
                    total += spot * ((rate - volatility * volatility / 2.0) * time + volatility * brownian).exp();
                }
                (total / steps as f64 - strike).max(0.0)
            };
            (i * WARP_SIZE..(i + 1) * WARP_SIZE).map(payoff).sum::<f64>() / WARP_SIZE as f64 / (rate * years).exp()
        })
}
