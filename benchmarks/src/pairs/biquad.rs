//! A cascade of second-order filters on interleaved 16-bit audio. The sections are an array passed by value.

use crate::harness::{Argument, Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const SECTIONS: usize = 4;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Section {
    b: [f32; 3],
    a: [f32; 2],
}

impl Section {
    /// `cutoff` is in radians per sample.
    fn low_pass(cutoff: f32, q: f32) -> Self {
        let (alpha, cos) = (cutoff.sin() / (2.0 * q), cutoff.cos());
        let b = [0.5, 1.0, 0.5].map(|weight| weight * (1.0 - cos) / (1.0 + alpha));
        Self { b, a: [-2.0 * cos, 1.0 - alpha].map(|a| a / (1.0 + alpha)) }
    }
}

/// A section in the transposed direct form II.
struct Filter {
    section: Section,
    delayed: [f32; 2],
}

impl Filter {
    fn new(section: Section) -> Self {
        Self { section, delayed: [0.0; 2] }
    }

    fn process(&mut self, x: f32) -> f32 {
        let Section { b: [b0, b1, b2], a: [a1, a2] } = self.section;
        let y = b0 * x + self.delayed[0];
        self.delayed = [b1 * x + self.delayed[1] - a1 * y, b2 * x - a2 * y];
        y
    }
}

#[kernel(block = 128)]
fn biquad(audio: View2d<i16>, out: View2d<Slot<f32>>, sections: [Section; SECTIONS]) {
    let channel = thread::global_index().x;
    if channel >= audio.width() {
        return;
    }
    let mut filters = sections.map(Filter::new);
    for frame in 0..audio.height() {
        let sample = f32::from(audio[[channel, frame]]) / 32768.0;
        out[[channel, frame]].set(filters.iter_mut().fold(sample, |x, filter| filter.process(x)));
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([channels, frames], sample) = (bench.size([131usize, 23], [1 << 17, 1024]), |i| Random::new(1).word(i) as i16);
    // An eighth-order Butterworth filter.
    let sections = [0.51, 0.601, 0.9, 2.563].map(|q| Section::low_pass(0.9, q));
    let (n, blocks) = (channels * frames, [channels.div_ceil(128), 1, 1]);
    let audio = bench.input(n, sample)?;
    bench
        .race(format!("{} channels × {frames} i16", Count(channels)), Work::Bytes(6 * n), n)
        .ours(biquad::resources(&bench.arch), |out| {
            let (audio, out) = (audio.rows(channels)?, out.rows_mut(channels)?);
            Ok(biquad::launch(&bench.stream, Grid::blocks(blocks), audio, out, sections)?)
        })
        .pair_twin("biquad", blocks, biquad::BLOCK, |out| {
            arguments![&audio, out, channels, frames, Argument::bytes_of(sections)]
        })?
        .run(Tolerance::absolute(1e-5), |i| {
            // The difference equation, after two samples of silence.
            let heard = (i % channels..=i).step_by(channels).map(|at| f64::from(sample(at)) / 32768.0);
            let mut x: Vec<f64> = [0.0; 2].into_iter().chain(heard).collect();
            for section in sections {
                let (b, a, mut y) = (section.b.map(f64::from), section.a.map(f64::from), vec![0.0; x.len()]);
                for t in 2..x.len() {
                    y[t] = b[0] * x[t] + b[1] * x[t - 1] + b[2] * x[t - 2] - a[0] * y[t - 1] - a[1] * y[t - 2];
                }
                x = y;
            }
            x[x.len() - 1]
        })
}
