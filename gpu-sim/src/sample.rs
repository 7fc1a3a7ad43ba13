//! Samples a texture as the texture unit does.

use std::sync::atomic::Ordering::Relaxed;

use crate::float::{Format, Rounding};
use crate::lanes::Int;
use crate::memory::Memory;
use crate::texture::Texture;
use crate::{AddressMode, Channel, Filter};

/// Positions between texels are fixed-point numbers with this many steps per texel.
const STEPS: i64 = 256;

impl Channel {
    pub(crate) fn int(self) -> Int {
        let bits = match self {
            Self::U8 | Self::I8 => 8,
            Self::U16 | Self::I16 | Self::F16 => 16,
            Self::U32 | Self::I32 | Self::F32 => 32,
        };
        Int { bits, signed: matches!(self, Self::I8 | Self::I16 | Self::I32) }
    }
}

impl Texture {
    /// The bits of four channels at these coordinates, which are the bits of `f32`s or `i32`s.
    pub(crate) fn sample(&self, memory: &Memory, coordinates: &[u32], integers: bool) -> [u32; 4] {
        let linear = self.layout.filter == Filter::Linear && !integers;
        // A 1-D texture is sampled as a 2-D one at y = 0, so a border on that axis takes half the weight.
        let mut position = [0, if linear { -STEPS / 2 } else { 0 }, 0];
        for (axis, &bits) in coordinates.iter().enumerate() {
            let scale = if self.layout.normalised_coordinates { self.extent(axis) } else { 1 };
            let at = (f64::from(f32::from_bits(bits)) * scale as f64).clamp(-1e15, 1e15);
            position[axis] = match (integers, linear) {
                (true, _) => i64::from(bits as i32) * STEPS,
                (false, false) => at.floor() as i64 * STEPS,
                (false, true) => (at * STEPS as f64 + 0.5).floor() as i64 - STEPS / 2,
            };
        }
        for (axis, at) in position.iter_mut().enumerate().filter(|&(axis, _)| self.mode(axis) == AddressMode::Clamp) {
            *at = (*at).clamp(0, (self.extent(axis) - 1) * STEPS);
        }
        let [x, y, z] = position.map(|at| at.div_euclid(STEPS));
        if !linear {
            return self.texel(memory, [x, y, z]).map(|value| self.encode(value));
        }

        // The weights are whole steps too. An H100 splits them along z, x and y, and rounds like this.
        let split = |weight: i64, axis: usize, rounding: i64| {
            let far = (weight * position[axis].rem_euclid(STEPS) + rounding) / STEPS;
            [(0, weight - far), (1, far)]
        };
        let mut sum = [0.0; 4];
        for (dz, weight) in split(STEPS, 2, 0) {
            for (dx, weight) in split(weight, 0, STEPS / 2) {
                for (dy, weight) in split(weight, 1, STEPS / 2 - 1 + dx).into_iter().filter(|&(_, weight)| weight != 0)
                {
                    let texel = self.texel(memory, [x + dx, y + dy, z + dz]);
                    sum.iter_mut().zip(texel).for_each(|(sum, channel)| *sum += weight as f64 * channel);
                }
            }
        }
        sum.map(|sum| self.encode(self.round_blend(sum / STEPS as f64)))
    }

    fn is_integer(&self) -> bool {
        !matches!(self.layout.channel, Channel::F16 | Channel::F32)
    }

    /// A blend has only the precision of the texels' own format, which for integers is 16 bits.
    fn round_blend(&self, value: f64) -> f64 {
        let format = if self.layout.channel == Channel::F16 { Format::F16 } else { Format::F32 };
        if !self.is_integer() {
            return format.widen(format.narrow(value, Rounding::NearestAway));
        }
        let int = self.layout.channel.int();
        let (unit, steps) = (Int { bits: 16, ..int }.largest() as f64, (value * STEPS as f64) as i64);
        let widened = match self.layout.channel {
            // An H100 multiplies by 128/127 with a short multiplier.
            Channel::I8 => (steps + (((steps >> 4) * 257 + 1024) >> 11)) as f64,
            _ => (value * unit / int.largest() as f64 + 0.5).floor(),
        };
        widened / unit * int.largest() as f64
    }

    /// The bits that a kernel reads for a channel's value.
    fn encode(&self, value: f64) -> u32 {
        match (self.is_integer(), self.layout.normalised_values) {
            (true, false) => value as i64 as u32,
            (true, true) => ((value / self.layout.channel.int().largest() as f64).max(-1.0) as f32).to_bits(),
            (false, _) => (value as f32).to_bits(),
        }
    }

    fn mode(&self, axis: usize) -> AddressMode {
        match self.layout.address[axis] {
            AddressMode::Wrap | AddressMode::Mirror if !self.layout.normalised_coordinates => AddressMode::Clamp,
            mode => mode,
        }
    }

    fn extent(&self, axis: usize) -> i64 {
        self.layout.size[axis].max(1).into()
    }

    /// The texel that an index reads along one axis, unless it reads the border.
    fn resolve(&self, axis: usize, index: i64) -> Option<i64> {
        let extent = self.extent(axis);
        match self.mode(axis) {
            AddressMode::Border => (0..extent).contains(&index).then_some(index),
            AddressMode::Wrap => Some(index.rem_euclid(extent)),
            AddressMode::Mirror => Some(index.rem_euclid(2 * extent).min((!index).rem_euclid(2 * extent))),
            AddressMode::Clamp => Some(index.clamp(0, extent - 1)),
        }
    }

    /// The values of a texel's channels, with integers not yet normalised.
    fn texel(&self, memory: &Memory, at: [i64; 3]) -> [f64; 4] {
        let (layout, int) = (&self.layout, self.layout.channel.int());
        let index =
            (0..3).rev().try_fold(0, |index, axis| Some(index * self.extent(axis) + self.resolve(axis, at[axis])?));
        std::array::from_fn(|channel| {
            let (Some(index), Some(allocation)) = (index, memory.around(self.address)) else {
                let scale = if self.is_integer() && layout.normalised_values { int.largest() } else { 1 };
                return f64::from(layout.border[channel]) * scale as f64;
            };
            if channel >= layout.channels as usize {
                return 0.0;
            }
            let bit = (index as usize * layout.channels as usize + channel) * int.bits as usize;
            let bits = u64::from(allocation.words[bit / 32].load(Relaxed) >> (bit % 32));
            match layout.channel {
                Channel::F16 => Format::F16.widen(bits),
                Channel::F32 => Format::F32.widen(bits),
                _ => int.extend(bits) as i64 as f64,
            }
        })
    }
}
