//! The types that a texture can hold.

use bytemuck::Pod;

/// What a texture can hold: `f32` or an integer of up to 32 bits, alone or in an array of 2 or 4.
///
/// Kernels read 8-bit and 16-bit integers as `f32`, from 0 to 1 or, if signed, from −1 to 1. They read `u32` and `i32`
/// as they are, and so cannot filter them. The trait cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "a texture cannot hold `{Self}`",
    note = "a texel is `f32` or an integer of up to 32 bits, alone or in an array of 2 or 4"
)]
pub trait Texel: Pod {
    #[doc(hidden)]
    const CHANNEL: Channel;
}

/// No other crate can name this, which seals [`Texel`].
#[derive(Clone, Copy, Debug)]
pub enum Channel {
    U8,
    U16,
    U32,
    I8,
    I16,
    I32,
    F32,
}

macro_rules! texels {
    ($($scalar:ty: $channel:ident),*) => {$(
        texels!(@ $channel: $scalar, [$scalar; 2], [$scalar; 4]);
    )*};
    (@ $channel:ident: $($texel:ty),*) => {$(
        impl Texel for $texel {
            const CHANNEL: Channel = Channel::$channel;
        }
    )*};
}

texels!(u8: U8, u16: U16, u32: U32, i8: I8, i16: I16, i32: I32, f32: F32);

impl Channel {
    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
        }
    }

    /// Whether kernels read it as a fraction of its range.
    pub(crate) fn is_normalised(self) -> bool {
        matches!(self, Self::U8 | Self::I8 | Self::U16 | Self::I16)
    }

    /// Whether kernels read it as an integer.
    pub(crate) fn is_integer(self) -> bool {
        matches!(self, Self::U32 | Self::I32)
    }
}
