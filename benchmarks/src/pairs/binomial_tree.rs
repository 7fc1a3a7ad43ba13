//! American puts on a binomial tree. A block prices one, and swaps two slices of shared memory at each level.

use crate::harness::{Argument, Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const NODES: usize = 256;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Put {
    spot: f32,
    strike: f32,
    years: f32,
    volatility: f32,
}

#[kernel(block = 128)]
fn binomial_tree(puts: &[Put], prices: &[Slot<f32>], steps: usize, rate: f32) {
    #[shared]
    let levels: [f32; 2 * NODES];

    let put = puts[block::index().x];
    let dt = put.years / steps as f32;
    let (jump, discount) = (put.volatility * dt.sqrt(), (-rate * dt).exp());
    let up = ((rate * dt).exp_m1() - (-jump).exp_m1()) / (2.0 * jump.sinh());
    let exercise =
        |level: usize, node: usize| put.strike - put.spot * (jump * (2.0 * node as f32 - level as f32)).exp();
    let (mut later, mut now) = levels.split_at(NODES);
    for node in block::stride(steps + 1) {
        later[node].set(exercise(steps, node).max(0.0));
    }
    block::sync();
    for level in (0..steps).rev() {
        for node in block::stride(level + 1) {
            let hold = discount * (up * later[node + 1].get() + (1.0 - up) * later[node].get());
            now[node].set(hold.max(exercise(level, node)));
        }
        block::sync();
        std::mem::swap(&mut later, &mut now);
    }
    if thread::index().x == 0 {
        prices[block::index().x].set(later[0].get());
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([n, steps], rate) = (bench.size([3, 21], [1 << 13, NODES - 1]), 0.04);
    let put = |i| {
        let draw = |seed, low, high| Random::new(seed).between(low, high).float(i);
        Put {
            spot: draw(1, 8.0, 12.0),
            strike: draw(2, 8.0, 12.0),
            years: draw(3, 0.5, 2.0),
            volatility: draw(4, 0.2, 0.5),
        }
    };
    let (puts, blocks) = (bench.input(n, put)?, [n, 1, 1]);
    bench
        .race(format!("{} puts, {steps} steps", Count(n)), Work::Flops(5 * n * steps * steps), n)
        .ours(binomial_tree::resources(&bench.arch), |out| {
            Ok(binomial_tree::launch(&bench.stream, Grid::blocks(blocks), &puts, out, steps, rate)?)
        })
        .pair_twin("binomial_tree", blocks, binomial_tree::BLOCK, |out| {
            arguments![&puts, out, steps, Argument::float(rate)]
        })?
        .run(Tolerance::absolute(3e-4), |i| {
            let [spot, strike, years, volatility] = bytemuck::cast::<_, [f32; 4]>(put(i)).map(f64::from);
            let dt = years / steps as f64;
            let (rise, growth) = ((volatility * dt.sqrt()).exp(), (f64::from(rate) * dt).exp());
            let up = (growth - 1.0 / rise) / (rise - 1.0 / rise);
            let mut values = vec![0.0; steps + 2];
            for level in (0..=steps).rev() {
                let mut price = spot / rise.powi(level as i32);
                for node in 0..=level {
                    values[node] = ((up * values[node + 1] + (1.0 - up) * values[node]) / growth).max(strike - price);
                    price *= rise * rise;
                }
            }
            values[0]
        })
}
