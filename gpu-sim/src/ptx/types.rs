//! PTX's types.

use crate::float::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Pred,
    /// Untyped or unsigned, of this many bits.
    Unsigned(u32),
    Signed(u32),
    /// One float, or two side by side.
    Float(Format, u32),
}

impl Type {
    pub(crate) const U32: Self = Self::Unsigned(32);
    pub(crate) const U64: Self = Self::Unsigned(64);
    pub(crate) const F32: Self = Self::Float(Format::F32, 1);
    pub(crate) const F64: Self = Self::Float(Format::F64, 1);

    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "pred" => Self::Pred,
            "b8" | "u8" => Self::Unsigned(8),
            "b16" | "u16" => Self::Unsigned(16),
            "b32" | "u32" => Self::U32,
            "b64" | "u64" => Self::U64,
            "b128" => Self::Unsigned(128),
            "s8" => Self::Signed(8),
            "s16" => Self::Signed(16),
            "s32" => Self::Signed(32),
            "s64" => Self::Signed(64),
            "e4m3x2" => Self::Float(Format::E4M3, 2),
            "e5m2x2" => Self::Float(Format::E5M2, 2),
            "f16" => Self::Float(Format::F16, 1),
            "f16x2" => Self::Float(Format::F16, 2),
            "bf16" => Self::Float(Format::BF16, 1),
            "bf16x2" => Self::Float(Format::BF16, 2),
            "tf32" => Self::Float(Format::TF32, 1),
            "f32" => Self::F32,
            "f32x2" => Self::Float(Format::F32, 2),
            "f64" => Self::F64,
            _ => return None,
        })
    }

    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::Pred => 1,
            Self::Unsigned(bits) | Self::Signed(bits) => bits,
            Self::Float(format, count) => format.bits().next_power_of_two() * count,
        }
    }

    pub(crate) fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::Signed(_))
    }
}
