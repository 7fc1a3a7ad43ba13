//! The simulated device.

use crate::{Error, Launch, Module, Options, Profile, Result, TextureLayout};

/// One simulated device. Host threads may share it; their calls take turns, and each is complete when it returns.
#[derive(Debug)]
pub struct Simulator {
    options: Options,
}

fn absent<T>() -> Result<T> {
    Err(Error::Invalid("the simulator has no interpreter yet".into()))
}

impl Simulator {
    /// A device with no memory allocated.
    pub fn new(options: Options) -> Self {
        Self { options }
    }

    /// The current options.
    pub fn options(&self) -> Options {
        self.options
    }

    /// Changes the options for later calls.
    pub fn set_options(&self, _options: Options) {}

    /// Parses and decodes PTX, and allocates its variables.
    pub fn load(&self, _ptx: &str) -> Result<Module> {
        absent()
    }

    /// Allocates zeroed memory and returns its device address, a multiple of 256. The size may be zero.
    pub fn allocate(&self, _bytes: u64) -> Result<u64> {
        absent()
    }

    /// Frees what [`allocate`](Self::allocate) returned.
    pub fn free(&self, _address: u64) -> Result<()> {
        absent()
    }

    /// The bytes allocated now, textures and module variables included.
    pub fn allocated(&self) -> u64 {
        0
    }

    /// Copies device memory to the host.
    pub fn read(&self, _address: u64, _into: &mut [u8]) -> Result<()> {
        absent()
    }

    /// Copies host memory to the device.
    pub fn write(&self, _address: u64, _from: &[u8]) -> Result<()> {
        absent()
    }

    /// Writes `count` copies of `pattern`, one after another.
    pub fn fill(&self, _address: u64, _pattern: &[u8], _count: u64) -> Result<()> {
        absent()
    }

    /// Copies within the device. The ranges may overlap.
    pub fn copy(&self, _to: u64, _from: u64, _bytes: u64) -> Result<()> {
        absent()
    }

    /// Makes a texture from a copy of `texels` (x fastest, no padding) and returns the handle that `tex` takes.
    pub fn create_texture(&self, _layout: &TextureLayout, _texels: &[u8]) -> Result<u64> {
        absent()
    }

    /// Replaces all texels of a texture.
    pub fn write_texture(&self, _handle: u64, _texels: &[u8]) -> Result<()> {
        absent()
    }

    /// Frees a texture.
    pub fn destroy_texture(&self, _handle: u64) -> Result<()> {
        absent()
    }

    /// Runs a kernel to its end. After an [`Error::Fault`], memory holds whatever had been written until then.
    pub fn launch(&self, _module: &Module, _launch: &Launch<'_>) -> Result<()> {
        absent()
    }

    /// What launches have counted since the last call, while [`Options::profile`] was on.
    pub fn take_profile(&self) -> Profile {
        Profile::default()
    }
}
