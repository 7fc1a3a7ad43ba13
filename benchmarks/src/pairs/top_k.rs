//! A mixture of experts' router: a warp picks each token's best experts, one per round.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::array::from_fn;
use warploom::{WARP_SIZE, prelude::*};

const EXPERTS: usize = 256;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Candidate {
    score: f32,
    expert: u32,
}

impl Candidate {
    /// The lower expert wins a tie.
    fn better(self, other: Self) -> Self {
        if other.score > self.score || (other.score == self.score && other.expert < self.expert) { other } else { self }
    }
}

#[kernel(block = 128)]
fn top_k(scores: &[[f32; EXPERTS]], chosen: View2d<Slot<u32>>) {
    let (token, lane) = (thread::global_index().x / WARP_SIZE, warp::lane());
    let Some(scores) = scores.get(token) else { return };
    let mut mine: [Candidate; EXPERTS / WARP_SIZE] = from_fn(|k| {
        let expert = k * WARP_SIZE + lane;
        Candidate { score: scores[expert], expert: expert as u32 }
    });
    for place in chosen.row(token) {
        let best = warp::reduce(mine.into_iter().reduce(Candidate::better).unwrap(), Candidate::better);
        if lane == 0 {
            place.set(best.expert);
        }
        for candidate in &mut mine {
            if candidate.expert == best.expert {
                candidate.score = f32::NEG_INFINITY;
            }
        }
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([tokens, k], random) = (bench.size([7usize, 5], [1 << 19, 8]), Random::new(1));
    let scores = bench.input(tokens, move |token| from_fn(|expert| random.float(token * EXPERTS + expert)))?;
    let blocks = [tokens.div_ceil(4), 1, 1];
    bench
        .race(
            format!("{} tokens, {k} of {EXPERTS}", Count(tokens)),
            Work::Bytes(4 * tokens * (EXPERTS + k)),
            tokens * k,
        )
        .ours(top_k::resources(&bench.arch), |out| {
            Ok(top_k::launch(&bench.stream, Grid::blocks(blocks), &scores, out.rows_mut(k)?)?)
        })
        .pair_twin("top_k", blocks, top_k::BLOCK, |out| arguments![&scores, out, tokens, k])?
        .run(Tolerance::EXACT, |i| {
            let score = |expert: usize| random.float(i / k * EXPERTS + expert);
            let mut experts: Vec<usize> = (0..EXPERTS).collect();
            experts.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
            experts[i % k] as f64
        })
}
