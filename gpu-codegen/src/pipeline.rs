//! Steps 2 to 6, for one instance and one architecture.

use crate::assemble::{self, Ptxas, exceeds_hardware};
use crate::instance::Instance;
use crate::ir::{Context, Machine};
use crate::kernel::Kernel;
use crate::link::Libraries;
use crate::problem::{Place, Problem};
use crate::{Key, budget, emit, legalise, optimise};
use gpu_abi::manifest::{Image, SmallLaunch, Variant};
use gpu_abi::proof::Proof;
use gpu_model::{Arch, Resources};
use gpu_toolkit::ptx_version;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// For work on the compiler: a folder that gets each kernel's IR after every step, its PTX and its cubin.
pub(crate) const DUMP_VARIABLE: &str = "WARPLOOM_DUMP";

/// For work on the compiler: more options for LLVM.
pub(crate) const LLVM_ARGS_VARIABLE: &str = "WARPLOOM_LLVM_ARGS";

/// The global options for an LLVM of this major version.
pub(crate) fn llvm_options(major: u32) -> Vec<String> {
    // The back end has no library calls for conversions between floats and 128-bit integers.
    // And bitcode is always rustc's or our own, so reading it need not verify it.
    let fixed = "-expand-fp-convert-bits=64 -disable-auto-upgrade-debug-info";
    // Shared addresses have 32 bits.
    let short_pointers = if major < Machine::SHORT_POINTERS_BY_ABI { "-nvptx-short-ptr" } else { "" };
    // From LLVM 22, straight-line strength reduction takes minutes on a few hundred accesses. `addresses` does its job.
    let slow = if major >= 22 { "-opt-disable=slsr" } else { "" };
    // From LLVM 23, that option also logs every pass that runs.
    let quiet = if major >= 23 { "-opt-bisect-verbose=false" } else { "" };
    let extra = std::env::var(LLVM_ARGS_VARIABLE).unwrap_or_default();
    let all = [fixed, short_pointers, optimise::LLVM_OPTIONS, slow, quiet, &extra];
    all.into_iter().flat_map(str::split_whitespace).map(String::from).collect()
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Built {
    pub(crate) image: Image,
    pub(crate) warnings: Vec<String>,
}

pub(crate) fn compile(
    bitcode: &[u8],
    instance: &Instance,
    arch: Arch,
    libraries: &Libraries,
    scratch: &Path,
) -> Result<Built, Problem> {
    let job = Job { bitcode, instance, arch, libraries, scratch };
    let mut built = job.compile(Form::General)?.built;
    // Only ptxas can tell whether a variant is worth having, and within the budget.
    if instance.wants_variants && built.image.assembled.is_some() {
        let (narrow, proved) = match job.variant(Form::Proved) {
            // With nothing to prove, the two forms are one.
            Some(fastest) if fastest.proof.is_none() => (Some(fastest), None),
            fastest => (job.variant(Form::Narrow), fastest),
        };
        built.image.narrow = narrow.and_then(|narrow| job.adopt(&mut built, narrow));
        built.image.proved = proved.and_then(|proved| job.adopt(&mut built, proved));
    }
    Ok(built)
}

struct Job<'a> {
    bitcode: &'a [u8],
    instance: &'a Instance,
    arch: Arch,
    libraries: &'a Libraries,
    scratch: &'a Path,
}

/// What the code may assume about a launch.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    General,
    /// Its sizes fit in 31 bits.
    Narrow,
    /// They do, and a proof holds.
    Proved,
}

struct Compiled {
    built: Built,
    limits: Option<SmallLaunch>,
    proof: Option<Proof>,
}

/// Whether `variant` needs no more memory than `general`, and lets as many blocks be resident.
fn is_no_worse(variant: &Resources, general: &Resources) -> bool {
    variant.spill <= general.spill
        && variant.local <= general.local
        && variant.shared <= general.shared
        && variant.occupancy().blocks_per_sm >= general.occupancy().blocks_per_sm
}

