//! Random inputs that are a function of the index. The device fills gigabytes with them in a millisecond, and the CPU
//! recomputes the few that a reference needs, so no input crosses the bus.

use super::Bench;
use anyhow::Result;
use std::array::from_fn;
use warploom::{UInt4, prelude::*};

/// A sequence of random numbers, in which any place can be looked up.
#[derive(Clone, Copy)]
pub struct Random {
    seed: u32,
    low: f32,
    high: f32,
}

impl Random {
    /// The sequence for `seed`, with floats from -1 to 1.
    pub const fn new(seed: u32) -> Self {
        Self { seed: seed.wrapping_mul(0x9e37_79b9), low: -1.0, high: 1.0 }
    }

    /// The same, with floats from `low` to `high`.
    pub const fn between(self, low: f32, high: f32) -> Self {
        Self { low, high, ..self }
    }

    /// 32 random bits, from MurmurHash3's finaliser.
    #[inline(always)]
    pub fn word(self, index: usize) -> u32 {
        let bits = (index as u32).wrapping_add(self.seed);
        let bits = (bits ^ bits >> 16).wrapping_mul(0x85eb_ca6b);
        let bits = (bits ^ bits >> 13).wrapping_mul(0xc2b2_ae35);
        bits ^ bits >> 16
    }

    /// A uniform float. The explicit fused multiply-add gives both processors the same bits.
    #[inline(always)]
    pub fn float(self, index: usize) -> f32 {
        ((self.word(index) >> 8) as f32 / (1 << 24) as f32).mul_add(self.high - self.low, self.low)
    }

    /// The same value as [`Random::float`], for a reference in higher precision.
    #[inline(always)]
    pub fn double(self, index: usize) -> f64 {
        self.float(index).into()
    }
}

#[kernel]
fn tabulate<T: Pod>(value: impl Fn(usize) -> T, out: &[Slot<T>]) {
    let i = thread::global_index().x;
    if let Some(out) = out.get(i) {
        out.set(value(i));
    }
}

impl Bench {
    /// A buffer of `value(0)` to `value(len - 1)`, computed on the device.
    pub fn input<T: Pod>(&self, len: usize, value: impl Fn(usize) -> T + Copy + Send + 'static) -> Result<Buffer<T>> {
        let mut buffer = self.stream.zeros(len)?;
        tabulate::launch(&self.stream, Grid::cover(len), value, &mut buffer)?;
        Ok(buffer)
    }

    /// The first `len` floats of `random`.
    pub fn floats(&self, random: Random, len: usize) -> Result<Buffer<f32>> {
        self.input(len, move |i| random.float(i))
    }

    /// The first `len` words of `random`.
    pub fn words(&self, random: Random, len: usize) -> Result<Buffer<u32>> {
        self.input(len, move |i| random.word(i))
    }

    /// The first `len` floats of `random`, in fours.
    pub(crate) fn float_vectors(&self, random: Random, len: usize) -> Result<Buffer<Float4>> {
        self.input(len / 4, move |i| Float4::from(from_fn(|k| random.float(4 * i + k))))
    }

    /// The first `len` words of `random`, in fours.
    pub(crate) fn word_vectors(&self, random: Random, len: usize) -> Result<Buffer<UInt4>> {
        self.input(len / 4, move |i| UInt4::from(from_fn(|k| random.word(4 * i + k))))
    }
}
