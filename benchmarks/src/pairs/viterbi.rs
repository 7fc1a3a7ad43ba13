//! The score of the likeliest path through a hidden Markov model. A warp takes a sequence, and each lane a state.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::array::from_fn;
use warploom::{WARP_SIZE, prelude::*};

const STATES: usize = WARP_SIZE;
const SYMBOLS: usize = 64;

/// Both tables hold logarithms, and have a column for each state that is entered.
#[kernel(block = 128)]
fn viterbi(sequences: View2d<u8>, transitions: View2d<f32>, emissions: View2d<f32>, scores: &[Slot<f32>]) {
    let (sequence, state) = (thread::global_index().x / WARP_SIZE, warp::lane());
    if sequence >= sequences.height() {
        return;
    }
    let incoming: [f32; STATES] = from_fn(|from| transitions[[state, from]]);
    let mut score = 0.0f32;
    for &symbol in sequences.row(sequence) {
        let paths = incoming.iter().enumerate().map(|(from, step)| warp::shuffle(score, from) + step);
        score = paths.fold(f32::NEG_INFINITY, f32::max) + emissions[[state, symbol.into()]];
    }
    let best = warp::max(score);
    if state == 0 {
        scores[sequence].set(best);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [n, length] = bench.size([5usize, 9], [1 << 15, 100]);
    let [step, emit] = [1, 2].map(|seed| Random::new(seed).between(-8.0, -0.5));
    let symbol = |i| (Random::new(3).word(i) % SYMBOLS as u32) as u8;
    let (transitions, emissions) = (bench.floats(step, STATES * STATES)?, bench.floats(emit, SYMBOLS * STATES)?);
    let (sequences, blocks) = (bench.input(n * length, symbol)?, [n.div_ceil(4), 1, 1]);
    let steps: [[f32; STATES]; STATES] = from_fn(|to| from_fn(|from| step.float(from * STATES + to)));
    bench
        .race(format!("{} sequences of {length}", Count(n)), Work::Flops(2 * n * length * STATES * STATES), n)
        .ours(viterbi::resources(&bench.arch), |out| {
            Ok(viterbi::launch(
                &bench.stream,
                Grid::blocks(blocks),
                sequences.rows(length)?,
                transitions.rows(STATES)?,
                emissions.rows(STATES)?,
                out,
            )?)
        })
        .pair_twin("viterbi", blocks, viterbi::BLOCK, |out| {
            arguments![&sequences, &transitions, &emissions, out, n, length]
        })?
        // Sums and maxima of `f32` round alike everywhere.
        .run(Tolerance::EXACT, |i| {
            let mut scores = [0.0; STATES];
            for symbol in (i * length..(i + 1) * length).map(symbol).map(usize::from) {
                let best = |to: usize| (0..STATES).map(|from| scores[from] + steps[to][from]).fold(f32::MIN, f32::max);
                scores = from_fn(|to| best(to) + emit.float(symbol * STATES + to));
            }
            scores.into_iter().fold(f32::MIN, f32::max).into()
        })
}
