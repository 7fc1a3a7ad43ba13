//! A Metropolis sweep over one colour of the Ising model's checkerboard, with Philox for its random numbers.

use crate::harness::{Argument, Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const MULTIPLIER: u32 = 0xd256_d193;
const KEY_STEP: u32 = 0x9e37_79b9;

#[derive(Clone, Copy, PartialEq)]
enum Colour {
    Black,
    White,
}

/// Philox2x32-10, as a float from 0 to 1.
fn uniform(mut counter: [u32; 2], mut key: u32) -> f32 {
    for _ in 0..10 {
        let product = u64::from(counter[0]) * u64::from(MULTIPLIER);
        counter = [(product >> 32) as u32 ^ key ^ counter[1], product as u32];
        key = key.wrapping_add(KEY_STEP);
    }
    (counter[0] >> 8) as f32 / 16_777_216.0
}

fn before(at: usize, size: usize) -> usize {
    at.checked_sub(1).unwrap_or(size - 1)
}

fn after(at: usize, size: usize) -> usize {
    if at + 1 == size { 0 } else { at + 1 }
}

/// Each colour of the torus is stored alone, as 1 for up and 0 for down. The top left site is black.
#[kernel(block = [64, 4])]
fn ising(others: View2d<u8>, mut spins: Output2d<u8>, colour: Colour, beta: f32, seed: u32) {
    let ([x, y], width, height) = (spins.index(), others.width(), others.height());
    let Some(spin) = spins.get_mut() else { return };
    let beside = match (colour, y % 2) {
        (Colour::Black, 0) | (Colour::White, 1) => before(x, width),
        _ => after(x, width),
    };
    let neighbours = [[x, y], [beside, y], [x, before(y, height)], [x, after(y, height)]];
    let agreeing = neighbours.into_iter().filter(|&at| others[at] == *spin).count() as i32;
    let cost = (4 * agreeing - 8) as f32;
    if uniform([x as u32, y as u32], seed) < (-beta * cost).exp() {
        *spin ^= 1;
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([width, height], colour) = bench.size(([67usize, 10], Colour::White), ([8192, 16384], Colour::Black));
    let (beta, seed, white) = (0.44, 2024, usize::from(colour == Colour::White));
    let [own, other] = [1, 2].map(|seed| move |i| (Random::new(seed).word(i) % 2) as u8);
    let (n, blocks) = (width * height, [width.div_ceil(64), height.div_ceil(4), 1]);
    let (spins, others) = (bench.input(n, own)?, bench.input(n, other)?);
    bench
        .race(format!("{} × {height} spins", 2 * width), Work::Bytes(3 * n), n)
        .updating(&spins)
        // The rounding of `exp` decides a flip whose random number is almost equal to it.
        .outliers(1e-6)
        .ours(ising::resources(&bench.arch), |spins| {
            let (others, spins) = (others.rows(width)?, spins.rows_mut(width)?);
            Ok(ising::launch(&bench.stream, Grid::blocks(blocks), others, spins, colour, beta, seed)?)
        })
        .pair_twin("ising", blocks, ising::BLOCK, |spins| {
            arguments![&others, spins, width, height, white, Argument::float(beta), seed as usize]
        })?
        .run(Tolerance::EXACT, |i| {
            // On the whole board, of both colours.
            let (y, columns) = (i / width, 2 * width);
            let (x, sign) = (2 * (i % width) + (y + white) % 2, |spin: u8| 2.0 * f64::from(spin) - 1.0);
            let at = |x: usize, y: usize| sign(other(y % height * width + x % columns / 2));
            let field = at(x + 1, y) + at(x + columns - 1, y) + at(x, y + 1) + at(x, y + height - 1);
            let (word, _) = (0..10).fold(((i % width) as u32, y as u32), |(left, right), round| {
                let (low, high) = left.carrying_mul(MULTIPLIER, 0);
                (high ^ right ^ KEY_STEP.wrapping_mul(round).wrapping_add(seed), low)
            });
            let chance = (-2.0 * f64::from(beta) * sign(own(i)) * field).exp();
            (own(i) ^ u8::from(f64::from(word >> 8) / f64::from(1 << 24) < chance)).into()
        })
}
