//! Reads through the texture unit.

use crate::marker::execute;
use crate::param::{self, Param, Samples};
use core::marker::PhantomData;

/// A kernel parameter that samples a texture of `D` axes. The launch passes a `&Texture<T, D>`, whose `Sampler` sets
/// the filter, the coordinates' scale and what lies beyond the edges.
///
/// ```
/// use warploom::{Sampler, TextureView, prelude::*};
///
/// #[kernel(block = 4)]
/// fn stretch(ramp: TextureView<f32, 1>, out: &[Slot<f32>]) {
///     let t = thread::index().x;
///     out[t].set(ramp.sample([0.5 + t as f32 / 2.0]));
/// }
///
/// let gpu = Device::open()?;
/// let (ramp, mut out) = (gpu.texture(&[10.0, 20.0], [2], Sampler::linear())?, gpu.zeros(4)?);
/// stretch::launch(&gpu, Grid::blocks(1), &ramp, &mut out)?;
/// assert_eq!(out.to_vec()?, [10.0, 15.0, 20.0, 20.0]);
/// # Ok::<(), warploom::Error>(())
/// ```
// It cannot be `Copy`, which would make it a parameter that is passed by value.
#[derive(Clone, Debug)]
pub struct TextureView<T, const D: usize> {
    handle: u64,
    size: [usize; D],
    texels: PhantomData<T>,
}

// SAFETY: a handle and a size on both sides.
unsafe impl<T: Sampled, const D: usize, const REFERENCE: bool> Param<REFERENCE> for TextureView<T, D> {
    type Passing = Samples<T, D>;

    #[inline(always)]
    unsafe fn receive() -> Self {
        const { assert!(matches!(D, 1..=3), "a texture has one to three axes") };
        // SAFETY: the caller's guarantee.
        unsafe { TextureView { handle: param::receive_value(), size: param::receive_value(), texels: PhantomData } }
    }
}

impl<T, const D: usize> param::Borrowed for TextureView<T, D> {}

/// Fetches all four channels, as the PTX type `$ty` in registers of class `$class`.
macro_rules! fetch {
    ($view:expr, $at:expr, $ty:literal, $class:literal) => {{
        let at = |axis: usize| $at[axis].to_bits();
        match D {
            1 => fetch!(@ "1d", $ty, $class, "$5", "f"; $view.handle, at(0)),
            2 => fetch!(@ "2d", $ty, $class, "$5, $6", "f,f"; $view.handle, at(0), at(1)),
            _ => fetch!(@ "3d", $ty, $class, "$5, $6, $7, $7", "f,f,f"; $view.handle, at(0), at(1), at(2)),
        }
    }};
    (@ $axes:literal, $ty:literal, $class:literal, $place:literal, $classes:literal; $($input:expr),*) => {
        // SAFETY: the host sent a live texture of this shape, which nothing writes during the launch. Its address mode
        // brings any coordinate within it.
        unsafe {
            execute!(
                concat!("tex.", $axes, ".v4.", $ty, ".f32 {$0, $1, $2, $3}, [$4, {", $place, "}];"),
                concat!("=", $class, ",=", $class, ",=", $class, ",=", $class, ",l,", $classes),
                PURE;
                $($input),*
            )
        }
    };
}

impl<T: Sampled, const D: usize> TextureView<T, D> {
    /// The texels along each axis.
    #[inline(always)]
    pub fn size(&self) -> [usize; D] {
        self.size
    }

    /// The value at `coordinates`: CUDA's `tex1D`, `tex2D` and `tex3D`. Unless the sampler is normalised, texel `i` has
    /// its centre at `i + 0.5`.
    #[inline(always)]
    pub fn sample(&self, coordinates: [f32; D]) -> T::Sample {
        let channels: [u64; 4] = match T::READING {
            Reading::Float => fetch!(self, coordinates, "f32", "f"),
            Reading::Unsigned => fetch!(self, coordinates, "u32", "r"),
            Reading::Signed => fetch!(self, coordinates, "s32", "r"),
        };
        T::from_channels(channels)
    }
}

/// A texel, as kernels see it. The trait cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "a texture cannot hold `{Self}`",
    note = "a texel is `f32` or an integer of up to 32 bits, alone or in an array of 2 or 4"
)]
pub trait Sampled {
    /// What sampling gives. Integers of 8 and 16 bits become `f32` from 0 to 1 or, if signed, from −1 to 1.
    type Sample;
    #[doc(hidden)]
    const READING: Reading;
    #[doc(hidden)]
    fn from_channels(bits: [u64; 4]) -> Self::Sample;
}

/// No other crate can name this, which seals [`Sampled`].
pub enum Reading {
    Float,
    Unsigned,
    Signed,
}

macro_rules! texels {
    ($($($texel:ty),* => $reading:ident $sample:ty;)*) => {$($(
        texels!(@ $reading, $texel, $sample, |bits| bytemuck::cast(bits[0] as u32));
        texels!(@ $reading, [$texel; 2], [$sample; 2], |bits| bytemuck::cast([bits[0] as u32, bits[1] as u32]));
        texels!(@ $reading, [$texel; 4], [$sample; 4], |bits| bytemuck::cast(bits.map(|word| word as u32)));
    )*)*};
    (@ $reading:ident, $texel:ty, $sample:ty, |$bits:ident| $convert:expr) => {
        impl Sampled for $texel {
            type Sample = $sample;
            const READING: Reading = Reading::$reading;

            #[inline(always)]
            fn from_channels($bits: [u64; 4]) -> $sample {
                $convert
            }
        }
    };
}

texels! {
    u8, i8, u16, i16, f32 => Float f32;
    u32 => Unsigned u32;
    i32 => Signed i32;
}
