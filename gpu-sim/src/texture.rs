//! Textures: their layout, and sampling as the texture unit does it.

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
}
