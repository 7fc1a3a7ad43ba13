//! Why there is no GPU to use, and what to do about it.

use super::{LIBRARY, OLDEST};
use crate::faults::Release;
use std::fmt;

/// Why the driver gives Warploom no GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unusable {
    /// The loader finds no library.
    Absent,
    /// The loader finds one and rejects it, with this message.
    Unloadable(String),
    /// The library is the one that a CUDA toolkit has for linkers.
    Stub,
    /// It is from this release, before [`OLDEST`].
    TooOld(Release),
    /// It does not export this function.
    Lacks(&'static str),
    /// The library and the kernel module are from different releases.
    Mismatched,
    /// It works, and sees no GPU.
    NoGpu,
    /// A call failed for another reason.
    Failed {
        /// What was called.
        function: &'static str,
        /// The status, by name if the driver has one.
        error: String,
    },
}

impl Unusable {
    /// What a user can do.
    pub fn fix(&self) -> String {
        let (major, minor) = OLDEST;
        match self {
            Self::Absent | Self::TooOld(_) => {
                format!("to use a GPU, install NVIDIA's driver for CUDA {major}.{minor} or later; the newest is best")
            }
            Self::Stub => "take the toolkit's `stubs` folder out of LD_LIBRARY_PATH".into(),
            Self::Unloadable(_) | Self::Lacks(_) => {
                format!("take any other {LIBRARY} out of LD_LIBRARY_PATH, or install NVIDIA's driver again")
            }
            Self::Mismatched => "restart after an update; take any `compat` folder out of LD_LIBRARY_PATH".into(),
            Self::NoGpu | Self::Failed { .. } => {
                "check `nvidia-smi` and CUDA_VISIBLE_DEVICES; give a container `--gpus all`".into()
            }
        }
    }
}

impl fmt::Display for Unusable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => write!(f, "no NVIDIA driver is installed ({LIBRARY} did not load)"),
            Self::Unloadable(reason) => write!(f, "the NVIDIA driver did not load: {reason}"),
            Self::Stub => write!(f, "{LIBRARY} is the CUDA toolkit's stub, not the NVIDIA driver"),
            Self::TooOld((major, minor)) => {
                let oldest = format!("{}.{}", OLDEST.0, OLDEST.1);
                write!(f, "the NVIDIA driver is for CUDA {major}.{minor}, and {oldest} or later is needed")
            }
            Self::Lacks(function) => write!(f, "{LIBRARY} lacks {function}"),
            Self::Mismatched => write!(f, "the NVIDIA driver's library does not match its kernel module"),
            Self::NoGpu => write!(f, "the NVIDIA driver sees no GPU"),
            Self::Failed { function, error } => {
                write!(f, "the NVIDIA driver did not start: {function} failed with {error}")
            }
        }
    }
}

impl std::error::Error for Unusable {}
