//! The files of NVIDIA's that `setup` fetches and `doctor` checks.

use gpu_model::Arch;
use gpu_toolkit::faults::Release;
use gpu_toolkit::nvidia::{self, Pinned};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// A file that builds need.
#[derive(Clone, Copy)]
pub(crate) enum Need {
    Ptxas(Arch),
    Libdevice,
}

impl Need {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Need::Ptxas(Arch::Sm70) => "ptxas for sm_70",
            Need::Ptxas(_) => "ptxas",
            Need::Libdevice => "libdevice",
        }
    }

    pub(crate) fn pinned(self) -> Pinned {
        match self {
            Need::Ptxas(arch) => Pinned::ptxas_for(arch),
            Need::Libdevice => nvidia::LIBDEVICE,
        }
    }

    /// The file that a build would use.
    pub(crate) fn find(self) -> Option<PathBuf> {
        match self {
            Need::Ptxas(arch) => nvidia::find_ptxas(arch),
            Need::Libdevice => nvidia::find_libdevice(),
        }
    }

    /// The variable that overrides the search, if it is set.
    pub(crate) fn overridden_by(self) -> Option<&'static str> {
        let variable = match self {
            Need::Ptxas(_) => nvidia::PTXAS_VARIABLE,
            Need::Libdevice => nvidia::LIBDEVICE_VARIABLE,
        };
        env::var_os(variable).is_some_and(|value| !value.is_empty()).then_some(variable)
    }

    /// The release of `file`, if it is known to miscompile where the pinned one does not.
    pub(crate) fn avoidable_faults(self, file: &Path) -> Option<Release> {
        match self {
            Need::Ptxas(arch) => nvidia::avoidable_faults(file, arch),
            Need::Libdevice => None,
        }
    }

    pub(crate) fn is_met_by(self, file: &Path) -> bool {
        /// Every release of libdevice is larger, so a file of this size has been cut short.
        const LEAST_LIBDEVICE: usize = 400_000;
        match self {
            Need::Ptxas(arch) => nvidia::ptxas_release(file).is_some_and(|release| nvidia::knows(release, arch)),
            Need::Libdevice => {
                fs::read(file).is_ok_and(|bytes| bytes.starts_with(b"BC\xc0\xde") && bytes.len() > LEAST_LIBDEVICE)
            }
        }
    }
}
