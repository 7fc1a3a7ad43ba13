//! Textures and their layouts, as the hardware has them.
//!
//! The runtime has types of its own for the part that users see. Those may grow, and only their own crate can match
//! them exhaustively.

use std::collections::HashMap;

use crate::memory::Memory;
use crate::{Error, Result};

/// The textures of a device, by handle. A handle is the address of the texels.
#[derive(Default)]
pub(crate) struct Textures(HashMap<u64, Texture>);

pub(crate) struct Texture {
    pub layout: TextureLayout,
    pub address: u64,
}

/// The shape of a texture and how it is sampled.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TextureLayout {
    /// Width, height and depth in texels. An axis that the texture lacks is 0 or 1.
    pub size: [u32; 3],
    /// The type of each channel.
    pub channel: Channel,
    /// Channels in a texel: 1, 2 or 4.
    pub channels: u32,
    /// Whether 8-bit and 16-bit integers read as floats in 0 to 1 (signed: −1 to 1). False by default.
    pub normalised_values: bool,
    /// Whether coordinates run from 0 to 1 rather than to the size. False by default.
    pub normalised_coordinates: bool,
    /// [`Filter::Nearest`] by default.
    pub filter: Filter,
    /// What lies beyond the edge, for each axis. [`AddressMode::Clamp`] by default.
    pub address: [AddressMode; 3],
    /// The colour of [`AddressMode::Border`]. Zeros by default.
    pub border: [f32; 4],
}

/// The type of a texel's channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Channel {
    /// `u8`.
    U8,
    /// `u16`.
    U16,
    /// `u32`.
    U32,
    /// `i8`.
    I8,
    /// `i16`.
    I16,
    /// `i32`.
    I32,
    /// Half precision, read as `f32`.
    F16,
    /// `f32`.
    F32,
}

/// How a coordinate between texels is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filter {
    /// The texel that holds the coordinate.
    Nearest,
    /// A blend of the neighbours, with weights of 8 fractional bits as in the hardware.
    Linear,
}

/// What a coordinate beyond the edge reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AddressMode {
    /// The edge's texel.
    Clamp,
    /// The texture repeats. Without normalised coordinates it clamps, as in CUDA.
    Wrap,
    /// The texture repeats, flipped each time. Without normalised coordinates it clamps, as in CUDA.
    Mirror,
    /// The border colour.
    Border,
}

impl TextureLayout {
    /// A layout with the defaults for the other fields.
    pub fn new(size: [u32; 3], channel: Channel, channels: u32) -> Self {
        Self {
            size,
            channel,
            channels,
            normalised_values: false,
            normalised_coordinates: false,
            filter: Filter::Nearest,
            address: [AddressMode::Clamp; 3],
            border: [0.0; 4],
        }
    }

    fn check(&self, texels: &[u8]) -> Result<()> {
        let floats = self.normalised_values || matches!(self.channel, Channel::F16 | Channel::F32);
        let texel_bytes = u128::from(self.channels) * u128::from(self.channel.int().bits / 8);
        let bytes = self.size.iter().fold(texel_bytes, |bytes, &extent| bytes.saturating_mul(extent.max(1).into()));
        Err(Error::Invalid(match self {
            Self { size: [0, ..], .. } => "a texture cannot be empty".into(),
            Self { channels: 0 | 3 | 5.., .. } => format!("a texel has 1, 2 or 4 channels, not {}", self.channels),
            Self { normalised_values: true, channel: Channel::U32 | Channel::I32, .. } => {
                "32-bit integers cannot be read as normalised values".into()
            }
            Self { filter: Filter::Linear, .. } if !floats => {
                "linear filtering needs texels that read as floats".into()
            }
            _ if bytes != texels.len() as u128 => format!("the texture holds {bytes} bytes, not {}", texels.len()),
            _ => return Ok(()),
        }))
    }
}

impl Textures {
    pub(crate) fn get(&self, handle: u64) -> Option<&Texture> {
        self.0.get(&handle)
    }

    pub(crate) fn create(
        &mut self,
        memory: &mut Memory,
        limit: u64,
        layout: &TextureLayout,
        texels: &[u8],
    ) -> Result<u64> {
        layout.check(texels)?;
        let address = memory.allocate(texels.len() as u64, true, limit)?;
        self.0.insert(address, Texture { layout: *layout, address });
        memory.write(address, texels).map(|()| address)
    }

    pub(crate) fn write(&self, memory: &Memory, handle: u64, texels: &[u8]) -> Result<()> {
        self.get(handle).ok_or_else(|| unknown(handle))?.layout.check(texels)?;
        memory.write(handle, texels)
    }

    pub(crate) fn destroy(&mut self, memory: &mut Memory, handle: u64) -> Result<()> {
        memory.free(self.0.remove(&handle).ok_or_else(|| unknown(handle))?.address)
    }
}

fn unknown(handle: u64) -> Error {
    Error::Invalid(format!("{handle:#x} is not a texture"))
}
