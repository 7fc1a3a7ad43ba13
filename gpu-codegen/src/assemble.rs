//! Step 6: PTX to machine code.
//!
//! Takes an image's PTX, and leaves a cubin with what ptxas measured of it. That cubin is the one that runs, so step 7
//! checks the budgets against the real thing.

mod log;

use gpu_abi::manifest::{Assembled, Image};
use gpu_model::{Arch, Resources};
use gpu_toolkit::faults;
use gpu_toolkit::nvidia;
use log::Log;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fmt, fs, io};

/// NVIDIA's assembler.
#[derive(Clone, Debug)]
pub(crate) struct Ptxas {
    path: PathBuf,
}

/// What ptxas made of an image.
#[derive(Clone, Debug)]
pub(crate) struct PtxasOutput {
    /// `resources.carveout` is left for the caller, who knows it.
    pub(crate) assembled: Assembled,
    /// Warnings for the user, such as that `wgmma` was serialised.
    pub(crate) warnings: Vec<String>,
}

/// Why there is no cubin.
#[derive(Clone, Debug)]
pub(crate) enum PtxasError {
    /// The PTX is wrong: the user's inline PTX, or else ours. Lines count from 1.
    Rejected { line: Option<usize>, message: String },
    /// The machine's set-up is wrong.
    CannotRun { ptxas: PathBuf, arch: Arch, reason: String },
}

impl Ptxas {
    /// A ptxas that knows `arch`.
    pub(crate) fn find(arch: Arch) -> Option<Ptxas> {
        let path = nvidia::find_ptxas(arch)?;
        // It runs in another folder. A bare name is left for the PATH.
        let has_folder = path.components().count() > 1;
        Some(Ptxas { path: if has_folder { std::path::absolute(&path).unwrap_or(path) } else { path } })
    }

    /// What to tell the user, if this ptxas is known to miscompile and a better one for `arch` can be had.
    pub(crate) fn fault_warning(&self, arch: Arch) -> Option<String> {
        let (major, minor) = nvidia::avoidable_faults(&self.path, arch)?;
        let unset = if is_overridden() { format!("unset {} and ", nvidia::PTXAS_VARIABLE) } else { String::new() };
        Some(format!(
            "kernels were assembled by ptxas {major}.{minor} ({}), which is known to compile some correct code wrongly\n\
             = help: {unset}run `{}`, which fetches ptxas {}; then `cargo clean`",
            self.path.display(),
            nvidia::setup_command(arch),
            nvidia::PTXAS.version,
        ))
    }

    /// Assembles `image` for blocks of `threads` threads. It works in its own folder under `scratch`.
    pub(crate) fn assemble(&self, image: &Image, threads: u32, scratch: &Path) -> Result<PtxasOutput, PtxasError> {
        // A ptxas whose version is unknown gets every workaround.
        let release = nvidia::ptxas_release(&self.path).unwrap_or_default();
        let (mut cubin, log) = self.run(&faults::ptx_for(release, &image.ptx), image.arch, scratch)?;
        let has_hazard = faults::has_imad_wide_hazard(release, image.arch.compute_capability());
        if has_hazard && faults::patch_imad_wide_hazard(&mut cubin).is_none() {
            return Err(self.cannot_run(image.arch, "what it wrote is no cubin".into()));
        }
        let Some(usage) = log.usage() else {
            return Err(self.cannot_run(image.arch, "it did not say how many registers the kernel uses".into()));
        };
        let layout = &image.shared;
        let launch_sized = layout.launch_sized.map_or(0, |slice| slice.element.saturating_mul(slice.max_length));

        let mut resources = Resources::new(image.arch, threads);
        resources.registers = usage.registers;
        resources.spill = usage.spill;
        resources.local = usage.local;
        // ptxas sees padding and inline PTX's arrays, which the layout does not. Its figure leaves out the driver's
        // reserve, even where the cubin includes it, and the model adds that.
        resources.shared = layout.total.max(usage.shared.saturating_add(layout.external).saturating_add(launch_sized));
        resources.constant = image.constants.iter().map(|constant| constant.variable.bytes).sum();
        Ok(PtxasOutput { assembled: Assembled { cubin, resources }, warnings: log.warnings(&image.entry) })
    }

