//! How kernels sample a texture.

/// What a coordinate beyond a texture's edge reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AddressMode {
    /// The texel at the edge.
    Clamp,
    /// The texture repeats. It needs normalised coordinates.
    Wrap,
    /// The texture repeats, flipped each time. It needs normalised coordinates.
    Mirror,
    /// Zero.
    Border,
}

/// How a texture is sampled. At first, coordinates count texels, with centres at 0.5, 1.5 and so on, and are clamped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Sampler {
    pub(crate) linear: bool,
    pub(crate) normalised: bool,
    pub(crate) address: [AddressMode; 3],
}

impl Sampler {
    /// Reads the texel that holds the coordinate.
    pub const fn nearest() -> Self {
        Self { linear: false, normalised: false, address: [AddressMode::Clamp; 3] }
    }

    /// Blends the texels around the coordinate, with weights in steps of 1/256.
    pub const fn linear() -> Self {
        Self { linear: true, ..Self::nearest() }
    }

    /// Makes coordinates run from 0 to 1 along each axis.
    pub const fn normalised(self) -> Self {
        Self { normalised: true, ..self }
    }

    /// Sets what lies beyond every edge.
    pub const fn address(self, mode: AddressMode) -> Self {
        self.address_by_axis([mode; 3])
    }

    /// Sets what lies beyond the edges along x, y and z.
    pub const fn address_by_axis(self, address: [AddressMode; 3]) -> Self {
        Self { address, ..self }
    }
}
