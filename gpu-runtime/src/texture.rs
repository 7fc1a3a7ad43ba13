//! Images that kernels read through the texture unit.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;

use crate::allocation::{Allocation, Region};
use crate::backend::{TextureHandle, Transfer};
use crate::copies::same_length;
use crate::engine::Mode;
use crate::queue::Target;
use crate::{Device, Error, Queue, Result, Span};

/// Texels along `D` axes, from 1 to 3, with the way that kernels sample them.
///
/// It is ordered like a buffer that kernels only read. Dropping it waits for the work that uses it.
///
/// ```
/// # use gpu_runtime::{AddressMode, Device, Sampler};
/// # let gpu = Device::open()?;
/// let sampler = Sampler::linear().normalised().address(AddressMode::Wrap);
/// let checks = gpu.texture(&[0u8, 255, 255, 0], [2, 2], sampler)?;
/// assert_eq!(checks.size(), [2, 2]);
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
pub struct Texture<T, const D: usize> {
    allocation: Arc<Allocation>,
    handle: TextureHandle,
    layout: Layout,
    texels: PhantomData<T>,
}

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
    fn bytes(self) -> usize {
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

/// All that a back end needs to know of a texture.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub(crate) axes: usize,
    /// 1 along a missing axis.
    pub(crate) size: [usize; 3],
    pub(crate) channel: Channel,
    pub(crate) channels: u32,
    pub(crate) sampler: Sampler,
}

impl Layout {
    pub(crate) fn texel_bytes(&self) -> usize {
        self.channel.bytes() * self.channels as usize
    }

    fn texels(&self) -> usize {
        self.size.iter().product()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.texels() * self.texel_bytes()
    }

    fn check(&self, limit: [usize; 3], texels: usize) -> Result<()> {
        let (size, limit) = (&self.size[..self.axes], &limit[..self.axes]);
        let repeats = |mode: &AddressMode| matches!(mode, AddressMode::Wrap | AddressMode::Mirror);
        let problem = if size.iter().zip(limit).any(|(length, most)| !(1..=*most).contains(length)) {
            format!("a texture cannot have size {size:?}: each length must be from 1 to the limit, {limit:?}")
        } else if texels != self.texels() {
            format!("a texture of size {size:?} has {} texels, and {texels} were given", self.texels())
        } else if self.sampler.linear && self.channel.is_integer() {
            "a texture of 32-bit integers cannot be filtered; use `Sampler::nearest`".into()
        } else if !self.sampler.normalised && self.sampler.address.iter().any(repeats) {
            "a texture wraps or mirrors only with normalised coordinates; add `.normalised()` to the sampler".into()
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem))
    }
}

impl Device {
    /// Makes a texture of this size from a copy of `texels`, in which x runs fastest.
    pub fn texture<T: Texel, const D: usize>(
        &self,
        texels: &[T],
        size: [usize; D],
        sampler: Sampler,
    ) -> Result<Texture<T, D>> {
        const { assert!(D >= 1 && D <= 3, "a texture has 1, 2 or 3 axes") };
        let size = std::array::from_fn(|axis| size.get(axis).copied().unwrap_or(1));
        let channels = (size_of::<T>() / T::CHANNEL.bytes()) as u32;
        // A filtered 1-D texture also samples y, and would blend in the border from there.
        let mut sampler = sampler;
        sampler.address[D..].fill(AddressMode::Clamp);
        let layout = Layout { axes: D, size, channel: T::CHANNEL, channels, sampler };
        layout.check(self.engine().backend.texture_limit(D)?, texels.len())?;
        let (allocation, handle) = Allocation::texture(self.engine(), &layout)?;
        let mut texture = Texture { allocation, handle, layout, texels: PhantomData };
        texture.write(texels)?;
        Ok(texture)
    }
}

impl<T: Texel, const D: usize> Texture<T, D> {
    /// The texels along each axis.
    pub fn size(&self) -> [usize; D] {
        std::array::from_fn(|axis| self.layout.size[axis])
    }

    /// Replaces all texels from the host.
    pub fn write(&mut self, texels: &[T]) -> Result<()> {
        same_length(texels.len(), self.layout.texels())?;
        self.copy_from(&Device::of(self.allocation.engine.clone()).upload(texels)?)
    }

    /// Queues replacing all texels from a span, such as a kernel's output, on the device's default stream.
    pub fn copy_from(&mut self, texels: &Span<T>) -> Result<()> {
        self.copy(Target::default_of(&self.allocation), texels)
    }

    /// Queues replacing all texels from a span, such as a kernel's output.
    pub fn copy_from_on(&mut self, queue: &impl Queue, texels: &Span<T>) -> Result<()> {
        self.copy(queue.target(), texels)
    }

    fn copy(&self, target: Target<'_>, texels: &Span<T>) -> Result<()> {
        same_length(texels.len(), self.layout.texels())?;
        let from = texels.region(Mode::Read);
        let copy = Transfer::ToTexture { to: self.handle, layout: self.layout, from: from.address() };
        target.transfer(&[self.allocation.whole(Mode::Write), from], None, &[copy])
    }
}

impl<T, const D: usize> Texture<T, D> {
    /// What a kernel is given, and what it then reads.
    pub(crate) fn argument(&self) -> (u64, Region<'_>) {
        (self.handle.object, self.allocation.whole(Mode::Read))
    }
}

impl<T, const D: usize> fmt::Debug for Texture<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Texture<{}>({:?})", std::any::type_name::<T>(), &self.layout.size[..D])
    }
}
