//! A texture's size, texel type and sampler, as plain data.

mod sampler;
mod texel;

pub use self::sampler::{AddressMode, Sampler};
pub(crate) use self::texel::Channel;
pub use self::texel::Texel;
use crate::error::{Error, Result};

/// All that a back end needs to know of a texture.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TextureDescriptor {
    pub(crate) axes: usize,
    /// 1 along a missing axis.
    pub(crate) size: [usize; 3],
    pub(crate) channel: Channel,
    pub(crate) channels: u32,
    pub(crate) sampler: Sampler,
}

impl TextureDescriptor {
    pub(crate) fn texel_bytes(&self) -> usize {
        self.channel.bytes() * self.channels as usize
    }

    pub(crate) fn texels(&self) -> usize {
        self.size.iter().product()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.texels() * self.texel_bytes()
    }

    pub(crate) fn check(&self, limit: [usize; 3], texels: usize) -> Result<()> {
        let (size, limit) = (&self.size[..self.axes], &limit[..self.axes]);
        let repeats = |mode: &AddressMode| matches!(mode, AddressMode::Wrap | AddressMode::Mirror);
        let problem = if size.iter().zip(limit).any(|(length, max)| !(1..=*max).contains(length)) {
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
