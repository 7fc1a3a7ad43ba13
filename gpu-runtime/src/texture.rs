//! Images that kernels read through the texture unit.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::allocation::{Allocation, Region};
use crate::backend::{TextureHandle, Transfer};
use crate::copies::check_same_length;
use crate::device::Device;
use crate::engine::Mode;
use crate::error::Result;
use crate::queue::{Queue, Target};
use crate::span::Span;
use crate::texture_format::{AddressMode, Sampler, Texel, TextureDescriptor};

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
    layout: TextureDescriptor,
    texels: PhantomData<T>,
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
        let layout = TextureDescriptor { axes: D, size, channel: T::CHANNEL, channels, sampler };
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
        check_same_length(texels.len(), self.layout.texels())?;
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
        check_same_length(texels.len(), self.layout.texels())?;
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
