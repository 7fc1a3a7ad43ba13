//! A step of AdamW in place, with its settings in a struct and a grid-stride loop.

use crate::harness::{Argument, Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Moment {
    beta: f32,
    /// One less `beta` to the power of the step's number.
    bias: f32,
}

impl Moment {
    /// Blends `sample` into the running `average`, and returns that without its bias.
    fn advance(&self, average: &Slot<f32>, sample: f32) -> f32 {
        let blended = self.beta * average.get() + (1.0 - self.beta) * sample;
        average.set(blended);
        blended / self.bias
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Settings {
    first: Moment,
    second: Moment,
    rate: f32,
    decay: f32,
    epsilon: f32,
    clip: f32,
}

/// `state` holds all the weights, then their first moments, then their second.
#[kernel(block = 256)]
fn adam(gradients: &[f32], state: &[Slot<f32>], settings: Settings) {
    let (weights, moments) = state.split_at(gradients.len());
    let (means, squares) = moments.split_at(gradients.len());
    for i in grid::stride(gradients.len()) {
        let gradient = gradients[i].clamp(-settings.clip, settings.clip);
        let mean = settings.first.advance(&means[i], gradient);
        let square = settings.second.advance(&squares[i], gradient.powi(2));
        let step = mean / (square.sqrt() + settings.epsilon);
        weights[i].update(|weight| weight - settings.rate * (step + settings.decay * weight));
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(1301, 1 << 25);
    let [first, second] = [0.9f32, 0.99].map(|beta| Moment { beta, bias: 1.0 - beta.powi(10) });
    let settings = Settings { first, second, rate: 0.01, decay: 0.1, epsilon: 1e-8, clip: 0.8 };
    let before = move |i| if i < 2 * n { Random::new(2) } else { Random::new(2).between(0.01, 1.0) }.float(i);
    let (gradients, state) = (bench.floats(Random::new(1), n)?, bench.input(3 * n, before)?);
    let blocks = [bench.one_wave(256), 1, 1];
    bench
        .race(format!("{} weights", Count(n)), Work::Bytes(28 * n), 3 * n)
        .updating(&state)
        .ours(adam::resources(&bench.arch), |state| {
            Ok(adam::launch(&bench.stream, Grid::blocks(blocks), &gradients, state, settings)?)
        })
        .pair_twin("adam", blocks, adam::BLOCK, |state| arguments![&gradients, state, n, Argument::bytes_of(settings)])?
        .run(Tolerance::absolute(1e-6), |i| {
            let [rate, decay, epsilon, clip] =
                [settings.rate, settings.decay, settings.epsilon, settings.clip].map(f64::from);
            let [weight, mean, square] = [0, 1, 2].map(|part| f64::from(before(part * n + i % n)));
            let gradient = Random::new(1).double(i % n).clamp(-clip, clip);
            let mean = gradient + f64::from(first.beta) * (mean - gradient);
            let square = gradient * gradient + f64::from(second.beta) * (square - gradient * gradient);
            let step = mean / f64::from(first.bias) / ((square / f64::from(second.bias)).sqrt() + epsilon);
            [weight * (1.0 - rate * decay) - rate * step, mean, square][i / n]
        })
}
