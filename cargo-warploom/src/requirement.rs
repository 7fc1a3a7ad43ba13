//! The files of NVIDIA's that `setup` fetches and `doctor` checks.

use gpu_model::Arch;
use gpu_toolkit::faults::Release;
use gpu_toolkit::nvidia::{self, Pinned};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// A file that builds need.
#[derive(Clone, Copy)]
pub(crate) enum Requirement {
    Ptxas(Arch),
    Libdevice,
}

impl Requirement {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Requirement::Ptxas(Arch::Sm70) => "ptxas for sm_70",
            Requirement::Ptxas(_) => "ptxas",
            Requirement::Libdevice => "libdevice",
        }
    }

    pub(crate) fn pinned(self) -> Pinned {
        match self {
            Requirement::Ptxas(arch) => Pinned::ptxas_for(arch),
            Requirement::Libdevice => nvidia::LIBDEVICE,
        }
    }

    /// The file that a build would use.
    pub(crate) fn find(self) -> Option<PathBuf> {
        match self {
            Requirement::Ptxas(arch) => nvidia::find_ptxas(arch),
            Requirement::Libdevice => nvidia::find_libdevice(),
        }
    }

    /// The variable that overrides the search, if it is set.
    pub(crate) fn overridden_by(self) -> Option<&'static str> {
        let variable = match self {
            Requirement::Ptxas(_) => nvidia::PTXAS_VARIABLE,
            Requirement::Libdevice => nvidia::LIBDEVICE_VARIABLE,
        };
        env::var_os(variable).is_some_and(|value| !value.is_empty()).then_some(variable)
    }

    /// The release of `file`, if it is known to miscompile where the pinned one does not.
    pub(crate) fn avoidable_faults(self, file: &Path) -> Option<Release> {
        match self {
            Requirement::Ptxas(arch) => nvidia::avoidable_faults(file, arch),
            Requirement::Libdevice => None,
        }
    }

    pub(crate) fn is_met_by(self, file: &Path) -> bool {
        /// Every release of libdevice is larger, so a file of this size has been cut short.
        const MIN_LIBDEVICE_BYTES: usize = 400_000;
        match self {
            Requirement::Ptxas(arch) => nvidia::ptxas_release(file).is_some_and(|release| nvidia::knows(release, arch)),
            Requirement::Libdevice => {
                fs::read(file).is_ok_and(|bytes| bytes.starts_with(b"BC\xc0\xde") && bytes.len() > MIN_LIBDEVICE_BYTES)
            }
        }
    }
}
