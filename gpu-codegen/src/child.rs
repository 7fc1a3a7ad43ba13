//! The child process: splits the crate's IR into kernels, and compiles those that the cache lacks.

mod assertions;
mod cache;
mod host_pointer;
mod identity;
mod judge;
mod llvm;
mod parallel;
mod reproducer;
mod split;

pub(crate) use host_pointer::ATTRIBUTE as HOST_POINTER;
#[cfg(test)]
pub(crate) use llvm::load_for_tests as load_llvm_for_tests;
pub(crate) use llvm::{Llvm, rejected_option};
pub(crate) use parallel::jobserver;
pub(crate) use reproducer::Reproducer;

use crate::assemble::Ptxas;
use crate::instance::Instance;
use crate::link::Libraries;
use crate::pipeline::{self, Built};
use crate::problem::Problem;
use crate::protocol::{Failure, Reply};
use cache::Cache;
use gpu_abi::listing::{self, Listed};
use gpu_model::Arch;
use judge::judge;
use serde::{Deserialize, Serialize};
use split::Part;
use std::path::{Path, PathBuf};
use std::{collections::BTreeSet, fs, io::Read};

#[derive(Serialize, Deserialize)]
pub(crate) enum Job {
    /// Reply with this LLVM's major version, and print its options.
    Describe {
        llvm: Llvm,
        scratch: PathBuf,
    },
    Compile(Box<Request>),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) llvm: Llvm,
    /// Whether `core` lays out `fmt::Arguments` and `Location` as the compiler expects.
    pub(crate) known_panic_layouts: bool,
    pub(crate) bitcode: PathBuf,
    pub(crate) rlibs: Vec<PathBuf>,
    pub(crate) dependencies_have_bitcode: bool,
    pub(crate) primary_package: bool,
    /// Whether the crate's profile asks for speed over build time.
    pub(crate) optimised: bool,
    /// The macro library.
    pub(crate) compiler: PathBuf,
    pub(crate) cache: Option<PathBuf>,
    pub(crate) scratch: PathBuf,
    pub(crate) reproducers: PathBuf,
    /// Where `cargo warploom report` looks for the crate's kernels.
    pub(crate) listing: Option<PathBuf>,
    /// Whether to work on one thread, and leave a note of each kernel before starting on it.
    pub(crate) careful: bool,
}

pub(crate) fn reply_path(scratch: &Path) -> PathBuf {
    scratch.join("reply")
}

/// Does the job on the standard input, and ends the process.
pub fn serve() -> ! {
    fn reply(scratch: &Path, reply: &impl Serialize) -> Option<()> {
        fs::write(reply_path(scratch), postcard::to_allocvec(reply).ok()?).ok()
    }
    let serve = || {
        let mut input = Vec::new();
        std::io::stdin().read_to_end(&mut input).ok()?;
        match postcard::from_bytes(&input).ok()? {
            Job::Describe { llvm, scratch } => {
                let major = llvm.load();
                reply(&scratch, &major)?;
                major.is_ok().then(llvm::list_options)
            }
            Job::Compile(request) => reply(&request.scratch, &parallel::with_deep_stack(|| compile(&request))),
        }
    };
    let status = i32::from(serve().is_none());
    // SAFETY: everything is written. Running LLVM's destructors would only cost time.
    unsafe { libc::_exit(status) }
}

fn compile(request: &Request) -> Result<Reply, Failure> {
    request.llvm.load()?;
    llvm::set_options();
    let libraries = Libraries::new(&request.rlibs, request.dependencies_have_bitcode);
    let (mut parts, identities) = split::run(&request.bitcode, &libraries).map_err(|problem| {
        Failure::Setup(if problem.is_bug {
            Reproducer::of_crate(request).save(request, &problem.message)
        } else {
            problem.message
        })
    })?;
    for Part { instance, .. } in &mut parts {
        instance.wants_variants = request.optimised;
        instance.known_panic_layouts = request.known_panic_layouts;
    }
    let jobs: Vec<(&Part, Arch)> = parts
        .iter()
        .flat_map(|part| archs_to_build(&part.instance, request).into_iter().map(move |arch| (part, arch)))
        .collect();
    let archs = Vec::from_iter(BTreeSet::from_iter(jobs.iter().map(|&(_, arch)| arch)));
    let cache = Cache::open(request, &archs);
    let mut built = parallel::map(&jobs, request.careful, |&(part, arch)| {
        cache.get_or_build(part, arch, || build(part, arch, &libraries, request))
    })
    .into_iter();
    cache.evict_unused();

    let (mut all, mut manifests) = (Vec::new(), Vec::new());
    for Part { instance, .. } in &parts {
        let count = archs_to_build(instance, request).len();
        let (compiled, manifest) = judge(instance, built.by_ref().take(count).collect(), request);
        all.push(compiled);
        manifests.push(manifest);
    }
    let assembled = manifests.iter().flat_map(|each| &each.images).filter(|image| image.assembled.is_some());
    let assembled = BTreeSet::from_iter(assembled.map(|image| image.arch));
    let notices = assembled.into_iter().filter_map(|arch| Ptxas::find(arch)?.fault_warning(arch)).collect();
    let listed = manifests.into_iter().zip(identities).map(|(manifest, identity)| Listed { manifest, identity });
    let listing_hash = request.listing.as_ref().map(|path| {
        let bytes = listing::encode(&Vec::from_iter(listed));
        // Only the report needs it.
        let _ = fs::write(path, &bytes);
        blake3::hash(&bytes).to_string()
    });
    Ok(Reply { kernels: all, notices, listing_hash })
}

/// The required architectures, and then the optional ones.
fn archs_to_build(instance: &Instance, request: &Request) -> Vec<Arch> {
    if !instance.faults.is_empty() {
        return Vec::new();
    }
    let is_wanted = |&&arch: &&Arch| request.optimised && Ptxas::find(arch).is_some();
    instance.archs.required.iter().chain(instance.archs.optional.iter().filter(is_wanted)).copied().collect()
}

fn build(part: &Part, arch: Arch, libraries: &Libraries, request: &Request) -> Result<Built, Problem> {
    if request.careful {
        Reproducer::of(part, arch).take_in_hand(request);
    }
    pipeline::compile(&part.bitcode, &part.instance, arch, libraries, &request.scratch).map_err(|problem| {
        if problem.is_bug {
            return Problem { message: Reproducer::of(part, arch).save(request, &problem.message), ..problem };
        }
        problem
    })
}
