//! A kernel as the program embeds it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use gpu_model::Resources;
use gpu_model::manifest::{Image, Manifest, SmallLaunch};

use super::Parameters;
use crate::{Device, Error, Grid, Result};

/// One kernel instance, for every architecture that it was built for.
pub struct Kernel {
    encoded: &'static [u8],
    decoded: OnceLock<Option<Decoded>>,
}

/// Numbers the kernels that this process has used, so that a device finds their modules by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct KernelId(pub(crate) usize);

pub(crate) struct Decoded {
    pub(crate) id: KernelId,
    pub(crate) manifest: Manifest,
    /// The same kernel with 32-bit indices, which devices load as another.
    narrow: Option<(SmallLaunch, Box<Decoded>)>,
}

impl Kernel {
    /// Takes an encoded manifest, or no bytes in a build that only checks.
    pub const fn new(manifest: &'static [u8]) -> Self {
        Self { encoded: manifest, decoded: OnceLock::new() }
    }

    #[inline]
    pub(super) fn decoded(&'static self) -> Result<&'static Decoded> {
        let decode = || Manifest::decode(self.encoded).map(Decoded::new);
        self.decoded.get_or_init(decode).as_ref().ok_or_else(|| match self.encoded {
            [] => Error::unsupported(
                "the kernel has no code: this program was made by a tool that only checks; build it with `cargo build`",
            ),
            _ => Error::internal("a kernel's embedded code cannot be read"),
        })
    }

    fn image(&'static self, arch: &str) -> Option<&'static Image> {
        self.decoded().ok()?.manifest.images.iter().find(|image| image.arch.name() == arch)
    }

    /// The PTX for an architecture that it was built for.
    pub fn ptx(&'static self, arch: &str) -> Option<&'static str> {
        Some(&self.image(arch)?.ptx)
    }

    /// What it uses on an architecture that the build measured.
    pub fn resources(&'static self, arch: &str) -> Option<Resources> {
        Some(self.image(arch)?.assembled.as_ref()?.resources)
    }

    /// How many of its blocks the whole device holds at once, with launch-sized shared memory at its maximum.
    pub fn resident_blocks(&'static self, device: &Device) -> Result<usize> {
        let kernel = self.decoded()?;
        device.engine().with(|state| state.resident_blocks(kernel)).map_err(|error| kernel.blame("load", error))
    }
}

impl Decoded {
    fn new(mut manifest: Manifest) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let narrow: Vec<_> = manifest.images.iter_mut().map(|image| image.narrow.take()).collect();
        // The device chooses the image later, so a launch must suit them all.
        let limits = narrow.iter().flatten().map(|narrow| narrow.0.clone()).reduce(|mut all, next| {
            all.most_blocks = all.most_blocks.min(next.most_blocks);
            all.words.extend(next.words);
            all.words.sort_unstable();
            all.words.dedup();
            all
        });
        let narrow = limits.map(|limits| {
            let images = narrow.into_iter().zip(&manifest.images);
            let images = images.map(|(narrow, wide)| narrow.map_or_else(|| wide.clone(), |narrow| narrow.1)).collect();
            (limits, Box::new(Self::new(Manifest { images, ..manifest.clone() })))
        });
        Self { id: KernelId(COUNT.fetch_add(1, Ordering::Relaxed)), manifest, narrow }
    }

    /// The fastest form of the kernel that is right for this launch.
    #[inline]
    pub(super) fn suited_to(&self, grid: &Grid, parameters: &Parameters) -> &Self {
        match &self.narrow {
            Some((limits, narrow)) if limits.admits(grid.most_blocks_along_x(&self.manifest), parameters.bytes()) => {
                narrow
            }
            _ => self,
        }
    }

    /// Names the kernel in an error that is about it and does not yet say so.
    #[cold]
    pub(super) fn blame(&self, verb: &str, error: Error) -> Error {
        use crate::ErrorKind::{Budget, Fault, Panic};
        match error.kind() {
            Budget | Fault | Panic => error,
            _ => error.during(format_args!("cannot {verb} kernel `{}`", self.manifest.name)),
        }
    }
}
