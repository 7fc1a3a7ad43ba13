//! The prices of European options, with full-precision division, roots, logarithms and exponentials.

use crate::harness::{Argument as Arg, Bench, Count, Outcome, Random, Tolerance, Work};
use anyhow::Result;
use warploom::prelude::*;

/// Abramowitz and Stegun's polynomial 26.2.17 for the normal distribution, highest power first.
const POLYNOMIAL: [f32; 5] = [1.330_274_5, -1.821_255_9, 1.781_477_9, -0.356_563_78, 0.319_381_53];

fn normal_below(d: f32) -> f32 {
    let k = 1.0 / (1.0 + 0.231_641_9 * d.abs());
    let polynomial = POLYNOMIAL[1..].iter().fold(POLYNOMIAL[0], |sum, c| sum * k + c) * k;
    let tail = 0.398_942_3 * (-0.5 * d * d).exp() * polynomial;
    if d > 0.0 { 1.0 - tail } else { tail }
}

/// What every option shares.
#[derive(Clone, Copy)]
pub struct Market {
    rate: f32,
    volatility: f32,
}

/// Prices a call and a put for each spot price, strike price and time to expiry.
#[kernel(block = 256)]
pub fn black_scholes(
    market: Market,
    spots: &[f32],
    strikes: &[f32],
    years: &[f32],
    calls: &[Slot<f32>],
    puts: &[Slot<f32>],
) {
    let i = thread::global_index().x;
    if i < calls.len() {
        let Market { rate, volatility } = market;
        let (spot, strike, time) = (spots[i], strikes[i], years[i]);
        let spread = volatility * time.sqrt();
        let d1 = ((spot / strike).ln() + (rate + 0.5 * volatility * volatility) * time) / spread;
        let (n1, n2) = (normal_below(d1), normal_below(d1 - spread));
        let discounted = strike * (-rate * time).exp();
        calls[i].set(spot * n1 - discounted * n2);
        puts[i].set(discounted * (1.0 - n2) - spot * (1.0 - n1));
    }
}

/// The normal distribution from its power series, which shares nothing with the kernel's polynomial.
fn exact_normal_below(d: f64) -> f64 {
    let d = d.clamp(-9.0, 9.0);
    let terms = (1..300).scan(d, |term, k| Some(std::mem::replace(term, *term * d * d / f64::from(2 * k + 1))));
    0.5 + terms.sum::<f64>() * (-0.5 * d * d).exp() / std::f64::consts::TAU.sqrt()
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (n, market) = (bench.size(700, 1 << 26), Market { rate: 0.02, volatility: 0.3 });
    let random = [(1, 5.0, 30.0), (2, 1.0, 100.0), (3, 0.25, 10.0)];
    let random = random.map(|(seed, low, high)| Random::new(seed).between(low, high));
    let (spots, strikes, years) =
        (bench.floats(random[0], n)?, bench.floats(random[1], n)?, bench.floats(random[2], n)?);
    let blocks = [n.div_ceil(256), 1, 1];
    bench
        .race(format!("{} options", Count(n)), Work::Bytes(20 * n), 2 * n)
        .ours(black_scholes::resources(&bench.arch), |out| {
            let (calls, puts) = out.split_at_mut(n);
            Ok(black_scholes::launch(
                &bench.stream,
                Grid::blocks(blocks),
                market,
                &spots,
                &strikes,
                &years,
                calls,
                puts,
            )?)
        })
        .twin("black_scholes", &[], |twin, out| {
            let [spots, strikes, years, calls, puts] =
                [&spots, &strikes, &years, &out[..n], &out[n..]].map(Arg::pointer);
            let [rate, volatility] = [market.rate, market.volatility].map(Arg::float);
            twin.launch(
                blocks,
                black_scholes::BLOCK,
                &[rate, volatility, spots, strikes, years, calls, puts, Arg::int(n)],
            )
        })?
        .run(Tolerance::absolute(1e-4), |i| {
            let [spot, strike, time] = random.map(|random| random.double(i % n));
            let (spread, discounted) =
                (f64::from(market.volatility) * time.sqrt(), strike * (-f64::from(market.rate) * time).exp());
            let d1 = (spot / discounted).ln() / spread + 0.5 * spread;
            let call = spot * exact_normal_below(d1) - discounted * exact_normal_below(d1 - spread);
            if i < n { call } else { call - spot + discounted }
        })
}
