//! A kernel as the program embeds it, and the choice among its variants. Nothing here touches a device.

mod parameters;
pub(crate) mod registry;
mod variants;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use gpu_abi::manifest::{Capture, Image, Manifest};
use gpu_model::Resources;

pub(crate) use self::parameters::Parameters;
use self::variants::GuardedVariant;
pub use self::variants::VariantKind;
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::properties::Properties;

/// One kernel instance, for every architecture that it was built for.
pub struct Kernel {
    encoded: &'static [u8],
    decoded: OnceLock<Option<DecodedKernel>>,
}

/// Numbers the kernels that this process has used, so that a device finds their modules by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct KernelId(pub(crate) usize);

impl KernelId {
    /// The hidden parameter by which a panic's record names the kernel.
    pub(crate) fn tag(self) -> u64 {
        self.0 as u64
    }
}

pub(crate) struct DecodedKernel {
    pub(crate) id: KernelId,
    pub(crate) manifest: Manifest,
    /// Whether it synchronises the grid.
    pub(crate) is_cooperative: bool,
    /// The fastest first.
    variants: Vec<GuardedVariant>,
    /// Whether this variant was over its budget on some GPU, as code that the driver compiles can be.
    is_over_budget: AtomicBool,
}

impl Kernel {
    /// Takes an encoded manifest, or no bytes in a build that only checks.
    pub const fn new(manifest: &'static [u8]) -> Self {
        Self { encoded: manifest, decoded: OnceLock::new() }
    }

    #[inline]
    pub(crate) fn decoded(&'static self) -> Result<&'static DecodedKernel> {
        let decode = || Manifest::decode(self.encoded).map(DecodedKernel::new);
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

    /// The same for the same code.
    pub(crate) fn code(&self) -> &'static [u8] {
        self.encoded
    }

    /// The PTX for an architecture that it was built for.
    pub fn ptx(&'static self, arch: &str) -> Option<&'static str> {
        Some(&self.image(arch)?.ptx)
    }

    /// What it uses on an architecture that the build measured.
    pub fn resources(&'static self, arch: &str) -> Option<Resources> {
        Some(self.image(arch)?.assembled.as_ref()?.resources)
    }
}

impl DecodedKernel {
    fn new(mut manifest: Manifest) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let variants = GuardedVariant::take_from(&mut manifest);
        let is_cooperative = manifest.images.iter().any(|image| image.cooperative);
        Self {
            id: KernelId(COUNT.fetch_add(1, Ordering::Relaxed)),
            manifest,
            is_cooperative,
            variants,
            is_over_budget: AtomicBool::new(false),
        }
    }

    /// The spans inside its by-value arguments, which every architecture agrees on.
    #[inline]
    pub(crate) fn captures(&self) -> &[Capture] {
        self.manifest.images.first().map_or(&[], |image| &image.captures)
    }

    /// The variants that launches may run.
    pub(crate) fn variants(&self) -> impl Iterator<Item = &Self> {
        self.variants.iter().map(|variant| &variant.kernel).filter(|variant| !variant.is_over_budget())
    }

    /// Makes later launches fall back to the next variant.
    pub(crate) fn mark_over_budget(&self) {
        self.is_over_budget.store(true, Ordering::Relaxed);
    }

    #[inline]
    pub(crate) fn is_over_budget(&self) -> bool {
        self.is_over_budget.load(Ordering::Relaxed)
    }

    /// The fastest variant that is valid for this launch, or else the general kernel.
    #[inline]
    pub(crate) fn select_variant(&self, grid: &Grid, parameters: &Parameters) -> &Self {
        let mut usable = self.variants.iter().filter(|variant| !variant.kernel.is_over_budget());
        usable.find_map(|variant| variant.for_launch(grid, parameters.bytes())).unwrap_or(self)
    }

    /// Refuses a tuned kernel's instance that was over its budget on every architecture that the device could run.
    pub(crate) fn check_not_left_out(&self, device: &Properties) -> Result<()> {
        let Manifest { name, left_out: Some(archs), images, .. } = &self.manifest else { return Ok(()) };
        if images.iter().any(|image| image.arch.ptx_runs_on(device.compute_capability)) {
            return Ok(());
        }
        let message = format!(
            "kernel `{name}` is over its budget on {archs}, and was left out since it is tuned; without `tuned = true`, \
             the build says by how much"
        );
        Err(Error::new(crate::error::ErrorKind::Budget, message))
    }

    /// Names the kernel in an error that is about it and does not yet say so.
    #[cold]
    pub(crate) fn name_in_error(&self, verb: &str, error: Error) -> Error {
        use crate::error::ErrorKind::{Budget, Fault, Panic};
        match error.kind() {
            Budget | Fault | Panic => error,
            _ => error.during(format_args!("cannot {verb} kernel `{}`", self.manifest.name)),
        }
    }
}
