//! Which architectures a kernel is built for.

use gpu_model::Arch;
use gpu_toolkit::targets;

/// The compile target called `name`.
pub fn parse_arch(name: &str) -> Result<Arch, String> {
    targets::parse(name).map_err(|finding| finding.to_string())
}

/// Architectures, oldest first.
#[derive(Default)]
pub(crate) struct Targets {
    /// The build fails unless the kernel compiles for these, within its budget.
    pub(crate) required: Vec<Arch>,
    /// An optimised build adds a cubin for each of these that it can, so that the driver need not compile.
    pub(crate) optional: Vec<Arch>,
}

/// The kernel's own list, else the environment's, else the default.
pub(crate) fn choose(declared: &str) -> Result<Targets, String> {
    let mut archs = targets::parse_list(declared).map_err(|finding| finding.to_string())?;
    if archs.is_empty() {
        archs = targets::from_environment().map_err(|finding| finding.to_string())?;
    }
    if archs.is_empty() {
        return Ok(Targets { required: Arch::DEFAULT.to_vec(), optional: Arch::OPTIONAL.to_vec() });
    }
    archs.sort();
    archs.dedup();
    Ok(Targets { required: archs, optional: Vec::new() })
}
