//! What every case works with.

use super::nvcc::Nvcc;
use anyhow::{Result, ensure};
use cudarc::cublas::{self, CudaBlas};
use std::cell::OnceCell;
use warploom::{Device, Stream};

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Timing,
    TimingOursOnly,
    Rehearsal,
    DryRun,
}

/// A device, the one stream on which everything runs, and the rivals if there are any.
pub struct Bench {
    /// The device.
    pub gpu: Device,
    /// The stream.
    pub stream: Stream,
    /// The device's architecture, as `resources` takes it.
    pub arch: String,
    purpose: Purpose,
    /// Present only for timing against rivals.
    pub(crate) nvcc: Option<Nvcc>,
    /// Timed launches of each entrant.
    pub(super) rounds: usize,
    cublas: OnceCell<CudaBlas>,
}

impl Bench {
    /// Runs cases at full size against their rivals, `rounds` times each. With no rounds it only verifies them.
    pub fn timed(gpu: Device, nvcc: Nvcc, rounds: usize) -> Result<Self> {
        Ok(Self { purpose: Purpose::Timing, nvcc: Some(nvcc), rounds, ..Self::rehearsal(gpu)? })
    }

    /// The same for our kernels alone: no twins, libraries, copies or unchecked forms.
    pub fn timed_alone(gpu: Device, rounds: usize) -> Result<Self> {
        Ok(Self { purpose: Purpose::TimingOursOnly, rounds, ..Self::rehearsal(gpu)? })
    }

    /// Runs only the Rust kernels, at small and awkward sizes, and checks every element against the CPU.
    pub fn rehearsal(gpu: Device) -> Result<Self> {
        let (arch, stream) = (Self::arch_of(&gpu), gpu.stream()?);
        Ok(Self { gpu, stream, arch, purpose: Purpose::Rehearsal, nvcc: None, rounds: 0, cublas: OnceCell::new() })
    }

    /// Launches each Rust kernel once, as it would be timed, and checks nothing. It is for finding the variant that a
    /// launch chooses, without running it.
    pub fn dry_run(gpu: Device) -> Result<Self> {
        Ok(Self { purpose: Purpose::DryRun, ..Self::rehearsal(gpu)? })
    }

    /// The name of `gpu`'s architecture, such as `sm_90`.
    pub fn arch_of(gpu: &Device) -> String {
        let (major, minor) = gpu.properties().compute_capability;
        format!("sm_{major}{minor}")
    }

    pub(crate) fn is_rehearsal(&self) -> bool {
        self.purpose == Purpose::Rehearsal
    }

    pub(super) fn is_ours_only(&self) -> bool {
        self.purpose == Purpose::TimingOursOnly
    }

    pub(super) fn is_dry_run(&self) -> bool {
        self.purpose == Purpose::DryRun
    }

    /// `small` in a rehearsal, and otherwise `full`.
    pub(crate) fn size<T>(&self, small: T, full: T) -> T {
        if self.is_rehearsal() { small } else { full }
    }

    /// The blocks of `threads` that fill the device once, for a grid-stride loop.
    pub(crate) fn one_wave(&self, threads: usize) -> usize {
        let device = self.gpu.properties();
        self.size(4, device.multiprocessors * (device.threads_per_multiprocessor / threads))
    }

    /// cuBLAS on the bench's stream, in its default maths mode, which does not use TF32.
    pub fn cublas(&self) -> Result<&CudaBlas> {
        if let Some(cublas) = self.cublas.get() {
            return Ok(cublas);
        }
        // SAFETY: this loads NVIDIA's library, whose initialisers ask nothing of us.
        ensure!(unsafe { cublas::sys::is_culib_present() }, "cuBLAS is missing; add its folder to LD_LIBRARY_PATH");
        let cublas = CudaBlas::new(self.stream.to_cudarc()?)?;
        Ok(self.cublas.get_or_init(|| cublas))
    }
}