    fn run(&self, ptx: &str, arch: Arch, scratch: &Path) -> Result<(Vec<u8>, Log), PtxasError> {
        const INPUT: &str = "kernel.ptx";
        const OUTPUT: &str = "kernel.cubin";
        let io_error = |error: io::Error| self.cannot_run(arch, format!("in {}: {error}", scratch.display()));

        // The cubin records the names of its files, and the modification time of each source file that ptxas can find.
        // Fixed names in an empty folder keep it the same from build to build.
        let folder = TempFolder::create(scratch).map_err(io_error)?;
        fs::write(folder.0.join(INPUT), ptx).map_err(io_error)?;
        let output = Command::new(&self.path)
            .args(["--verbose", "--generate-line-info", "--gpu-name", arch.name(), "--output-file", OUTPUT, INPUT])
            .current_dir(&folder.0)
            .stdin(Stdio::null())
            .output()
            .map_err(|error| self.cannot_run(arch, error.to_string()))?;

        let log = Log::parse(&String::from_utf8_lossy(&[output.stderr, output.stdout].concat()));
        if output.status.success() {
            let cubin = fs::read(folder.0.join(OUTPUT));
            return Ok((cubin.map_err(|_| self.cannot_run(arch, "it wrote no machine code".into()))?, log));
        }
        Err(match log.first_error() {
            Some(error) if error.blames_ptxas() => self.cannot_run(arch, error.text.clone()),
            Some(error) => PtxasError::Rejected { line: error.line, message: error.text.clone() },
            None => self.cannot_run(arch, format!("it stopped with {}", output.status)),
        })
    }

    fn cannot_run(&self, arch: Arch, reason: String) -> PtxasError {
        PtxasError::CannotRun { ptxas: self.path.clone(), arch, reason }
    }
}

impl fmt::Display for PtxasError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            PtxasError::Rejected { line: Some(line), message } => {
                write!(f, "ptxas rejected line {line} of the PTX: {message}")
            }
            PtxasError::Rejected { line: None, message } => write!(f, "ptxas rejected the PTX: {message}"),
            PtxasError::CannotRun { ptxas, arch, reason } => {
                writeln!(f, "could not run ptxas ({}) for {arch}: {reason}", ptxas.display())?;
                if is_overridden() {
                    write!(f, "= help: correct or unset {}", nvidia::PTXAS_VARIABLE)
                } else {
                    write!(f, "= help: run `{} --force`", nvidia::setup_command(*arch))
                }
            }
        }
    }
}

fn is_overridden() -> bool {
    std::env::var_os(nvidia::PTXAS_VARIABLE).is_some_and(|path| !path.is_empty())
}

/// A folder that no other thread or process uses, removed on drop.
struct TempFolder(PathBuf);

impl TempFolder {
    fn create(parent: &Path) -> io::Result<TempFolder> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        fs::create_dir_all(parent)?;
        loop {
            let path = parent.join(format!("ptxas-{}-{}", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed)));
            match fs::create_dir(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                result => return result.map(|()| TempFolder(path)),
            }
        }
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// ptxas 13.0 zeroes the product two cycles before it multiplies, where ptxas 13.5 leaves four.
    const PRODUCT_OR_ZERO: &str = ".version 8.0\n.target sm_75\n.address_size 64
        .visible .entry k(.param .u64 address, .param .u32 skips) {
            .reg .b64 at, term, sum; .reg .b32 word; .reg .pred skip;
            ld.param.u64 at, [address]; ld.param.u32 word, [skips]; setp.eq.u32 skip, word, 0;
            ld.global.u32 term, [at]; mov.b64 sum, 0;
            @skip bra done; ld.global.u32 word, [at+8]; mul.wide.u32 sum, word, 31;
            done: add.s64 sum, sum, term; st.global.u64 [at], sum; ret;
        }";

    #[test]
    fn a_predicated_wide_product_waits_for_the_write_before_it() {
        let ptxas = Ptxas::find(Arch::Sm90).expect("this test needs ptxas");
        let image = Image { ptx: PRODUCT_OR_ZERO.into(), ..Image::new(Arch::Sm90) };
        let cubin = ptxas.assemble(&image, 32, &std::env::temp_dir()).unwrap().assembled.cubin;
        // `CS2R Rn, SRZ`, with the stall count in bits 105 to 108.
        let zeroes = |code: &&[u8; 16]| code[..2] == [0x05, 0x78] && code[8..11] == [0x00, 0xff, 0x01];
        let waits: Vec<u8> = cubin.as_chunks().0.iter().filter(zeroes).map(|code| code[13] >> 1 & 15).collect();
        assert!(matches!(waits[..], [4..=6]), "{waits:?}");
    }
}
