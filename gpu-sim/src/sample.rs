//! Samples a texture as the texture unit does.

use std::sync::atomic::Ordering::Relaxed;

use crate::float::Format;
use crate::lanes::Int;
use crate::memory::Memory;
use crate::texture::Texture;
use crate::{AddressMode, Channel, Filter};

/// Positions between texels are fixed-point numbers with this many steps a texel.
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
        let mut position = [0; 3];
        for (axis, &bits) in coordinates.iter().enumerate() {
            let scale = if self.layout.normalised_coordinates { self.extent(axis) } else { 1 };
            let at = (f64::from(f32::from_bits(bits)) * scale as f64).clamp(-1e15, 1e15);
            position[axis] = match (integers, linear) {
                (true, _) => i64::from(bits as i32) * STEPS,
                (false, false) => at.floor() as i64 * STEPS,
                (false, true) => (at * STEPS as f64 + 0.5).floor() as i64 - STEPS / 2,
            };
        }
        let corner = position.map(|at| at.div_euclid(STEPS));
        if !linear {
            return self.texel(memory, corner);
        }
        let mut blend = [0.0; 4];
        for neighbour in 0..1 << coordinates.len() {
            let (mut at, mut weight) = (corner, 1.0);
            for axis in 0..coordinates.len() {
                let (beyond, fraction) = (neighbour >> axis & 1, position[axis].rem_euclid(STEPS));
                at[axis] += beyond;
                weight *= if beyond == 1 { fraction } else { STEPS - fraction } as f64 / STEPS as f64;
            }
            if weight != 0.0 {
                let texel = self.texel(memory, at).map(f32::from_bits);
                blend.iter_mut().zip(texel).for_each(|(sum, channel)| *sum += weight * f64::from(channel));
            }
        }
        blend.map(|channel| (channel as f32).to_bits())
    }

    fn extent(&self, axis: usize) -> i64 {
        self.layout.size[axis].max(1).into()
    }

    /// The texel that an index reads along one axis, unless it reads the border.
    fn resolve(&self, axis: usize, index: i64) -> Option<i64> {
        let (extent, repeats) = (self.extent(axis), self.layout.normalised_coordinates);
        match self.layout.address[axis] {
            AddressMode::Border => (0..extent).contains(&index).then_some(index),
            AddressMode::Wrap if repeats => Some(index.rem_euclid(extent)),
            AddressMode::Mirror if repeats => Some(index.rem_euclid(2 * extent).min((!index).rem_euclid(2 * extent))),
            _ => Some(index.clamp(0, extent - 1)),
        }
    }

    fn texel(&self, memory: &Memory, at: [i64; 3]) -> [u32; 4] {
        let (layout, int) = (&self.layout, self.layout.channel.int());
        let floats = layout.normalised_values || matches!(layout.channel, Channel::F16 | Channel::F32);
        let index =
            (0..3).rev().try_fold(0, |index, axis| Some(index * self.extent(axis) + self.resolve(axis, at[axis])?));
        let (Some(index), Some(allocation)) = (index, memory.around(self.address)) else {
            return layout.border.map(|channel| if floats { channel.to_bits() } else { channel as i64 as u32 });
        };
        std::array::from_fn(|channel| {
            if channel >= layout.channels as usize {
                return 0;
            }
            let bit = (index as usize * layout.channels as usize + channel) * int.bits as usize;
            let bits = u64::from(allocation.words[bit / 32].load(Relaxed) >> (bit % 32));
            match layout.channel {
                Channel::F16 => (Format::F16.widen(bits) as f32).to_bits(),
                Channel::F32 => bits as u32,
                _ if floats => (int.value(bits) as f32 / (int.mask() - int.sign()) as f32).max(-1.0).to_bits(),
                _ => int.extend(bits) as u32,
            }
        })
    }
}
