//! The most that the card can do, measured in the same run as the kernels.

use super::{Bench, Random, timing};
use anyhow::{Context, Result};
use warploom::prelude::*;

const POINTS: usize = 8;
const ANGLE: f32 = 0.01;
const STEPS: usize = 1 << 14;

/// What a case cannot avoid doing.
#[derive(Clone, Copy)]
pub enum Work {
    /// Bytes of device memory read and written, each counted once.
    Bytes(usize),
    /// `f32` operations, of which a fused multiply-add is two.
    Flops(usize),
    /// Operations on tensor cores, for which no ceiling is measured.
    TensorFlops(usize),
    /// Keys to sort, which have none either.
    Keys(usize),
}

/// The card's measured limits.
pub struct Ceilings {
    /// Bytes read plus bytes written per second, by a device-to-device copy.
    pub(super) copy: f64,
    /// `f32` operations per second, by a kernel of nothing but fused multiply-adds.
    pub(super) arithmetic: f64,
}

/// Rotates points about the origin. Each multiply-add reads two registers, so they need never share a bank.
#[kernel]
fn multiply_adds(values: &[Slot<f32>]) {
    let value = &values[thread::global_index().x];
    let mut points: [_; POINTS] = std::array::from_fn(|point| (value.get(), point as f32));
    #[unroll(32)]
    for _ in 0..STEPS {
        points = points.map(|(x, y)| (y.mul_add(ANGLE, x), y)).map(|(x, y)| (x, x.mul_add(-ANGLE, y)));
    }
    value.set(points.iter().map(|(x, y)| x + y).sum::<f32>().fract());
}

impl Ceilings {
    /// Measures both.
    pub fn measure(bench: &Bench) -> Result<Self> {
        let source = bench.floats(Random::new(1), 1 << 28)?;
        let mut target = bench.stream.zeros(source.len())?;
        let threads = bench.one_wave(multiply_adds::BLOCK.count()) * multiply_adds::BLOCK.count();
        let rate = |amount: usize, launch: &mut dyn FnMut() -> warploom::Result<()>| {
            let times = timing::interleaved(bench, 1, |_| Ok(launch().map(|()| None)?))?;
            anyhow::Ok(amount as f64 / times.first().context("there are no rounds to time")?.median())
        };
        let copy = rate(8 * source.len(), &mut || target.copy_from_on(&bench.stream, &source))?;
        let arithmetic = rate(4 * threads * POINTS * STEPS, &mut || {
            multiply_adds::launch(&bench.stream, Grid::cover(threads), &mut target)
        })?;
        Ok(Self { copy, arithmetic })
    }

    /// The share of its ceiling that `work` reaches in `seconds`.
    pub(super) fn share(&self, work: Work, seconds: f64) -> Option<f64> {
        match work {
            Work::Bytes(_) => Some(work.rate(seconds) / self.copy),
            Work::Flops(_) => Some(work.rate(seconds) / self.arithmetic),
            Work::TensorFlops(_) | Work::Keys(_) => None,
        }
    }
}

impl Work {
    pub(super) fn rate(self, seconds: f64) -> f64 {
        let (Self::Bytes(amount) | Self::Flops(amount) | Self::TensorFlops(amount) | Self::Keys(amount)) = self;
        amount as f64 / seconds
    }

    pub(super) fn unit(self) -> &'static str {
        match self {
            Self::Bytes(_) => "B/s",
            Self::Flops(_) | Self::TensorFlops(_) => "FLOP/s",
            Self::Keys(_) => "keys/s",
        }
    }

    /// Its rate as the tables show it.
    pub(super) fn shown(self, seconds: f64) -> String {
        let (scale, prefix) = if matches!(self, Self::Keys(_)) { (1e9, "G ") } else { (1e12, "T") };
        format!("{:.2} {prefix}{}", self.rate(seconds) / scale, self.unit())
    }
}