impl Job<'_> {
    /// A kernel is complete without its variants, so one that does not compile is left out.
    fn variant(&self, form: Form) -> Option<Compiled> {
        match self.compile(form) {
            Ok(compiled) => Some(compiled),
            Err(problem) => {
                Dump::new(self.instance, self.arch, form).write("error", || &problem.message);
                None
            }
        }
    }

    /// Keeps a variant only if it is within the budget and no worse than `general`, whose figures are the ones reported.
    fn adopt(&self, general: &mut Built, Compiled { built, limits, proof }: Compiled) -> Option<Box<Variant>> {
        let limits = limits?;
        let resources = &built.image.assembled.as_ref()?.resources;
        let reported = &mut general.image.assembled.as_mut()?.resources;
        if built.warnings.len() > general.warnings.len()
            || !is_no_worse(resources, reported)
            || !budget::admits(&self.instance.manifest, &built.image, self.scratch)
        {
            return None;
        }
        reported.fastest_registers = Some(resources.registers);
        Some(Box::new(Variant { limits, proof, image: built.image }))
    }

    fn compile(&self, form: Form) -> Result<Compiled, Problem> {
        let context = Context::new();
        let mut kernel = Kernel::new(&context, context.read(self.bitcode)?, self.instance, self.arch)?;
        let dump = Dump::new(self.instance, self.arch, form);
        dump.write("1-host.ll", || kernel.module.text());
        legalise::run(&mut kernel, self.libraries)?;
        dump.write("3-legal.ll", || kernel.module.text());

        let limits = (form != Form::General).then(|| optimise::assume_small_launch(&kernel));
        optimise::simplify(&kernel)?;
        dump.write("4-simplified.ll", || kernel.module.text());
        let proof = if form == Form::Proved { optimise::prove(&kernel)? } else { None };
        optimise::finish(&kernel)?;
        let form = if form == Form::Proved && proof.is_none() { Form::Narrow } else { form };
        let dump = Dump::new(self.instance, self.arch, form);
        if let Some(proof) = &proof {
            dump.write("proof", || proof.to_string());
        }
        dump.write("4-optimised.ll", || kernel.module.text());

        emit::run(&mut kernel)?;
        dump.write("ptx", || &kernel.image.ptx);
        let built = assemble(kernel.image, self.instance, self.scratch)?;
        if let Some(assembled) = &built.image.assembled {
            dump.write("cubin", || &assembled.cubin);
        }
        Ok(Compiled { built, limits, proof })
    }
}

fn assemble(mut image: Image, instance: &Instance, scratch: &Path) -> Result<Built, Problem> {
    // Step 7 has better words than ptxas for both cases.
    let Some(ptxas) = Ptxas::find(image.arch).filter(|_| !exceeds_hardware(&image, instance.threads())) else {
        return Ok(Built { image, warnings: Vec::new() });
    };
    loop {
        match ptxas.assemble(&image, instance.threads(), scratch) {
            Ok(assemble::Output { mut assembled, warnings }) => {
                assembled.resources.carveout = instance.manifest.carveout;
                image.assembled = Some(assembled);
                return Ok(Built { image, warnings });
            }
            // Only ptxas knows which version the user's inline PTX needs.
            Err(assemble::Failure::Rejected { message, .. }) if ptx_version::raise(&mut image.ptx, &message) => {}
            Err(failure) => return Err(blame(&failure, &image, instance)),
        }
    }
}

fn blame(failure: &assemble::Failure, image: &Image, instance: &Instance) -> Problem {
    let assemble::Failure::Rejected { line, message } = failure else { return Problem::new(Key::Kernel, failure) };
    let Some(at) = line.and_then(|line| emit::inline_ptx_at(&image.ptx, line)) else { return Problem::bug(failure) };
    let headline =
        format!("kernel `{}` has PTX that ptxas rejects for {}: {message}", instance.manifest.name, image.arch);
    let problem = Problem::new(Key::Kernel, headline).note(format!("it comes from {}:{}", at.file, at.line));
    Problem { place: Place::Source(vec![at]), ..problem }
}

struct Dump(Option<PathBuf>);

impl Dump {
    fn new(instance: &Instance, arch: Arch, form: Form) -> Dump {
        let variant = ["", ".narrow", ".proved"][form as usize];
        let Instance { function, manifest, key, .. } = instance;
        // Two instances can have one name, since it leaves out the modules of their types.
        let suffix = if manifest.name == *function { String::new() } else { format!("-{:06x}", key & 0xff_ffff) };
        let path = format!("{}::{}", manifest.module, manifest.name);
        let words: Vec<&str> =
            path.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
        let name = words.join("-") + &suffix;
        Dump(std::env::var_os(DUMP_VARIABLE).map(|folder| Path::new(&folder).join(format!("{name}.{arch}{variant}"))))
    }

    fn write<T: AsRef<[u8]>>(&self, extension: &str, contents: impl FnOnce() -> T) {
        if let Some(stem) = &self.0 {
            let _ = std::fs::create_dir_all(stem.with_file_name(""));
            let _ = std::fs::write(stem.with_added_extension(extension), contents());
        }
    }
}
