//! GPU architectures, by the names that nvcc gives them.

use serde::{Deserialize, Serialize};

/// A GPU architecture, such as `sm_90`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Arch {
    /// Fermi. In the model only.
    Sm20,
    /// Maxwell. In the model only.
    Sm50,
    /// Volta. Assembling for it takes a ptxas from CUDA 12.
    Sm70,
    /// Turing.
    Sm75,
    /// Ampere (A100).
    Sm80,
    /// Ampere (RTX 30).
    Sm86,
    /// Ada.
    Sm89,
    /// Hopper.
    Sm90,
    /// Hopper, with the instructions that no later GPU has.
    Sm90a,
    /// Blackwell (B200).
    Sm100,
    /// Blackwell (RTX 50).
    Sm120,
}

impl Arch {
    /// Every architecture in the model, oldest first.
    pub const ALL: &[Arch] = {
        use Arch::*;
        &[Sm20, Sm50, Sm70, Sm75, Sm80, Sm86, Sm89, Sm90, Sm90a, Sm100, Sm120]
    };

    /// The name that nvcc and `#[kernel(arch = …)]` use.
    pub const fn name(self) -> &'static str {
        match self {
            Arch::Sm20 => "sm_20",
            Arch::Sm50 => "sm_50",
            Arch::Sm70 => "sm_70",
            Arch::Sm75 => "sm_75",
            Arch::Sm80 => "sm_80",
            Arch::Sm86 => "sm_86",
            Arch::Sm89 => "sm_89",
            Arch::Sm90 => "sm_90",
            Arch::Sm90a => "sm_90a",
            Arch::Sm100 => "sm_100",
            Arch::Sm120 => "sm_120",
        }
    }

    /// The architecture called `name`.
    pub fn from_name(name: &str) -> Option<Arch> {
        Arch::ALL.iter().copied().find(|arch| arch.name() == name)
    }
}

impl core::fmt::Display for Arch {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.pad(self.name())
    }
}
